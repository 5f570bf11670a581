//! `br-select status`.

use super::Workspace;
use crate::summary;
use crate::text::{age, count, duration, plain};
use anyhow::Result;
use br_index::Store;
use br_selector::Cause;
use br_selector::task::{Loaded, Request, ShadowNote};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::process::ExitCode;

const TOP_INPUTS: usize = 5;

pub fn run(out: &mut dyn Write) -> Result<ExitCode> {
    let Workspace { project, config, tasks, .. } = Workspace::open()?;
    if tasks.is_empty() {
        writeln!(
            out,
            "Nothing usable is recorded in {}, so all tests run. Start with `br-select run -- mvn test`.",
            project.root.display()
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let bytes: u64 =
        Store::all(&project).iter().filter_map(|store| store.index_path().metadata().ok()).map(|file| file.len()).sum();
    writeln!(
        out,
        "Index: {} ({} kB, format {})",
        Store::root(&project).display(),
        bytes.div_ceil(1000),
        br_index::format::VERSION
    )?;
    for task in &tasks {
        let selection = task.select(&project, &config, &Request::default());
        let verdicts = || selection.existing().map(|(_, verdict)| verdict);
        let (tests, time) =
            (count(verdicts().count() as u64, "test"), duration(verdicts().map(|verdict| verdict.micros).sum()));
        let selected = verdicts().filter(|verdict| verdict.runs());
        let (name, last) = (plain(&selection.task), age(task.index.context.started));
        writeln!(out, "\n{name}: {tests} taking {time}, last run {last}; {} would run now", selected.clone().count())?;
        for line in summary::top_reasons(
            selected.map(|verdict| &verdict.reason).chain(selection.open.values()).map(|reason| &*reason.text),
        ) {
            writeln!(out, "{line}")?;
        }
        for verdict in verdicts() {
            match verdict.reason.cause {
                Cause::Failed => writeln!(out, "  failed: {}", plain(&verdict.name.to_string()))?,
                Cause::Flaky => writeln!(out, "  flaky: {}", plain(&verdict.name.to_string()))?,
                _ => {}
            }
        }
    }
    inputs(&tasks, out)?;
    shadow_runs(&tasks, out)?;
    Ok(ExitCode::SUCCESS)
}

/// The inputs that selected tests in more than one run, such as time stamps.
fn inputs(tasks: &[Loaded], out: &mut dyn Write) -> Result<()> {
    let mut totals: BTreeMap<&String, (BTreeSet<_>, u64)> = BTreeMap::new();
    for (started, note) in tasks.iter().flat_map(|task| &task.history.runs) {
        for (input, tests) in &note.inputs {
            let total = totals.entry(input).or_default();
            total.0.insert(started);
            total.1 += tests;
        }
    }
    let mut ranked: Vec<_> = totals.into_iter().filter(|(_, (runs, _))| runs.len() > 1).collect();
    ranked.sort_by_key(|(_, (_, tests))| std::cmp::Reverse(*tests));
    if !ranked.is_empty() {
        writeln!(out, "\nInputs that keep selecting tests:")?;
    }
    for (input, (runs, tests)) in ranked.into_iter().take(TOP_INPUTS) {
        writeln!(out, "{tests:>7}  {}, in {} runs", plain(input), runs.len())?;
    }
    Ok(())
}

fn shadow_runs(tasks: &[Loaded], out: &mut dyn Write) -> Result<()> {
    let runs = tasks.iter().flat_map(|task| &task.history.runs);
    let notes: Vec<_> = runs.filter_map(|(started, note)| Some((*started, note.shadow.as_ref()?))).collect();
    let builds: BTreeSet<_> = notes.iter().map(|(started, _)| started).collect();
    if builds.is_empty() {
        return Ok(());
    }
    let total = |part: fn(&ShadowNote) -> u64| notes.iter().map(|(_, note)| part(note)).sum::<u64>();
    writeln!(
        out,
        "\nIn {}, selection would have skipped {} of {}, saving {} of {} of test time, and missed {}.",
        count(builds.len() as u64, "shadow run"),
        total(|note| note.skipped),
        count(total(|note| note.tests), "test"),
        duration(total(|note| note.micros_saved)),
        duration(total(|note| note.micros)),
        summary::failures(total(|note| note.missed.len() as u64)),
    )?;
    for (started, note) in &notes {
        note.missed.iter().try_for_each(|test| writeln!(out, "  missed {}: {}", age(*started), plain(test)))?;
    }
    Ok(())
}
