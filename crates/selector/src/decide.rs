//! Gives each test of a task its verdict. A test is skipped only if one of its records is evidence.

use crate::catalog::Catalog;
use crate::config::Config;
use crate::edits::{Edit, Reach};
use crate::reason::{Cause, Reason, simple};
use crate::rules::stores::Stores;
use crate::rules::{self, Trigger};
use crate::selection::{Selection, Verdict};
use br_index::{Digest, Fact, Input, Millis, Name, Outcome, Record, TaskIndex, Test, World, outline};
use rayon::prelude::*;
use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

pub struct Policy<'p> {
    pub config: &'p Config,
    pub now: Millis,
    /// A reason to run every test.
    pub everything: Option<Reason>,
    /// Changed files whose effect the compiled classes cannot show.
    pub edits: &'p [Edit],
}

/// Triggers and stale facts, ready to be held against records.
#[derive(Default)]
pub struct Changes {
    pub triggers: Vec<Trigger>,
    pub facts: BTreeMap<u32, Reason>,
    pub everything: Option<Reason>,
}

struct Sieve<'s> {
    changes: &'s Changes,
    /// Every id and fact that any change names, to pass most records at a glance.
    ids: RoaringBitmap,
    facts: RoaringBitmap,
}

impl<'s> Sieve<'s> {
    fn new(changes: &'s Changes) -> Self {
        let ids = changes.triggers.iter().fold(RoaringBitmap::new(), |all, trigger| all | &trigger.ids);
        Self { changes, ids, facts: changes.facts.keys().copied().collect() }
    }

    fn triggers(&self, record: &Record) -> impl Iterator<Item = &'s Trigger> {
        let candidates = if record.has_any(&self.ids) { &self.changes.triggers[..] } else { &[] };
        candidates.iter().filter(|trigger| trigger.selects(record))
    }

    fn reason(&self, record: &Record) -> Option<Reason> {
        let fact = || (&self.facts & &record.facts).min().map(|fact| &self.changes.facts[&fact]);
        self.changes.everything.as_ref().or_else(|| Some(&self.triggers(record).next()?.reason)).or_else(fact).cloned()
    }
}

struct Judge<'j> {
    index: &'j TaskIndex,
    policy: &'j Policy<'j>,
    sieve: Sieve<'j>,
    unseen: RoaringBitmap,
    declared: FxHashMap<&'j str, Digest>,
}

pub fn decide(index: &TaskIndex, world: &World, policy: &Policy) -> Selection {
    let read = |name: &str| world.class_path().read_class(name);
    let catalog = Catalog::new(index, &read);
    let mut changes = Changes { everything: policy.everything.clone(), ..Changes::default() };
    if changes.everything.is_none() {
        (changes.triggers, changes.facts) =
            (rules::code_triggers(&catalog), rules::facts::stale(&catalog, &|input| world.measure(input)));
    }
    let mut open = open_classes(&catalog, world);
    for edit in policy.edits {
        Reach { catalog: &catalog, world, changes: &mut changes, open: &mut open }.add(edit);
    }
    let patterns = policy.config.inputs.iter().flat_map(|inputs| &inputs.files);
    let judge = Judge {
        index,
        policy,
        sieve: Sieve::new(&changes),
        unseen: (0..).zip(&index.facts).filter(|(_, fact)| matches!(fact, Fact::Unseen(_))).map(|(at, _)| at).collect(),
        declared: patterns.map(|pattern| (pattern.text(), pattern.measure_files(world).0)).collect(),
    };
    let inventoried: FxHashSet<&String> =
        index.inventory.values().filter_map(|unit| unit.tests.as_ref()).flatten().collect();
    let verdict = |(id, test): (&String, &Test)| {
        let unit = &test.name.unit;
        let is_there = || {
            unit.is_empty()
                || world.context.outlines.contains_key(unit)
                || read(unit).is_some()
                || world.context.outlines.is_empty()
        };
        let exists = (inventoried.contains(id) || !index.inventory.contains_key(unit)) && is_there();
        let (micros, executions) = test.records.first().map_or((0, 1), |record| (record.micros, record.executions));
        (
            id.clone(),
            Verdict { id: id.clone(), name: test.name.clone(), reason: judge.reason(test), exists, micros, executions },
        )
    };
    let verdicts = index.tests.par_iter().map(verdict).collect();
    let mut selection = Selection { task: world.context.task.clone(), verdicts, open, settled: BTreeSet::new() };
    add_readers(&mut selection, &catalog, &judge.sieve);
    add_fed(&mut selection, index);
    add_producers(&mut selection, index);
    selection.settled = settled_classes(&selection, index, world);
    keep_suites_alive(&mut selection);
    selection
}

