//! What `br-select run` says of a build: why tests ran, and what the skipped ones would have cost.

use crate::results::Reason;
use anyhow::{Context, Result};
use br_selector::task::{RunResult, TestResult};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

#[derive(Default)]
pub struct Account {
    tests: Vec<TestResult>,
    pub warnings: Vec<String>,
}

impl Account {
    /// Empty if there is no file, as after a build that was killed.
    pub fn read(path: &Path) -> Result<Self> {
        let Some(bytes) = std::fs::read(path).ok().filter(|bytes| !bytes.is_empty()) else {
            return Ok(Self::default());
        };
        let result: RunResult =
            serde_json::from_slice(&bytes).with_context(|| format!("cannot read {}", path.display()))?;
        let warnings = BTreeSet::from_iter(result.tasks.iter().flat_map(|task| task.warnings.clone()));
        Ok(Self {
            tests: result.tasks.into_iter().flat_map(|task| task.tests).collect(),
            warnings: Vec::from_iter(warnings),
        })
    }

    pub fn has_tests(&self) -> bool {
        !self.tests.is_empty()
    }

    fn skipped(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().filter(|test| test.outcome.is_none())
    }

    pub fn executions_skipped(&self) -> u64 {
        self.skipped().map(|test| u64::from(test.executions)).sum()
    }

    pub fn seconds_saved(&self) -> f64 {
        self.skipped().fold(0.0, |sum, test| sum + test.seconds)
    }

    pub fn reasons(&self) -> Vec<Reason> {
        let mut totals = BTreeMap::new();
        for test in self.tests.iter().filter(|test| test.outcome.is_some()) {
            *totals.entry((test.cause, &test.reason)).or_insert(0) += u64::from(test.executions);
        }
        let mut reasons = Vec::from_iter(totals.into_iter().map(|((cause, reason), executions)| Reason {
            cause,
            reason: reason.clone(),
            executions,
        }));
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.executions));
        reasons
    }
}
