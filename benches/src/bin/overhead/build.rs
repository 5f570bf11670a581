//! Runs the tests in a copy of the checkout, so that the original and its index stay as they are.

use crate::agents::Agent;
use crate::launcher::Launcher;
use anyhow::{Result, ensure};
use br_benches::run;
use br_tests::files_under;
use br_tests::reports::{self, Execution};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub struct Checkout {
    scratch: TempDir,
    root: PathBuf,
    launcher: Launcher,
    maven_arguments: Vec<String>,
}

pub struct TestRun {
    pub seconds: f64,
    /// Sorted, and without their times.
    pub executions: Vec<Execution>,
}

impl Checkout {
    pub fn copy(original: &Path, maven_arguments: Vec<String>) -> Result<Self> {
        ensure!(original.join("pom.xml").is_file(), "{} has no pom.xml", original.display());
        let scratch = TempDir::with_prefix("br-overhead-")?;
        let root = scratch.path().join("checkout");
        br_benches::copy(original, &root)?;
        Ok(Self { launcher: Launcher::install(scratch.path())?, scratch, root, maven_arguments })
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn test(&self, agent: &Agent) -> Result<TestRun> {
        let stale = [reports::find(&self.root), self.outputs(agent)].concat();
        stale.iter().try_for_each(fs::remove_file)?;
        let mut maven = Command::new("mvn");
        maven.args(["--batch-mode", "test", "-Dmaven.test.failure.ignore", "-Djacoco.skip"]);
        self.launcher.attach(&mut maven, &self.maven_arguments, agent.option.as_deref())?;
        run(maven.current_dir(&self.root))?;

        let mut executions: Vec<_> = reports::find(&self.root).iter().flat_map(|path| reports::read(path)).collect();
        executions.iter_mut().for_each(|execution| execution.millis = 0);
        executions.sort();
        let seconds = self.launcher.seconds()?;
        ensure!(!executions.is_empty(), "no test ran");
        ensure!(seconds > 0.0, "no test JVM was timed: the pom must not set Surefire's `jvm` or `forkCount=0`");
        ensure!(agent.output.is_none() || !self.outputs(agent).is_empty(), "{} recorded nothing", agent.name);
        Ok(TestRun { seconds, executions })
    }

    fn outputs(&self, agent: &Agent) -> Vec<PathBuf> {
        let is_output = |path: &PathBuf| agent.output.is_some_and(|end| path.to_string_lossy().ends_with(end));
        files_under(&self.root).into_iter().filter(is_output).collect()
    }
}
