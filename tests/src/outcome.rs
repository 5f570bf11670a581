//! What a command printed, and which tests it ran.

use crate::reports::{Execution, Status};
use std::collections::BTreeSet;
use std::fmt;

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub executions: Vec<Execution>,
    /// How many test JVMs started.
    pub forks: usize,
}

impl Outcome {
    pub fn ran(&self) -> BTreeSet<String> {
        self.tests(|status| status != Status::Skipped)
    }

    pub fn failed(&self) -> BTreeSet<String> {
        self.tests(|status| status == Status::Failed)
    }

    fn tests(&self, is_wanted: impl Fn(Status) -> bool) -> BTreeSet<String> {
        self.executions.iter().filter(|test| is_wanted(test.status)).map(Execution::test).collect()
    }

    pub fn warnings(&self) -> Vec<&str> {
        self.stdout.lines().chain(self.stderr.lines()).filter(|line| line.contains("br-select: warning")).collect()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Exit status 0 and no warning.
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert!(self.warnings().is_empty(), "unexpected warning\n{self}");
        self.exits(0)
    }

    /// Exactly these test methods ran.
    #[track_caller]
    pub fn runs(self, methods: &[&str]) -> Self {
        let ran = self.ran();
        let ran: BTreeSet<&str> = ran.iter().filter_map(|test| test.rsplit('#').next()).collect();
        assert_eq!(ran, methods.iter().copied().collect(), "{self}");
        self
    }

    #[track_caller]
    pub fn forks(self, count: usize) -> Self {
        assert_eq!(self.forks, count, "wrong number of test JVMs\n{self}");
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "`{text}` is not on standard output\n{self}");
        self
    }

    #[track_caller]
    pub fn remarks(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "`{text}` is not on standard error\n{self}");
        self
    }

    #[track_caller]
    pub fn warns_once(self, text: &str) -> Self {
        assert!(matches!(self.warnings()[..], [only] if only.contains(text)), "expected one warning: {text}\n{self}");
        self
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 40;
        let lines: Vec<&str> = self.stdout.lines().filter(|line| !line.starts_with("\tat ")).collect();
        write!(f, "{}\n{}", lines[lines.len().saturating_sub(SHOWN)..].join("\n"), self.stderr)
    }
}
