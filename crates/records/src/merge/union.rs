//! Joins indexes of one task. No record is dropped, so the result does not depend on order or grouping.

use super::{history, renumber::renumber};
use br_index::{Context, JdkType, Millis, Name, Record, TaskIndex, Test};
use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;

/// The context is the latest one. The inventory is left empty: only the caller knows which of them is the newer.
pub fn union(mut sides: Vec<TaskIndex>) -> TaskIndex {
    let (classes, facts) = renumber(&mut sides);
    let mut all = TaskIndex { classes, facts, ..TaskIndex::default() };
    let mut copies: BTreeMap<String, Vec<Test>> = BTreeMap::new();
    for side in sides {
        let tie = |context: &Context| format!("{context:?}");
        let newer = side.context.started.cmp(&all.context.started);
        if newer.then_with(|| tie(&side.context).cmp(&tie(&all.context))).is_gt() || all.context.task.is_empty() {
            all.context = side.context;
        }
        add_jdk_types(&mut all.jdk_types, side.jdk_types);
        side.tests.into_iter().for_each(|(id, test)| copies.entry(id).or_default().push(test));
    }
    all.tests = copies.into_iter().map(|(id, copies)| (id, join(&all, copies))).collect();
    all
}

/// A type keeps what any of the JDKs gave it, since more supertypes and methods can only select more tests.
pub fn add_jdk_types(all: &mut BTreeMap<Name, JdkType>, more: BTreeMap<Name, JdkType>) {
    for (name, described) in more {
        let known = all.entry(name).or_insert(JdkType { supertypes: vec![], methods: vec![] });
        for (names, more) in [(&mut known.supertypes, described.supertypes), (&mut known.methods, described.methods)] {
            names.extend(more);
            names.sort();
            names.dedup();
        }
    }
}

fn last_run(test: &Test) -> Option<Millis> {
    test.records.iter().map(|record| record.at).max()
}

fn join(index: &TaskIndex, mut copies: Vec<Test>) -> Test {
    let latest = copies.iter().map(last_run).max().flatten();
    let newest = || copies.iter().filter(|copy| last_run(copy) == latest);
    let names = newest().map(|copy| &copy.name);
    let mut test = Test {
        name: names.max_by_key(|name| (&name.unit, &name.class, &name.method)).cloned().unwrap_or_default(),
        tagged_always: copies.iter().any(|copy| copy.tagged_always),
        // A later run of the test, such as another shard's, has paid the debt.
        owed: newest().any(|copy| copy.owed),
        ..Test::default()
    };
    for copy in &mut copies {
        history::account_for_probation(index, copy);
        test.records.append(&mut copy.records);
    }
    test.records.sort_by(order);
    test.records.dedup_by(|copy, kept| {
        let is_same_run = order(copy, kept).is_eq();
        if is_same_run {
            kept.watched.append(&mut copy.watched);
            kept.watched.sort();
            kept.watched.dedup();
        }
        is_same_run
    });
    test.probation = history::probation(index, &test.records);
    test
}

/// Newest first, and of two at the same time the failure. `watched` is left out, because it shrinks as tests go.
fn order(one: &Record, other: &Record) -> Ordering {
    fn key(r: &Record) -> impl Ord {
        (Reverse(r.at), r.is_evidence(), r.outcome as u8, r.micros, r.executions, r.ordered, &r.producers, &r.feeders)
    }
    (key(one).cmp(&key(other)))
        .then_with(|| one.executed.iter().cmp(&other.executed))
        .then_with(|| one.inherited.iter().cmp(&other.inherited))
        .then_with(|| one.facts.iter().cmp(&other.facts))
}
