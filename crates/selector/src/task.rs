//! One test task from start to end: load its index, decide, hand the agent a plan, and fold what the agent wrote.

mod debts;
mod exchange;
mod history;
mod junit;
mod loaded;
mod report;
mod running;
mod services;
mod shard;

pub use exchange::{Records, Whose};
pub use history::{History, RunNote, ShadowNote};
pub use junit::Reports;
pub use loaded::{Loaded, compact};
pub use report::{Ending, Report, RunResult, TestResult};
pub use running::Running;
pub use shard::{Shard, Split};

use crate::edits::Edit;
use crate::order::Order;
use crate::{Cause, Reason};
use br_index::Millis;
use serde::{Deserialize, Serialize};

/// What the user asked of a run or a selection.
#[derive(Clone, Serialize, Deserialize, Default)]
pub struct Request {
    /// When the build started.
    pub started: Millis,
    /// A reason to run every test.
    pub everything: Option<Reason>,
    /// The changes since `--base`.
    pub edits: Vec<Edit>,
    /// Run every test, and report the verdicts as they would have been.
    pub shadow: bool,
    pub order: Order,
    pub split: Option<Split>,
    /// Where the build tool writes this task's JUnit XML.
    pub reports: Option<Reports>,
    /// What went wrong before the build, for the summary after it.
    pub warnings: Vec<String>,
}

impl Request {
    /// The user has named the tests, so each of them runs, in every shard.
    pub fn name_tests(&mut self) {
        self.everything = Some(Cause::Requested.because("it was named on the command line"));
        self.split = None;
    }
}
