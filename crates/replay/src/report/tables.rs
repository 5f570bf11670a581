//! The tables of a report. One with no rows is left out.

use super::summary::FATES;
use super::text::{duration, label, number, percent, total};
use crate::git::short;
use crate::results::{Findings, Mutant, Outcome, Reason, Results};
use std::collections::{BTreeMap, BTreeSet};

pub struct Table {
    pub title: &'static str,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

pub struct Column {
    pub name: &'static str,
    pub is_number: bool,
}

/// A column whose name starts with `#` holds numbers.
fn table<const N: usize>(
    title: &'static str,
    names: [&'static str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Option<Table> {
    let columns = names.map(|name| Column { name: name.trim_start_matches('#'), is_number: name.starts_with('#') });
    let rows = Vec::from_iter(rows.into_iter().map(Vec::from));
    (!rows.is_empty()).then_some(Table { title, columns: columns.into(), rows })
}

/// What a reader must not overlook.
pub fn findings(results: &Results) -> Vec<Table> {
    let of_commits = results.commits.iter().filter_map(|commit| Some((short(&commit.id).into(), commit.findings()?)));
    let of_mutants = results
        .mutants
        .iter()
        .map(|mutant| (format!("mutant {}, {}: {}", mutant.number, mutant.file, mutant.change), &mutant.findings));
    let all: Vec<(String, &Findings)> = of_commits.chain(of_mutants).collect();
    let tests = |title, list: fn(&Findings) -> &Vec<String>| {
        let rows = all.iter().flat_map(|(at, found)| list(found).iter().map(|test| [test.clone(), at.clone()]));
        table(title, ["Test", "At"], rows)
    };
    let broken =
        results.commits.iter().filter_map(|commit| Some([short(&commit.id).into(), commit.breakage()?.into()]));
    let mut warnings = BTreeMap::new();
    results.runs().flat_map(|run| &run.warnings).for_each(|warning| *warnings.entry(warning).or_insert(0) += 1);
    let tables = [
        tests("Would-miss tests: skipped, and failed in every run of the full suite", |found| &found.missed),
        tests("Tests that passed with selection, and failed in every run of the full suite", |found| {
            &found.passed_when_selected
        }),
        tests("Flaky tests: failed in the full suite, and passed in a rerun", |found| &found.flaky),
        table("Commits that do not build", ["Commit", "Cause"], broken),
        table(
            "Warnings",
            ["#Commits", "Warning"],
            warnings.into_iter().map(|(text, times)| [number(times), text.clone()]),
        ),
    ];
    tables.into_iter().flatten().collect()
}

/// With at most `most` reasons.
pub fn totals(results: &Results, most: usize) -> Vec<Table> {
    let all = total(results.runs().map(|run| run.executions));
    let ranked = |title, name, most, key: fn(&Reason) -> String| {
        let mut sums: BTreeMap<String, (u64, BTreeSet<usize>)> = BTreeMap::new();
        for (commit, run) in results.runs().enumerate() {
            for reason in &run.reasons {
                let (executions, commits) = sums.entry(key(reason)).or_default();
                *executions = executions.saturating_add(reason.executions);
                commits.insert(commit);
            }
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_by_key(|(_, (executions, _))| std::cmp::Reverse(*executions));
        let rows = sums.into_iter().take(most).map(|(text, (executions, commits))| {
            [number(executions), percent(executions, all), number(commits.len() as u64), text]
        });
        table(title, ["#Executions", "#Of all", "#Commits", name], rows)
    };
    let tables = [
        ranked("What selected, by cause", "Cause", usize::MAX, |reason| label(reason.cause)),
        ranked("The reasons that selected most", "Reason", most, |reason| reason.reason.clone()),
        kinds(&results.mutants),
    ];
    tables.into_iter().flatten().collect()
}

fn kinds(mutants: &[Mutant]) -> Option<Table> {
    let rows = BTreeSet::from_iter(mutants.iter().map(|mutant| mutant.kind)).into_iter().map(|kind| {
        let sum = |part: &dyn Fn(&Mutant) -> u64| total(mutants.iter().filter(|mutant| mutant.kind == kind).map(part));
        let [killed, survived, timed_out, crashed, not_judged] =
            FATES.map(|fate| number(sum(&|mutant| u64::from(mutant.outcome == fate))));
        let selected = percent(sum(&|mutant| mutant.executions_selected), sum(&|mutant| mutant.executions));
        let missed = number(sum(&|mutant| mutant.findings.missed.len() as u64));
        [label(kind), killed, survived, timed_out, crashed, not_judged, selected, missed]
    });
    let names = ["Kind", "#Killed", "#Survived", "#Timed out", "#Crashed", "#Not judged", "#Selected", "#Would-miss"];
    table("Mutants, by kind", names, rows)
}

/// A row for each commit and each mutant.
pub fn details(results: &Results) -> Vec<Table> {
    let commits = results.commits.iter().map(|commit| {
        let (id, subject, none) = (short(&commit.id).into(), commit.subject.clone(), String::new);
        match &commit.outcome {
            Outcome::Recorded { .. } => [id, subject, none(), none(), none(), none(), "recorded, not counted".into()],
            Outcome::Broken { .. } => [id, subject, none(), none(), none(), none(), "does not build".into()],
            Outcome::Replayed(run) => {
                let missed = commit.findings().map_or("not verified".into(), |found| number(found.missed.len() as u64));
                let reason = run.reasons.first().map_or(none(), |reason| reason.reason.clone());
                [
                    id,
                    subject,
                    number(run.executions_run),
                    number(run.executions),
                    duration(run.seconds_saved),
                    missed,
                    reason,
                ]
            }
        }
    });
    let mutants = results.mutants.iter().map(|mutant| {
        let counts =
            [mutant.number as u64, mutant.killing, mutant.executions_selected, mutant.findings.missed.len() as u64];
        let [at, killing, selected, missed] = counts.map(number);
        [at, mutant.file.clone(), mutant.change.clone(), label(mutant.outcome), killing, selected, missed]
    });
    let tables = [
        table("Every commit", ["Commit", "Subject", "#Ran", "#Of", "#Saved", "#Would-miss", "Main reason"], commits),
        table("Every mutant", ["#Mutant", "File", "Change", "Outcome", "#Broke", "#Selected", "#Would-miss"], mutants),
    ];
    tables.into_iter().flatten().collect()
}
