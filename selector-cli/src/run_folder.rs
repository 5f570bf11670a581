//! The temporary folder through which one `run` and the processes that serve its test tasks talk.

use crate::payload;
use anyhow::{Context, Result};
use br_selector::audit::Finding;
use br_selector::diagnosis::Obstacle;
use br_selector::task::{Report, Request};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const ORDERS: &str = "orders.json";
const OUTCOME: &str = "outcome";

#[derive(Serialize, Deserialize, Default)]
pub struct Orders {
    pub root: PathBuf,
    pub agent: PathBuf,
    pub request: Request,
    /// How many tests of each task to audit, and the seed that picks them.
    pub audit: Option<(usize, u64)>,
    /// Only look at each task, and skip its tests.
    pub is_doctors: bool,
}

#[derive(Serialize, Deserialize, Default)]
pub struct TaskOutcome {
    pub report: Report,
    pub findings: Vec<Finding>,
    pub diagnosis: Option<Result<String, Obstacle>>,
}

pub struct RunFolder {
    folder: TempDir,
    /// Where the agent and the shim are unpacked.
    pub cache: PathBuf,
    root: PathBuf,
    started: br_index::Millis,
}

impl RunFolder {
    pub fn create(root: PathBuf, request: Request, audit: Option<(usize, u64)>) -> Result<Self> {
        Self::with(Orders { root, request, audit, ..Orders::default() })
    }

    pub fn for_doctor(root: PathBuf) -> Result<Self> {
        Self::with(Orders { root, is_doctors: true, ..Orders::default() })
    }

    fn with(orders: Orders) -> Result<Self> {
        let folder = TempDir::with_prefix("br-select-").context("cannot make a temporary folder")?;
        // A container's user often has no home to write to.
        let usable = |cache: PathBuf| payload::agent(&cache).map(|agent| (cache, agent));
        let (cache, agent) = payload::cache_folder().and_then(usable).or_else(|_| usable(folder.path().into()))?;
        payload::name_executable(folder.path())?;
        let orders = Orders { agent, ..orders };
        std::fs::write(folder.path().join(ORDERS), serde_json::to_vec(&orders)?)?;
        Ok(Self { folder, cache, root: orders.root, started: br_index::now() })
    }

    pub fn is_at(folder: &Path) -> bool {
        folder.join(ORDERS).exists()
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn outcomes(&self) -> Vec<TaskOutcome> {
        let tasks = self.path().read_dir().into_iter().flatten().flatten();
        let read =
            |task: std::fs::DirEntry| serde_json::from_slice(&std::fs::read(task.path().join(OUTCOME)).ok()?).ok();
        let mut outcomes: Vec<TaskOutcome> = tasks.filter_map(read).collect();
        outcomes.sort_by(|a, b| a.report.task.cmp(&b.report.task));
        if outcomes.is_empty() && br_selector::tests_ran_in(&self.root, self.started) {
            let warning = "tests ran and none was recorded: br-select was not asked about any test task";
            let report = Report { warnings: vec![warning.into()], ..Report::default() };
            outcomes.push(TaskOutcome { report, ..TaskOutcome::default() });
        }
        outcomes
    }
}

/// One task's own folder inside the run's.
pub struct TaskFolder(pub PathBuf);

impl TaskFolder {
    pub fn create(run: &Path) -> Result<(Self, Orders)> {
        let orders = serde_json::from_slice(&std::fs::read(run.join(ORDERS))?)?;
        Ok((Self(TempDir::with_prefix_in("task-", run)?.keep()), orders))
    }

    pub fn report(&self, outcome: &TaskOutcome) -> Result<()> {
        Ok(std::fs::write(self.0.join(OUTCOME), serde_json::to_vec(outcome)?)?)
    }
}