impl Judge<'_> {
    fn reason(&self, test: &Test) -> Reason {
        let Some(latest) = test.records.first() else { return Cause::New.because("it has no record") };
        match latest.outcome {
            _ if self.policy.everything.is_some() => self.policy.everything.clone().expect("just checked"),
            Outcome::Failed => Cause::Failed.because("it failed when it last ran"),
            Outcome::Unfinished => Cause::Unfinished.because("its last run was not recorded to its end"),
            _ if test.tagged_always => Cause::Requested.because("it is tagged br-select-always"),
            _ if self.policy.config.always.iter().any(|pattern| pattern.matches_test(&test.name)) => {
                Cause::Requested.because("br-select.toml says that it always runs")
            }
            _ if test.probation > 0 => Cause::Flaky
                .because("it has both failed and passed on the same code, and not yet passed five times in a row"),
            _ if test.owed => {
                Cause::SharedState.because("changed code stores to state that it reads, and it has not run since")
            }
            _ => {
                let mut objections = test
                    .records
                    .iter()
                    .filter(|record| record.is_evidence())
                    .map(|record| self.objection(test, record));
                let first = objections.next().flatten();
                first.filter(|_| objections.all(|objection| objection.is_some())).unwrap_or_else(|| {
                    let outcome = if latest.outcome == Outcome::Passed { "passed" } else { "was disabled or gave up" };
                    Cause::Unchanged.because(format!("it {outcome}, and nothing that it depended on has changed since"))
                })
            }
        }
    }

    /// Why a record is no evidence for the code as it is now.
    fn objection(&self, test: &Test, record: &Record) -> Option<Reason> {
        let unseen = || {
            let peers =
                (&self.unseen & &record.facts).into_iter().filter_map(|fact| match &self.index.facts[fact as usize] {
                    Fact::Unseen(peer) => Some(peer),
                    _ => None,
                });
            let peer = self.policy.config.independent.first_dependent(&peers.collect::<Vec<_>>())?;
            Some(Cause::Unseen.because(format!("it {peer}, which br-select cannot see into")))
        };
        let declared = || {
            let facts = self
                .policy
                .config
                .inputs_of(&test.name)
                .map(|p| (Input::Declared(p.text().into()), self.declared[p.text()]));
            let holds =
                |fact: Fact| self.index.facts.get_index_of(&fact).is_some_and(|at| record.facts.contains(at as u32));
            let (input, _) = facts.into_iter().find(|(input, digest)| !holds(Fact::Input(input.clone(), *digest)))?;
            Some(Cause::Input.because(format!("{input} changed")))
        };
        let max_age = self.policy.config.max_age;
        let expired = || {
            let is_old = u128::from(self.policy.now.abs_diff(record.at)) > max_age.as_millis();
            is_old.then(|| {
                Cause::Expired
                    .because(format!("its record is older than max-age, {}", humantime::format_duration(max_age)))
            })
        };
        self.sieve.reason(record).or_else(unseen).or_else(declared).or_else(expired)
    }
}

fn is_inventoried(index: &TaskIndex, world: &World, unit: &Name, all_outlines: Digest) -> bool {
    index.inventory.get(unit).zip(world.context.outlines.get(unit)).is_some_and(|(inventory, &outline)| {
        inventory.filters == world.context.filters && [outline, all_outlines].contains(&inventory.outline)
    })
}

/// The classes that are new or have a new outline, and could be tests.
fn open_classes(catalog: &Catalog, world: &World) -> BTreeMap<Name, Reason> {
    let (index, all_outlines) = (catalog.index, br_records::all_outlines(&world.context));
    let outdated = world.context.outlines.keys().filter(|unit| !is_inventoried(index, world, unit, all_outlines));
    let open = outdated.filter_map(|unit| {
        let had_tests = index
            .inventory
            .get(unit)
            .and_then(|inventory| inventory.tests.as_ref())
            .is_some_and(|tests| !tests.is_empty());
        let has_tests = || {
            let is_concrete =
                catalog.current(unit).is_some_and(|class| class.access & br_classfile::access::ABSTRACT == 0);
            let mut classes = catalog.hierarchy(unit).into_iter().filter_map(|name| catalog.current(&name));
            is_concrete && classes.any(|class| class.methods.iter().any(outline::is_test))
        };
        let text = if had_tests { "its class has changed and may have new tests" } else { "its class has never run" };
        (had_tests || crate::maven::is_picked_up(&world.context.task, simple(unit), has_tests))
            .then(|| (unit.clone(), Cause::New.because(text)))
    });
    open.collect()
}

fn settled_classes(selection: &Selection, index: &TaskIndex, world: &World) -> BTreeSet<Name> {
    // Tests that belong to no class run only if some class makes the build tool start a JVM.
    if index.inventory.contains_key("") {
        return BTreeSet::new();
    }
    let all_outlines = br_records::all_outlines(&world.context);
    let is_skipped = |id: &String| selection.verdicts.get(id).is_some_and(|verdict| !verdict.runs());
    let known = index.inventory.iter().filter_map(|(unit, inventory)| Some((unit, inventory.tests.as_ref()?)));
    let settled: Vec<_> = known
        .clone()
        .filter(|(unit, tests)| {
            is_inventoried(index, world, unit, all_outlines)
                && !selection.open.contains_key(*unit)
                && tests.iter().all(is_skipped)
        })
        .collect();
    // What made every test run may also make the framework find tests where it found none.
    let has_tests = |(_, tests): &(&Name, &Vec<String>)| !tests.is_empty();
    let is_all_in_doubt = known.clone().any(|unit| has_tests(&unit)) && !settled.iter().any(has_tests);
    settled.into_iter().filter(|_| !is_all_in_doubt).map(|(unit, _)| unit.clone()).collect()
}

