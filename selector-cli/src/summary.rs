//! The few lines that end a run.

use crate::text::{self, count, duration};
use br_selector::Reason;
use br_selector::task::Report;
use std::collections::BTreeMap;

const TOP_REASONS: usize = 5;

pub fn print(reports: &[&Report]) {
    let mut warnings: Vec<&String> = reports.iter().flat_map(|report| &report.warnings).collect();
    warnings.sort();
    warnings.dedup();
    warnings.into_iter().for_each(text::warn);

    let total = |part: fn(&Report) -> u64| reports.iter().map(|report| part(report)).sum::<u64>();
    let (ran, failed, skipped) =
        (total(|report| report.ran), total(|report| report.failed), total(|report| report.skipped));
    if ran + skipped == 0 {
        return;
    }
    let failures = if failed > 0 { format!(" ({failed} failed)") } else { String::new() };
    let saving = if skipped > 0 {
        format!(", saving about {} of test time", duration(total(|report| report.micros_saved)))
    } else {
        String::new()
    };
    eprintln!("br-select: ran {ran} of {}{failures} and skipped {skipped}{saving}", count(ran + skipped, "test"));
    for line in top_reasons(reports.iter().flat_map(|report| &report.reasons).map(|(reason, tests)| (reason, *tests))) {
        eprintln!("{line}");
    }
}

pub fn top_reasons<'r>(reasons: impl Iterator<Item = (&'r Reason, u64)>) -> Vec<String> {
    let mut totals: BTreeMap<&str, u64> = BTreeMap::new();
    reasons.for_each(|(reason, tests)| *totals.entry(&reason.text).or_default() += tests);
    let mut totals = Vec::from_iter(totals);
    totals.sort_by_key(|(_, tests)| std::cmp::Reverse(*tests));
    let rest = totals.split_off(totals.len().min(TOP_REASONS));
    let others = (!rest.is_empty())
        .then(|| (count(rest.len() as u64, "other reason"), rest.iter().map(|(_, tests)| tests).sum()));
    let lines = totals.into_iter().map(|(reason, tests)| (text::plain(reason), tests)).chain(others);
    lines.map(|(reason, tests): (String, u64)| format!("{tests:>7}  {reason}")).collect()
}
