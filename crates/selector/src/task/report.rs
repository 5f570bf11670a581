//! What came of a run. These types are the JSON that `run --json` writes, so fields may only be added.

use super::Shard;
use crate::{Cause, Reason, Selection};
use br_index::{Name, Outcome, TaskIndex, TestName};
use br_records::Sighting;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunResult {
    pub version: u32,
    /// The build's. `None` if br-select did not start the build.
    pub exit_status: Option<u8>,
    pub shadow: bool,
    pub shard: Option<Shard>,
    pub tasks: Vec<Report>,
}

/// What came of one task.
#[derive(Clone, Serialize, Deserialize, Default)]
pub struct Report {
    /// Empty if the task could not be recorded.
    pub task: String,
    /// Those that ran, and those that were skipped.
    pub tests: Vec<TestResult>,
    pub warnings: Vec<String>,
    /// Equal in shards that agree on which of them runs what. `None` if the tests were not divided.
    pub split: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TestResult {
    pub id: String,
    pub name: String,
    pub class: String,
    pub method: String,
    /// The verdict. In a shadow run, a test runs whatever this says.
    pub run: bool,
    pub cause: Cause,
    pub reason: String,
    /// `None` if it did not run.
    pub outcome: Option<Ending>,
    /// Of this run, or as last recorded.
    pub executions: u32,
    pub seconds: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Passed,
    /// Disabled, or gave up on an assumption.
    Disabled,
    Failed,
    Unfinished,
}

impl From<Outcome> for Ending {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Passed => Self::Passed,
            Outcome::Skipped => Self::Disabled,
            Outcome::Failed => Self::Failed,
            Outcome::Unfinished => Self::Unfinished,
        }
    }
}

impl RunResult {
    pub const VERSION: u32 = 1;

    pub fn tests(&self) -> impl Iterator<Item = &TestResult> + Clone {
        self.tasks.iter().flat_map(|task| &task.tests)
    }
}

impl TestResult {
    fn new(id: &str, name: &TestName, reason: Reason, outcome: Option<Outcome>, executions: u32, micros: u64) -> Self {
        Self {
            id: id.into(),
            name: name.to_string(),
            class: name.class.replace('/', "."),
            method: name.method.to_string(),
            run: reason.cause != Cause::Unchanged,
            cause: reason.cause,
            reason: reason.text,
            outcome: outcome.map(Ending::from),
            executions,
            seconds: micros as f64 / 1e6,
        }
    }

    pub fn micros(&self) -> u64 {
        (self.seconds * 1e6).round() as u64
    }

    /// Whether a shadow run saw it fail, or end its JVM, where selection would have skipped it.
    pub fn is_missed(&self) -> bool {
        !self.run && matches!(self.outcome, Some(Ending::Failed | Ending::Unfinished))
    }
}

impl Report {
    /// `shadowed` are the verdicts that a shadow run overrode, and `index` holds the records of the `sightings`.
    pub(super) fn of(
        selection: &Selection,
        excluded: &BTreeSet<Name>,
        shadowed: Option<&BTreeMap<String, Reason>>,
        sightings: &[Sighting],
        index: &TaskIndex,
    ) -> Self {
        let mut tests = BTreeMap::new();
        for (id, outcome, executions) in sightings.iter().flat_map(|jvm| &jvm.ran) {
            let Some(test) = index.tests.get(id) else { continue };
            let shadowed = shadowed.and_then(|reasons| reasons.get(id));
            let reason = match shadowed.or(selection.verdicts.get(id).map(|verdict| &verdict.reason)) {
                None => Cause::New.because("it has no record"),
                Some(reason) if reason.cause != Cause::Unchanged || shadowed.is_some() => reason.clone(),
                Some(_) => Cause::Needed.because("its runner cannot leave out single tests"),
            };
            let micros = test.records.first().map_or(0, |record| record.micros);
            tests.insert(id, TestResult::new(id, &test.name, reason, Some(*outcome), *executions, micros));
        }
        let dropped: BTreeSet<&String> = sightings.iter().flat_map(|jvm| &jvm.dropped).collect();
        for (id, verdict) in &selection.verdicts {
            if dropped.contains(id) || (verdict.exists && excluded.contains(&verdict.name.unit)) {
                let reason = verdict.reason.clone();
                tests.entry(id).or_insert_with(|| {
                    TestResult::new(id, &verdict.name, reason, None, verdict.executions, verdict.micros)
                });
            }
        }
        let mut report = Self { task: selection.task.clone(), tests: tests.into_values().collect(), ..Self::default() };
        if !sightings.is_empty() && sightings.iter().all(|jvm| !jvm.has_framework) {
            report.warnings.push(format!(
                "nothing was recorded for {}: its tests use no framework that br-select knows",
                report.task
            ));
        }
        report
    }
}