/// Selects the tests that read what the changed code of the selected and the new tests can store.
fn add_readers(selection: &mut Selection, catalog: &Catalog, sieve: &Sieve) {
    let index = catalog.index;
    if selection.verdicts.values().all(Verdict::runs) {
        return;
    }
    let mut stores = Stores::new(catalog);
    let selected = selection.existing().filter(|(_, verdict)| verdict.runs());
    for record in selected.filter_map(|(id, _)| index.tests[id].records.first()) {
        sieve.triggers(record).filter_map(|trigger| trigger.edit.as_ref()).for_each(|edit| stores.add_edit(edit));
    }
    for class in selection.open.keys().filter_map(|unit| catalog.current(unit)) {
        let is_known = |method: &&br_classfile::Method| {
            method.is_lambda()
                || catalog.versions(&class.name).any(|old| old.class.method(&method.name, &method.descriptor).is_some())
        };
        class
            .methods
            .iter()
            .filter(|method| !is_known(method))
            .for_each(|method| stores.add_new_method(&class, method));
    }
    let changes =
        Changes { triggers: stores.triggers(), facts: stores.facts().collect(), everything: stores.everything };
    let sieve = Sieve::new(&changes);
    for (id, verdict) in selection.verdicts.iter_mut().filter(|(_, verdict)| !verdict.runs()) {
        if let Some(reason) = index.tests[id].records.iter().find_map(|record| sieve.reason(record)) {
            verdict.reason = reason;
        }
    }
}

/// Selects the tests that are fed by an affected test, where their own records cannot show how.
fn add_fed(selection: &mut Selection, index: &TaskIndex) {
    let cause = |id: &String| selection.verdicts.get(id).map(|verdict| verdict.reason.cause);
    let is_changed = |id: &&String| {
        matches!(cause(id), Some(Cause::Code | Cause::Structure | Cause::Reflection | Cause::Input | Cause::Source))
    };
    // An annotation can keep a test from running at all.
    let is_redeclared = |id: &&String| cause(id) == Some(Cause::Reflection);
    let skipped = selection.existing().filter(|(_, verdict)| !verdict.runs());
    let fed = skipped.filter_map(|(id, _)| {
        let mut records = index.tests[id].records.iter();
        let feeder = records.find_map(|record| {
            record.watched.iter().find(is_changed).or_else(|| record.feeders.iter().find(is_redeclared))
        })?;
        let text = format!("{} is affected, and leaves state that this test reads", simple_name(&index.tests[feeder]));
        Some((id.clone(), Cause::SharedState.because(text)))
    });
    for (id, reason) in fed.collect::<Vec<_>>() {
        selection.verdicts.entry(id).and_modify(|verdict| verdict.reason = reason);
    }
}

/// Selects the earlier tests whose stores a selected test needs, in a declared order or to fail as it did.
fn add_producers(selection: &mut Selection, index: &TaskIndex) {
    let selected = selection.existing().filter(|(_, verdict)| verdict.runs());
    let mut pending: Vec<&Test> = selected.map(|(id, _)| &index.tests[id]).collect();
    while let Some(test) = pending.pop() {
        let record = test.records.first().filter(|record| record.ordered || record.outcome == Outcome::Failed);
        for id in record.into_iter().flat_map(|record| &record.producers) {
            if let Some(verdict) = selection.verdicts.get_mut(id).filter(|verdict| !verdict.runs()) {
                verdict.reason =
                    Cause::Needed.because(format!("{} runs, and reads what this test stores", simple_name(test)));
                pending.push(&index.tests[id]);
            }
        }
    }
}

fn simple_name(test: &Test) -> String {
    format!("{}#{}", simple(&test.name.class), test.name.method)
}

/// A JUnit suite fails if it finds no test, so one that the JVM will see keeps its quickest.
fn keep_suites_alive(selection: &mut Selection) {
    let mut suites: BTreeMap<String, Vec<(bool, u64, String)>> = BTreeMap::new();
    for (id, verdict) in selection.existing().filter(|(_, verdict)| !selection.settled.contains(&verdict.name.unit)) {
        for (start, _) in id.match_indices("[suite:") {
            let end = start + id[start..].find(']').unwrap_or(0);
            suites.entry(id[..end].into()).or_default().push((!verdict.runs(), verdict.micros, id.clone()));
        }
    }
    for (_, _, id) in
        suites.into_values().filter_map(|tests| tests.into_iter().min()).filter(|(is_skipped, ..)| *is_skipped)
    {
        let reason = Cause::Needed.because("its suite is started, and would fail if it had no test");
        selection.verdicts.entry(id).and_modify(|verdict| verdict.reason = reason);
    }
}
