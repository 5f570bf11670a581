//! Takes each commit as a change to the one before, with one index that only the selecting builds keep up.

use crate::account::Account;
use crate::builder::{Build, Ending};
use crate::git::{Revision, short};
use crate::results::{Commit, Outcome, Run, Verification};
use crate::{Replay, process, verify};
use anyhow::{Result, ensure};
use std::time::Duration;

/// Only a hang takes this long.
const LEAST_LIMIT: Duration = Duration::from_secs(30 * 60);

impl Replay<'_> {
    /// `line` starts with the commit that the range starts from, whose number is 0.
    pub(crate) fn history(&mut self, line: &[Revision]) -> Result<()> {
        let share = crate::stretch(self.settings.shard, line.len() - 1);
        if share.is_empty() {
            return Ok(());
        }
        let mut built: Option<&Revision> = None;
        for number in share.start + self.results.commits.len()..=share.end {
            let revision = &line[number];
            let is_first = self.results.baseline_seconds().is_none();
            if is_first {
                (self.progress.say)(&format!("recording every test at {}", short(&revision.id)));
            }
            // A commit that does not build hands its turn on to the next.
            let due = |number: usize| {
                number * self.settings.verify.unwrap_or(line.len()).min(line.len() - 1) / (line.len() - 1)
            };
            let verifies = self.results.verifications().count() < due(number) - due(share.start);
            let outcome =
                self.replay_commit(revision, built, &format!("commit-{number}-{}", short(&revision.id)), verifies)?;
            built = (!matches!(outcome, Outcome::Broken { .. })).then_some(revision);

            let commit = Commit { number, id: revision.id.clone(), subject: revision.subject.clone(), outcome };
            let description = commit.describe();
            self.results.commits.push(commit);
            self.folder.save(&self.results)?;
            self.progress.step(number - share.start, share.len(), &description);
            if is_first {
                self.progress.start_timing();
            }
        }
        Ok(())
    }

    /// `built` is the commit whose output the scratch copy holds.
    fn replay_commit(
        &self,
        revision: &Revision,
        built: Option<&Revision>,
        log: &str,
        verifies: bool,
    ) -> Result<Outcome> {
        let (scratch, done) = (self.builder.scratch()?, self.results.commits.len());
        let (before, after) = (self.folder.index_after(done), self.folder.index_after(done + 1));
        let is_clean = match built.filter(|_| self.settings.incremental) {
            Some(built) => scratch.could_go_stale(&built.id, &revision.id).unwrap_or(true),
            None => true,
        };
        if let Err(error) = scratch.check_out(&revision.id, is_clean) {
            // The interruption may be what ended git.
            process::check_interruption()?;
            crate::files::copy_tree(&before, &after)?;
            return Ok(Outcome::Broken { cause: format!("cannot check it out: {error:#}") });
        }
        let (selected, account) = self.builder.selecting(&before, log, self.limit())?;
        self.builder.save_index(&after)?;
        if let Some(cause) = selected.ending.cause() {
            return Ok(Outcome::Broken { cause });
        }
        if self.results.baseline_seconds().is_none() {
            check_recording(&selected, &account)?;
            return Ok(Outcome::Recorded { wall_seconds: selected.time.as_secs_f64() });
        }
        let verification = verifies.then(|| self.verify(revision, &selected, log)).transpose()?;
        let ran = selected.cases.total();
        let counted = verification.as_ref().and_then(|verification| verification.executions);
        Ok(Outcome::Replayed(Run {
            executions: counted.unwrap_or(ran.executions + account.executions_skipped()).max(ran.executions),
            executions_run: ran.executions,
            failures: ran.failures,
            seconds_run: ran.seconds,
            seconds_saved: account.seconds_saved(),
            wall_seconds: selected.time.as_secs_f64(),
            reasons: account.reasons(),
            warnings: account.warnings,
            verification,
        }))
    }

    /// The full build starts as clean as the selecting one did, so that neither owes the other its results or its speed.
    fn verify(&self, revision: &Revision, selected: &Build, log: &str) -> Result<Verification> {
        let run = |attempt: u32| {
            self.builder.scratch()?.check_out(&revision.id, !self.settings.incremental)?;
            self.builder.plain(&format!("{log}-full-{attempt}"), self.limit())
        };
        let full = run(0)?;
        let is_whole = full.ending == Ending::Finished;
        Ok(Verification {
            executions: is_whole.then(|| full.cases.total().executions),
            failures: full.cases.total().failures,
            wall_seconds: (is_whole && !self.settings.incremental).then_some(full.time.as_secs_f64()),
            findings: verify::compare(&full, selected, |_| false, self.settings.reruns, run)?,
        })
    }

    /// For a build that may have to compile and record everything.
    pub(crate) fn limit(&self) -> Duration {
        let usual =
            self.results.baseline_seconds().map(|seconds| Duration::from_secs_f64(seconds * 10.0).max(LEAST_LIMIT));
        self.settings.timeout.or(usual).unwrap_or(Duration::MAX)
    }
}

/// A replay of a build that cannot be recorded, or whose results cannot be read, would measure nothing.
pub fn check_recording(build: &Build, account: &Account) -> Result<()> {
    let warnings = String::from_iter(account.warnings.iter().map(|warning| format!("; {warning}")));
    ensure!(build.cases.total().executions > 0, "the build ran no test, or wrote no TEST-*.xml report{warnings}");
    ensure!(account.has_tests(), "br-select recorded none of the build's tests{warnings}");
    Ok(())
}
