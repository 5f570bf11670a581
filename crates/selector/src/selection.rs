//! The verdicts for one task.

use crate::reason::{Cause, Reason};
use br_index::{Name, TestName};
use std::collections::{BTreeMap, BTreeSet};

pub struct Verdict {
    pub id: String,
    pub name: TestName,
    pub reason: Reason,
    /// Whether the test was there when its class was last inventoried, or the class never was.
    pub exists: bool,
    /// As last recorded.
    pub micros: u64,
    pub executions: u32,
}

pub struct Selection {
    pub task: String,
    /// By test id.
    pub verdicts: BTreeMap<String, Verdict>,
    /// The top-level classes that may hold tests which the index has never seen.
    pub open: BTreeMap<Name, Reason>,
    /// The top-level classes whose tests are all known and all skipped.
    pub settled: BTreeSet<Name>,
}

impl Verdict {
    pub fn runs(&self) -> bool {
        self.reason.cause != Cause::Unchanged
    }

    /// Whether a build tool's method filter can name the test. It cannot reach into suites and JUnit 4's rows.
    pub fn is_plain(&self) -> bool {
        self.id.matches("]/[").count() == 2
    }

    /// Such a test may need the set-up or the tests of any other class, so none can be kept from a JVM that starts.
    pub fn is_testng(&self) -> bool {
        self.id.starts_with("[engine:org.testng]")
    }

    /// Whether the test is in a nested class that the framework runs in its own right.
    pub fn is_static_nested(&self) -> bool {
        self.name.class != self.name.unit && self.is_plain()
    }
}

impl Selection {
    pub fn existing(&self) -> impl Iterator<Item = (&String, &Verdict)> + Clone {
        self.verdicts.iter().filter(|(_, verdict)| verdict.exists)
    }

    /// The ids for the agent to drop.
    pub fn skip_list(&self) -> Vec<String> {
        // A TestNG suite file names its classes, whatever the build excludes.
        let may_be_offered = |verdict: &Verdict| verdict.is_testng() || !self.settled.contains(&verdict.name.unit);
        let skipped = self.verdicts.iter().filter(|(_, verdict)| !verdict.runs() && may_be_offered(verdict));
        skipped.map(|(id, _)| id.clone()).collect()
    }
}
