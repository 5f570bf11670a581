//! Judges one mutant. Most need a single build, in which the selector decides and all tests then run with no agent.
//! Only if that leaves a doubt does the mutant go through a selecting build as well.

use super::sample::Fault;
use crate::builder::{Build, Builder, Ending};
use crate::git::Revision;
use crate::junit::Case;
use crate::results::{Fate, Findings, Mutant};
use crate::trial::{Notes, Order, Verdict};
use crate::{files, verify};
use anyhow::Result;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub struct Judge<'j> {
    pub builder: &'j Builder<'j>,
    pub folder: &'j Path,
    pub index: &'j Path,
    pub revision: &'j Revision,
    /// What the scratch copy holds with no mutant.
    pub files: BTreeSet<PathBuf>,
    pub limit: Duration,
    pub reruns: u32,
    /// With no mutant.
    pub failing: BTreeSet<Case>,
}

impl Judge<'_> {
    pub fn judge(&self, number: usize, Fault { kind, change, patch }: Fault) -> Result<Mutant> {
        let held = Cell::new(true);
        let build = |only_watch: bool, log: &str, limit: Duration| -> Result<(Build, Notes)> {
            let (order, log) = (Order { patch: Some(patch.clone()), only_watch }, format!("mutant-{number}-{log}"));
            let ((build, _), notes) = order.during(self.folder, || self.builder.selecting(self.index, &log, limit))?;
            held.set(held.get() && notes.held);
            self.remove_leftovers()?;
            Ok((build, notes))
        };
        let (mut full, notes) = build(true, "full-0", self.limit)?;
        let is_selected = |case: &Case| verdict_on(case, &notes.verdicts);

        let mut findings = Findings::default();
        let has_doubt =
            full.ending != Ending::Finished || self.killers(&full).any(|case| is_selected(case) != Some(true));
        if has_doubt && held.get() {
            let (selected, _) = build(false, "selected", self.limit)?;
            let is_whole = selected.ending == Ending::Finished;
            let longer = self.limit.saturating_mul(2);
            if is_whole && full.ending == Ending::TimedOut {
                // It may be only slow, or the machine busy.
                full = build(true, "full-longer", longer)?.0;
            }
            // A build that stopped early does not show what it would have skipped, so the verdicts must.
            let excused = |case: &Case| self.failing.contains(case) || (!is_whole && is_selected(case) != Some(false));
            let rerun = |attempt: u32| Ok(build(true, &format!("full-{attempt}"), longer)?.0);
            findings = verify::compare(&full, &selected, excused, self.reruns, rerun)?;
        }

        let steady = self.killers(&full).filter(|case| !findings.flaky.contains(&case.to_string()));
        let killing = steady.map(|case| full.cases.of(case).failures).sum();
        let outcome = match full.ending {
            _ if !held.get() => Fate::NotJudged,
            Ending::TimedOut => Fate::TimedOut,
            Ending::Failed(_) => Fate::Crashed,
            Ending::Finished if killing > 0 => Fate::Killed,
            Ending::Finished => Fate::Survived,
        };
        let (executions_selected, executions) = notes.executions();
        Ok(Mutant {
            number,
            kind,
            file: patch.file,
            change,
            outcome,
            executions,
            executions_selected,
            killing,
            findings,
        })
    }

    fn killers<'b>(&self, build: &'b Build) -> impl Iterator<Item = &'b Case> {
        build.cases.failed().filter(|case| !self.failing.contains(case))
    }

    /// What a mutant made its tests write must not reach the next one.
    fn remove_leftovers(&self) -> Result<()> {
        let scratch = self.builder.scratch()?;
        let mut added = files::below(scratch.root()).into_iter().filter(|path| !self.files.contains(path));
        added.try_for_each(|path| files::remove(&path))?;
        scratch.check_out(&self.revision.id, false)
    }
}

/// Whether the test behind a report's case is selected, if all the tests that it could be agree. Reports do not name
/// nested classes alike, and a case with a display name could be any test of its class.
fn verdict_on(case: &Case, verdicts: &[Verdict]) -> Option<bool> {
    let outermost = |class| str::split(class, '$').next();
    let in_class =
        Vec::from_iter(verdicts.iter().filter(|verdict| outermost(&verdict.class) == outermost(&case.class)));
    let method = case.name.split(['(', '[', '{']).next().unwrap_or_default();
    let named = Vec::from_iter(in_class.iter().copied().filter(|verdict| verdict.method == method));
    let candidates = if named.is_empty() { in_class } else { named };
    let runs = candidates.first()?.runs;
    candidates.iter().all(|verdict| verdict.runs == runs).then_some(runs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_has_a_verdict_only_if_it_is_beyond_doubt() {
        let verdicts = [("T", "a", true), ("T", "b", false), ("T", "c", true), ("T$In", "c", false), ("U", "d", true)]
            .map(|(class, method, runs)| Verdict { class: class.into(), method: method.into(), runs, executions: 1 });
        let on = |class: &str, name: &str| {
            verdict_on(&Case { class: class.into(), name: name.into(), folder: String::new() }, &verdicts)
        };
        assert_eq!([on("T", "a(int)[2]"), on("T", "b"), on("U", "[1] shown")], [Some(true), Some(false), Some(true)]);
        assert_eq!([on("T", "c"), on("T", "[1] shown"), on("V", "a")], [None; 3]);
    }
}
