//! Gives each test of a task its verdict. A test is skipped only if one of its records is evidence.

mod classes;
mod companions;
mod sieve;
mod standing;

pub use sieve::Changes;
pub use standing::{Standing, standing};

use crate::catalog::Catalog;
use crate::config::Config;
use crate::edits::{Edit, Reach};
use crate::reason::{Cause, Reason};
use crate::rules;
use crate::selection::{Selection, Verdict};
use br_index::{Digest, Fact, Input, Millis, Name, Outcome, Record, TaskIndex, Test, World};
use classes::{open_classes, settled_classes};
use companions::{add_fed, add_producers, add_readers, keep_suites_alive};
use rayon::prelude::*;
use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};
use sieve::Sieve;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub struct Policy<'p> {
    pub config: &'p Config,
    pub now: Millis,
    /// A reason to run every test.
    pub everything: Option<Reason>,
    /// Changed files whose effect the compiled classes cannot show.
    pub edits: &'p [Edit],
}

struct Judge<'j> {
    index: &'j TaskIndex,
    policy: &'j Policy<'j>,
    sieve: Sieve<'j>,
    unseen: RoaringBitmap,
    declared: FxHashMap<&'j str, Digest>,
}

pub fn decide(index: &TaskIndex, world: &World, policy: &Policy) -> Selection {
    let catalog = Catalog::of(index, world);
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
    let declared = patterns.map(|pattern| (pattern.text(), pattern.measure_files(world).0)).collect();
    let mut selection = Judge::new(index, policy, &changes, declared).judge(&catalog, open, existence(index, world));
    selection.task = world.context.task.clone();
    selection.settled = settled_classes(&selection, index, world);
    keep_suites_alive(&mut selection);
    selection
}

/// What some changes would select, whatever the machine, the configuration and the time.
pub(crate) fn foresee(catalog: &Catalog, changes: &Changes) -> Selection {
    let config = Config { max_age: Duration::MAX, ..Config::default() };
    let policy = Policy { config: &config, now: 0, everything: None, edits: &[] };
    Judge::new(catalog.index, &policy, changes, FxHashMap::default()).judge(catalog, BTreeMap::new(), |_, _| true)
}

/// Whether a test was there when its class was last inventoried, or the class never was.
fn existence(index: &TaskIndex, world: &World) -> impl Fn(&String, &Test) -> bool {
    let inventoried: FxHashSet<&String> = index.listed_tests().collect();
    move |id, test| {
        let unit = &test.name.unit;
        let is_there = || {
            unit.is_empty()
                || world.context.outlines.contains_key(unit)
                || world.class_path().read_class(unit).is_some()
                || world.context.outlines.is_empty()
        };
        (inventoried.contains(id) || !index.inventory.contains_key(unit)) && is_there()
    }
}

impl<'j> Judge<'j> {
    fn new(
        index: &'j TaskIndex,
        policy: &'j Policy,
        changes: &'j Changes,
        declared: FxHashMap<&'j str, Digest>,
    ) -> Self {
        let unseen = (0..).zip(&index.facts).filter(|(_, fact)| matches!(fact, Fact::Unseen(_)));
        Self { index, policy, sieve: Sieve::new(changes), unseen: unseen.map(|(at, _)| at).collect(), declared }
    }

    fn judge(
        &self,
        catalog: &Catalog,
        open: BTreeMap<Name, Reason>,
        exists: impl Fn(&String, &Test) -> bool + Sync,
    ) -> Selection {
        let verdict = |(id, test): (&String, &Test)| {
            let (micros, executions) = test.records.first().map_or((0, 1), |record| (record.micros, record.executions));
            let (name, reason, exists) = (test.name.clone(), self.reason(test), exists(id, test));
            (id.clone(), Verdict { id: id.clone(), name, reason, exists, micros, executions })
        };
        let verdicts = self.index.tests.par_iter().map(verdict).collect();
        let mut selection = Selection { task: String::new(), verdicts, open, settled: BTreeSet::new() };
        add_readers(&mut selection, catalog, &self.sieve);
        add_fed(&mut selection, self.index);
        add_producers(&mut selection, self.index);
        selection
    }

    fn reason(&self, test: &Test) -> Reason {
        let Some(latest) = test.records.first() else { return Cause::New.because("it has no record") };
        let holds = |record: &&Record| self.sieve.reason(record).is_none();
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
            // Its latest record may be another branch's.
            _ if test.records.iter().find(holds).is_some_and(|record| !record.is_evidence()) => {
                Cause::Failed.because("it did not pass when it last ran on this code")
            }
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
