//! The index of one test task.

use crate::{Context, Digest, Fact, Footprint, Millis, Name};
use indexmap::IndexSet;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

pub type Facts = IndexSet<Fact, rustc_hash::FxBuildHasher>;

#[derive(Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct TaskIndex {
    /// The set-up of the latest run.
    pub context: Context,
    /// Every version of a project class that a record names, by ascending id.
    pub classes: Vec<ClassVersion>,
    pub facts: Facts,
    /// The JDK's part of the project's class hierarchy.
    pub jdk_types: BTreeMap<Name, JdkType>,
    /// By the id that the test framework gives the test.
    pub tests: BTreeMap<String, Test>,
    /// By top-level test class.
    pub inventory: BTreeMap<Name, Inventory>,
}

/// A class file as a test saw it. In a record's sets, `id` means "used the class", and `id + 1 + n` means "ran block n".
#[derive(PartialEq, Debug, Serialize, Deserialize)]
pub struct ClassVersion {
    pub id: u32,
    pub name: Name,
    pub blocks: u32,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct JdkType {
    pub supertypes: Vec<Name>,
    /// The name and descriptor of each method that is not private, run together.
    pub methods: Vec<Name>,
}

#[derive(Clone, Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct TestName {
    /// The top-level class through which the build tool finds the test. Empty if there is none.
    pub unit: Name,
    pub class: Name,
    /// Empty when the class is only ever run whole.
    pub method: Name,
}

#[derive(Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct Test {
    pub name: TestName,
    /// Newest first. The older ones serve other branches.
    pub records: Vec<Record>,
    pub tagged_always: bool,
    /// How many more times in a row a flaky test must pass before it is trusted.
    pub probation: u8,
    /// A run found that another test's changed stores can reach this one, and it has not run since.
    pub owed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Outcome {
    Passed,
    /// Disabled, or gave up on an assumption.
    Skipped,
    Failed,
    /// Started, but not recorded to its end.
    Unfinished,
}

#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Record {
    pub outcome: Outcome,
    pub at: Millis,
    pub micros: u64,
    /// One for each invocation of a parameterized test.
    pub executions: u32,
    /// The classes and blocks that the test and its containers ran.
    pub executed: RoaringBitmap,
    /// The further ones that it would have run had it been alone in its JVM.
    pub inherited: RoaringBitmap,
    /// Positions in the index's facts.
    pub facts: RoaringBitmap,
    /// The earlier tests that must run with it, because it read their stores.
    pub producers: Vec<String>,
    /// The earlier tests that left an entry in a map which it read. The record holds the work behind those entries.
    pub feeders: Vec<String>,
    /// The tests that left it any other value, and the feeders that did not run this time. It runs if one is affected.
    pub watched: Vec<String>,
    /// Whether its class declares an order.
    pub ordered: bool,
    pub footprint: Footprint,
}

/// The tests that a finished run found in a class.
#[derive(PartialEq, Debug, Serialize, Deserialize)]
pub struct Inventory {
    pub outline: Digest,
    pub filters: Option<Digest>,
    /// `None` if the build tool never offered the class to the test framework.
    pub tests: Option<Vec<String>>,
}

impl ClassVersion {
    pub fn ids(&self) -> Range<u32> {
        self.id..self.block(self.blocks)
    }

    pub fn block(&self, number: u32) -> u32 {
        self.id + 1 + number
    }
}

impl Record {
    pub fn is_evidence(&self) -> bool {
        matches!(self.outcome, Outcome::Passed | Outcome::Skipped)
    }

    pub fn has(&self, id: u32) -> bool {
        self.executed.contains(id) || self.inherited.contains(id)
    }

    pub fn has_any(&self, ids: &RoaringBitmap) -> bool {
        !(self.executed.is_disjoint(ids) && self.inherited.is_disjoint(ids))
    }
}

impl TaskIndex {
    /// The class that an id belongs to.
    pub fn class_of(&self, id: u32) -> &ClassVersion {
        &self.classes[self.classes.partition_point(|class| class.id <= id) - 1]
    }

    /// The ids of the tests that finished runs have found.
    pub fn listed_tests(&self) -> impl Iterator<Item = &String> {
        self.inventory.values().filter_map(|unit| unit.tests.as_ref()).flatten()
    }

    pub(crate) fn names_only_what_it_has(&self) -> bool {
        // A block takes at least one byte.
        let fits = |class: &ClassVersion| {
            class.blocks as usize <= class.bytes.len()
                && class.id.checked_add(class.blocks).is_some_and(|id| id < 1 << 31)
        };
        if !self.classes.iter().all(fits) || self.classes.windows(2).any(|pair| pair[0].ids().end > pair[1].id) {
            return false;
        }
        let within = |set: &RoaringBitmap, range: Range<u32>| {
            [set.min(), set.max()].iter().flatten().all(|number| range.contains(number))
        };
        let ids = self.classes.first().map_or(0, |class| class.id)..self.next_class_id();
        self.tests.values().flat_map(|test| &test.records).all(|record| {
            within(&record.executed, ids.clone())
                && within(&record.inherited, ids.clone())
                && within(&record.facts, 0..self.facts.len() as u32)
        })
    }

    pub fn next_class_id(&self) -> u32 {
        self.classes.last().map_or(0, |class| class.ids().end)
    }

    /// Drops the classes and facts that no record names. Class ids stay as they are.
    pub fn prune(&mut self) {
        let (mut ids, mut facts) = (RoaringBitmap::new(), RoaringBitmap::new());
        for record in self.tests.values().flat_map(|test| &test.records) {
            ids |= &record.executed;
            ids |= &record.inherited;
            facts |= &record.facts;
        }
        self.classes.retain(|class| ids.range_cardinality(class.ids()) > 0);
        // Renumbering touches every record, so it waits until it is worth it.
        if facts.len() * 4 < self.facts.len() as u64 * 3 {
            self.facts = facts.iter().map(|fact| self.facts[fact as usize].clone()).collect();
            for record in self.tests.values_mut().flat_map(|test| &mut test.records) {
                record.facts = record.facts.iter().map(|fact| facts.rank(fact) as u32 - 1).collect();
            }
        }
    }
}

impl fmt::Display for TestName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let separator = if self.method.is_empty() || self.class.is_empty() { "" } else { "#" };
        write!(f, "{}{separator}{}", self.class.replace('/', "."), self.method)
    }
}
