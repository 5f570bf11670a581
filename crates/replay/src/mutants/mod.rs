//! Seeded faults in the compiled code and the resources of one commit, each judged alone against the full suite.

mod edit;
mod hierarchy;
mod instructions;
mod judge;
mod overrides;
mod resources;
mod sample;
#[cfg(test)]
mod verifier_test;

use crate::builder::Ending;
use crate::git::{Revision, short};
use crate::history::check_recording;
use crate::report::text::number;
use crate::trial::Order;
use crate::{Replay, files};
use anyhow::{Context, Result, bail, ensure};
use globset::{GlobBuilder, GlobSet};
use judge::Judge;
pub use sample::Sampler;
use std::collections::BTreeSet;
use std::time::Duration;

/// A mutant hangs if its build takes twice the usual time, and this much more.
const MARGIN: Duration = Duration::from_secs(10);

pub fn filter(patterns: &[String]) -> Result<GlobSet> {
    let globs = patterns.iter().map(|pattern| GlobBuilder::new(pattern).literal_separator(true).build());
    Ok(GlobSet::new(globs.collect::<Result<Vec<_>, _>>().context("--mutate has a bad pattern")?)?)
}

impl Replay<'_> {
    pub(crate) fn mutants(&mut self, revision: &Revision, only: &GlobSet) -> Result<()> {
        let share = crate::stretch(self.settings.shard, self.settings.mutants);
        if self.results.mutants.len() == share.len() {
            return Ok(());
        }
        let (say, scratch, index) = (self.progress.say, self.builder.scratch()?, self.folder.index_of_mutants());
        say(&format!("recording the tests at {}, and running them all with no mutant", short(&revision.id)));
        let check = |ending: &Ending| match ending.cause() {
            Some(cause) => bail!("{} cannot be mutated, because it does not build: {cause}", short(&revision.id)),
            None => Ok(()),
        };
        scratch.check_out(&revision.id, true)?;
        // After a range, this is the index that its partial runs have kept up.
        let kept_up = self.folder.index_after(self.results.commits.len());
        let (recording, account) = self.builder.selecting(&kept_up, "mutants-recording", self.limit())?;
        check(&recording.ending)?;
        if !kept_up.exists() {
            check_recording(&recording, &account)?;
        }
        self.builder.save_index(&index)?;
        let mut sampler = Sampler::new(&self.builder.stores()?, scratch.root(), only, self.settings.seed)?;
        let faults = Vec::from_iter(std::iter::from_fn(|| sampler.next_fault()).take(share.end).skip(share.start));
        ensure!(sampler.drawn() > 0, "the build's class path has nothing to mutate, or nothing that --mutate matches");

        let watch = Order { patch: None, only_watch: true };
        let (unmutated, notes) =
            watch.during(self.folder.path(), || Ok(self.builder.selecting(&index, "mutants-none", self.limit())?.0))?;
        check(&unmutated.ending)?;
        ensure!(notes.held, "br-select cannot reach this build's test tasks, so no mutant can be put in place");
        let (standing, all) = notes.executions();
        say(&format!("{} of {} executions are selected with no mutant", number(standing), number(all)));
        let judge = Judge {
            builder: &self.builder,
            folder: self.folder.path(),
            index: &index,
            revision,
            files: BTreeSet::from_iter(files::below(scratch.root())),
            limit: self.settings.timeout.unwrap_or(unmutated.time * 2 + MARGIN),
            reruns: self.settings.reruns,
            failing: recording.cases.failed().chain(unmutated.cases.failed()).cloned().collect(),
        };

        self.progress.start_timing();
        let total = faults.len();
        for (done, fault) in faults.into_iter().enumerate().skip(self.results.mutants.len()) {
            let mutant = judge.judge(share.start + done + 1, fault)?;
            let description = mutant.describe();
            self.results.mutants.push(mutant);
            self.folder.save(&self.results)?;
            self.progress.step(done + 1, total, &description);
        }
        if total < share.len() {
            say(&format!("the code has room for only {} mutants", sampler.drawn()));
        }
        Ok(())
    }
}
