//! Compares a run with selection to the full suite, and tells misses from flaky tests.

use crate::builder::{Build, Ending};
use crate::junit::Case;
use crate::results::Findings;
use anyhow::Result;

/// `excused` names the failures that say nothing about selection. `rerun` runs the full suite again: a test that is run
/// alone could pass for want of the state that broke it, and a miss would pass for flaky.
pub fn compare(
    full: &Build,
    selected: &Build,
    excused: impl Fn(&Case) -> bool,
    reruns: u32,
    mut rerun: impl FnMut(u32) -> Result<Build>,
) -> Result<Findings> {
    let mut findings = Findings::default();
    let mut suspects = vec![];
    for case in full.cases.failed().filter(|case| !excused(case)) {
        let (there, here) = (full.cases.of(case), selected.cases.of(case));
        if here.failures < there.failures {
            suspects.push((case, here));
        }
    }
    // A test that hangs or ends its JVM leaves no report to name it.
    let mut stops = full.ending != Ending::Finished && selected.ending == Ending::Finished;
    let stopping = || format!("an unnamed test: {}", full.ending.cause().unwrap_or_default());
    for attempt in 1..=reruns {
        if suspects.is_empty() && !stops {
            break;
        }
        let again = rerun(attempt)?;
        let passed = suspects.extract_if(.., |(case, here)| {
            let now = again.cases.of(case);
            now.executions > 0 && now.failures <= here.failures
        });
        findings.flaky.extend(passed.map(|(case, _)| case.to_string()));
        if stops && again.ending == Ending::Finished {
            stops = false;
            findings.flaky.push(stopping());
        }
    }
    for (case, here) in suspects {
        let was_skipped = here.executions < full.cases.of(case).executions;
        if was_skipped { &mut findings.missed } else { &mut findings.passed_when_selected }.push(case.to_string());
    }
    findings.missed.extend(stops.then(stopping));
    Ok(findings)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::junit::Cases;

    /// A name that ends in `!` fails.
    fn build(names: &str, ending: Ending) -> Build {
        let case = |name: &str| match name.strip_suffix('!') {
            Some(name) => format!("<testcase classname='T' name='{name}'><failure/></testcase>"),
            None => format!("<testcase classname='T' name='{name}'/>"),
        };
        let mut cases = Cases::default();
        cases.read("", String::from_iter(names.split_whitespace().map(case)).as_bytes()).unwrap();
        Build { ending, time: Default::default(), cases }
    }

    fn finished(names: &str) -> Build {
        build(names, Ending::Finished)
    }

    #[test]
    fn sorts_failures_by_what_the_reruns_show() {
        let full = finished("caught! missed! flaky! late! ordered! excused! twin twin! gone!");
        let reruns = ["caught! missed! flaky late! ordered! twin twin!", "caught! missed! late ordered! twin twin!"];
        let rerun = |attempt: u32| Ok(finished(reruns[attempt as usize - 1]));
        let found = compare(&full, &finished("caught! ordered twin"), |case| case.name == "excused", 2, rerun).unwrap();
        assert_eq!(found.missed, ["T#gone", "T#missed", "T#twin"]);
        assert_eq!(found.flaky, ["T#flaky", "T#late"]);
        assert_eq!(found.passed_when_selected, ["T#ordered"]);
    }

    #[test]
    fn runs_nothing_again_when_selection_saw_every_failure() {
        let found = compare(&finished("a! b"), &finished("a!"), |_| false, 2, |_| panic!("a rerun")).unwrap();
        assert!(found.missed.is_empty() && found.flaky.is_empty());
    }

    #[test]
    fn a_hang_that_only_the_full_suite_has_is_a_miss() {
        let hangs = || build("a", Ending::TimedOut);
        assert_eq!(compare(&hangs(), &finished("a"), |_| false, 1, |_| Ok(hangs())).unwrap().missed.len(), 1);
        let once = compare(&hangs(), &finished("a"), |_| false, 1, |_| Ok(finished("a b"))).unwrap();
        assert_eq!((once.missed.len(), once.flaky.len()), (0, 1));
    }
}
