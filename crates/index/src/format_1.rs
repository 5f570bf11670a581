//! The parts of a format 1 index that have changed since, and how they are brought up to date.

use crate::{ClassVersion, Context, Facts, Inventory, JdkType, Millis, Name, Outcome, TestName};
use roaring::RoaringBitmap;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Deserialize)]
pub(crate) struct TaskIndex {
    context: Context,
    classes: Vec<ClassVersion>,
    facts: Facts,
    jdk_types: BTreeMap<Name, JdkType>,
    tests: BTreeMap<String, Test>,
    inventory: BTreeMap<Name, Inventory>,
}

#[derive(Deserialize)]
struct Test {
    name: TestName,
    records: Vec<Record>,
    tagged_always: bool,
    probation: u8,
    owed: bool,
}

#[derive(Deserialize)]
struct Record {
    outcome: Outcome,
    at: Millis,
    micros: u64,
    executions: u32,
    executed: RoaringBitmap,
    inherited: RoaringBitmap,
    facts: RoaringBitmap,
    producers: Vec<String>,
    feeders: Vec<String>,
    watched: Vec<String>,
    ordered: bool,
}

impl From<TaskIndex> for crate::TaskIndex {
    fn from(TaskIndex { context, classes, facts, jdk_types, tests, inventory }: TaskIndex) -> Self {
        let tests = tests.into_iter().map(|(id, test)| (id, test.into())).collect();
        Self { context, classes, facts, jdk_types, tests, inventory }
    }
}

impl From<Test> for crate::Test {
    fn from(Test { name, records, tagged_always, probation, owed }: Test) -> Self {
        Self { name, records: records.into_iter().map(Into::into).collect(), tagged_always, probation, owed }
    }
}

impl From<Record> for crate::Record {
    fn from(old: Record) -> Self {
        // Format 1 did not tell which feeders left only entries in maps, so all of them are watched.
        let watched: BTreeSet<String> = old.watched.into_iter().chain(old.feeders.iter().cloned()).collect();
        Self {
            outcome: old.outcome,
            at: old.at,
            micros: old.micros,
            executions: old.executions,
            executed: old.executed,
            inherited: old.inherited,
            facts: old.facts,
            producers: old.producers,
            feeders: old.feeders,
            watched: watched.into_iter().collect(),
            ordered: old.ordered,
            footprint: Default::default(),
        }
    }
}
