//! The few lines that end a run.

mod markdown;

pub use markdown::markdown;

use crate::text::{self, count, duration};
use br_selector::task::{Ending, RunResult, TestResult};
use std::collections::{BTreeMap, BTreeSet};

const TOP_REASONS: usize = 5;

pub fn print(result: &RunResult) {
    warnings(result).into_iter().for_each(text::warn);
    let Some(headline) = headline(result) else { return };
    let shard = result.shard.map(|shard| format!("shard {shard} ")).unwrap_or_default();
    eprintln!("br-select: {shard}{headline}");
    for line in top_reasons(reasons(result)) {
        eprintln!("{line}");
    }
    for test in result.tests().filter(|test| test.is_missed()) {
        eprintln!("  would have been missed: {}", text::plain(&test.name));
    }
}

fn warnings(result: &RunResult) -> BTreeSet<&String> {
    result.tasks.iter().flat_map(|report| &report.warnings).collect()
}

/// Why each selected test ran.
fn reasons(result: &RunResult) -> impl Iterator<Item = &str> {
    result.tests().filter(|test| test.run && test.outcome.is_some()).map(|test| &*test.reason)
}

/// `None` if the build came to no test.
fn headline(result: &RunResult) -> Option<String> {
    let tally = |is_counted: fn(&&TestResult) -> bool| result.tests().filter(is_counted).count() as u64;
    let (ran, skipped) = (tally(|test| test.outcome.is_some()), tally(|test| !test.run));
    let failures = match tally(|test| test.outcome == Some(Ending::Failed)) {
        0 => String::new(),
        failed => format!(" ({failed} failed)"),
    };
    let saving = match skipped {
        0 => String::new(),
        _ => {
            let micros = result.tests().filter(|test| !test.run).map(TestResult::micros).sum();
            format!(", saving about {} of test time", duration(micros))
        }
    };
    (ran + skipped > 0).then(|| match result.shadow {
        true => {
            let missed = self::failures(tally(|test| test.is_missed()));
            let ran = count(ran, "test");
            format!("ran all {ran}{failures}; selection would have skipped {skipped}{saving}, and missed {missed}")
        }
        false => format!("ran {ran} of {}{failures} and skipped {skipped}{saving}", count(ran + skipped, "test")),
    })
}

pub fn failures(number: u64) -> String {
    if number == 0 { "no failure".into() } else { count(number, "failure") }
}

pub fn top_reasons<'r>(reasons: impl Iterator<Item = &'r str>) -> Vec<String> {
    let line = |(reason, tests): (String, u64)| format!("{tests:>7}  {}", text::plain(&reason));
    ranked(reasons, TOP_REASONS).into_iter().map(line).collect()
}

/// The commonest reasons with their numbers of tests, and then the others as one.
fn ranked<'r>(reasons: impl Iterator<Item = &'r str>, shown: usize) -> Vec<(String, u64)> {
    let mut totals: BTreeMap<&str, u64> = BTreeMap::new();
    reasons.for_each(|reason| *totals.entry(reason).or_default() += 1);
    let mut totals = Vec::from_iter(totals);
    totals.sort_by_key(|(_, tests)| std::cmp::Reverse(*tests));
    let rest = totals.split_off(totals.len().min(shown));
    let others = (!rest.is_empty())
        .then(|| (count(rest.len() as u64, "other reason"), rest.iter().map(|(_, tests)| tests).sum()));
    totals.into_iter().map(|(reason, tests)| (reason.into(), tests)).chain(others).collect()
}
