//! What a replay found. This is its JSON report, and what it resumes from.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

const VERSION: u32 = 1;
const MAX_MEBIBYTES: u64 = 1024;

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub version: u32,
    pub subject: Subject,
    pub commits: Vec<Commit>,
    pub mutants: Vec<Mutant>,
}

/// What was asked for. All shards of a replay have the same.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub from: String,
    pub to: String,
    pub build: Vec<String>,
    pub commits: usize,
    pub mutants: usize,
    pub seed: u64,
    pub mutate: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Commit {
    /// From 1 within the range; 0 is the commit that it starts from.
    pub number: usize,
    pub id: String,
    pub subject: String,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Outcome {
    /// The first commit that builds, at which every test is recorded. It is not counted.
    Recorded {
        wall_seconds: f64,
    },
    Broken {
        cause: String,
    },
    Replayed(Run),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub executions: u64,
    pub executions_run: u64,
    pub failures: u64,
    pub seconds_run: f64,
    /// What the skipped tests took when they last ran.
    pub seconds_saved: f64,
    pub wall_seconds: f64,
    pub reasons: Vec<Reason>,
    pub warnings: Vec<String>,
    pub verification: Option<Verification>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Reason {
    pub cause: br_selector::Cause,
    pub reason: String,
    pub executions: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    /// `None` if the full build did not finish.
    pub executions: Option<u64>,
    pub failures: u64,
    /// `None` unless the full build had the same compiling to do as the selecting one.
    pub wall_seconds: Option<f64>,
    #[serde(flatten)]
    pub findings: Findings,
}

/// The tests that failed in the full suite, and did not with selection.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    /// Skipped, and failed in every rerun.
    pub missed: Vec<String>,
    /// Passed in a rerun.
    pub flaky: Vec<String>,
    /// Selected and passed, yet failed in every rerun of the full suite.
    pub passed_when_selected: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mutant {
    /// From 1.
    pub number: usize,
    pub kind: Kind,
    /// On the class path.
    pub file: String,
    pub change: String,
    pub outcome: Fate,
    pub executions: u64,
    pub executions_selected: u64,
    /// The executions that fail with it, and pass without.
    pub killing: u64,
    #[serde(flatten)]
    pub findings: Findings,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Condition,
    Constant,
    String,
    Return,
    RemovedCall,
    Initialiser,
    AddedOverride,
    RemovedOverride,
    Resource,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Killed,
    Survived,
    TimedOut,
    /// It ended a test JVM, or the build.
    Crashed,
    /// The build overwrote it while tests ran, or never came to its tests.
    NotJudged,
}

impl Results {
    pub(crate) fn new(subject: Subject) -> Self {
        Self { version: VERSION, subject, commits: vec![], mutants: vec![] }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || -> Result<Self> {
            let bytes = br_index::files::read_at_most(path, MAX_MEBIBYTES)?;
            let results: Self = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)?;
            ensure!(
                results.version == VERSION,
                "it has version {}, and this br-select reads {VERSION}",
                results.version
            );
            Ok(results)
        };
        read().with_context(|| format!("cannot read {} as a replay's results", path.display()))
    }

    /// Joins the results of two shards.
    pub fn merge(mut self, other: Self) -> Result<Self> {
        ensure!(self.subject == other.subject, "the results are of different commits, build commands or mutants");
        self.commits.extend(other.commits);
        // A shard records at the commit that the shard before it replayed last.
        self.commits.sort_by_key(|commit| (commit.number, commit.run().is_none()));
        self.commits.dedup_by_key(|commit| commit.number);
        self.mutants.extend(other.mutants);
        self.mutants.sort_by_key(|mutant| mutant.number);
        self.mutants.dedup_by_key(|mutant| mutant.number);
        Ok(self)
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> + Clone {
        self.commits.iter().filter_map(Commit::run)
    }

    pub fn verifications(&self) -> impl Iterator<Item = &Verification> {
        self.runs().filter_map(|run| run.verification.as_ref())
    }

    pub fn has_misses(&self) -> bool {
        let of_commits = self.verifications().map(|verification| &verification.findings);
        of_commits.chain(self.mutants.iter().map(|mutant| &mutant.findings)).any(|found| !found.missed.is_empty())
    }

    /// How long the first recording took, once there is one.
    pub(crate) fn baseline_seconds(&self) -> Option<f64> {
        self.commits.iter().find_map(|commit| match commit.outcome {
            Outcome::Recorded { wall_seconds } => Some(wall_seconds),
            _ => None,
        })
    }

    pub(crate) fn why_nothing_built(&self) -> Option<&str> {
        self.commits.last()?.breakage().filter(|_| self.baseline_seconds().is_none())
    }
}

impl Commit {
    pub fn run(&self) -> Option<&Run> {
        if let Outcome::Replayed(run) = &self.outcome { Some(run) } else { None }
    }

    pub fn breakage(&self) -> Option<&str> {
        if let Outcome::Broken { cause } = &self.outcome { Some(cause) } else { None }
    }

    pub fn findings(&self) -> Option<&Findings> {
        Some(&self.run()?.verification.as_ref()?.findings)
    }
}
