//! One commit or one mutant in a line.

use super::text::{count, duration, label, number};
use crate::git::short;
use crate::results::{Commit, Findings, Mutant, Outcome};

impl Commit {
    pub(crate) fn describe(&self) -> String {
        let outcome = match &self.outcome {
            Outcome::Recorded { wall_seconds } => format!("recorded in {}", duration(*wall_seconds)),
            Outcome::Broken { cause } => format!("does not build: {cause}"),
            Outcome::Replayed(run) => {
                let verified = self.findings().map(|findings| format!("; verified{}", findings.describe()));
                let (ran, all) = (number(run.executions_run), number(run.executions));
                format!("ran {ran} of {all} executions{}", verified.unwrap_or_default())
            }
        };
        format!("{} {outcome}", short(&self.id))
    }
}

impl Mutant {
    pub(crate) fn describe(&self) -> String {
        let (selected, all) = (number(self.executions_selected), number(self.executions));
        let (fate, findings) = (label(self.outcome), self.findings.describe());
        format!("{}: {}; {fate}, {selected} of {all} executions selected{findings}", self.file, self.change)
    }
}

impl Findings {
    fn describe(&self) -> String {
        let lists = [(&self.missed, "WOULD-MISS test"), (&self.flaky, "flaky test")];
        let found = lists.into_iter().filter(|(tests, _)| !tests.is_empty());
        found.map(|(tests, noun)| format!(", {}", count(tests.len(), noun))).collect()
    }
}
