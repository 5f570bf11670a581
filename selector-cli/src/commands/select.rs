//! `br-select select`.

use super::run::Sharing;
use super::{Window, Workspace};
use crate::text::{count, plain};
use anyhow::{Result, ensure};
use br_index::Project;
use br_selector::task::{Loaded, Shard, Split};
use br_selector::{Selection, filters};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io::Write;
use std::process::ExitCode;

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    window: Window,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Only this task, as `status` names it
    #[arg(long)]
    task: Option<String>,
    /// Only the tests that `run --shard K/N` would run, as text or JSON
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    sharing: Sharing,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Each selected test with its reason
    Text,
    /// Every test with its verdict
    Json,
    /// A value for Surefire's -Dtest
    #[value(alias = "surefire")]
    Maven,
    /// A value for Failsafe's -Dit.test
    Failsafe,
    /// A file for -Dsurefire.excludesFile
    Excludes,
    /// --tests arguments for Gradle
    Gradle,
    /// The folders of the modules that have tests to run, as a value for Maven's -pl
    Modules,
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let Workspace { project, config, mut tasks, is_damaged } = Workspace::open()?;
    let request = arguments.window.request(&project)?;
    if let Some(name) = &arguments.task {
        let known: Vec<String> = tasks.iter().map(|task| task.index.context.task.clone()).collect();
        ensure!(
            known.is_empty() || is_damaged || known.contains(name),
            "no task is named `{name}`; there are: {}",
            known.join(", ")
        );
    }
    tasks.retain(|task| match (&arguments.task, arguments.format) {
        (Some(name), _) => task.index.context.task == *name,
        (None, Format::Maven | Format::Excludes) => !task.index.context.task.contains("integration-test"),
        (None, Format::Failsafe) => task.index.context.task.contains("integration-test"),
        (None, _) => true,
    });
    let mut selections: Vec<Selection> = tasks.iter().map(|task| task.select(&project, &config, &request)).collect();
    if let Some(shard) = arguments.shard {
        ensure!(matches!(arguments.format, Format::Text | Format::Json), "only `run` can filter a build by --shard");
        let (sharing, folder) = (arguments.sharing.resolve(&project)?, tempfile::tempdir()?);
        if sharing.store.is_some() {
            let as_of = sharing.as_of.map(br_index::millis);
            sharing.remote()?.write_baseline(&sharing.checkout(&project), as_of, folder.path())?;
        }
        let split = Split { shard, baseline: Some(folder.path().into()), takes_all: request.everything.is_some() };
        for (task, selection) in tasks.iter().zip(&mut selections) {
            split.narrow(selection, task.world(&project))?;
        }
    }
    let is_usable = !is_damaged && !selections.is_empty();
    if arguments.task.is_none() && is_usable {
        selections.extend(br_selector::unrecorded_modules(&project, &tasks, arguments.format == Format::Failsafe));
    }
    let selections = is_usable.then_some(&selections[..]);
    match arguments.format {
        Format::Text => text(selections, out)?,
        Format::Json => writeln!(out, "{:#}", json(selections))?,
        Format::Maven | Format::Failsafe => {
            writeln!(out, "{}", filters::maven(selections, arguments.format == Format::Failsafe))?
        }
        Format::Excludes => filters::excludes(selections).iter().try_for_each(|line| writeln!(out, "{line}"))?,
        Format::Modules => writeln!(out, "{}", Vec::from_iter(modules(&project, &tasks, selections)).join(","))?,
        Format::Gradle => {
            let patterns = filters::gradle(selections);
            writeln!(out, "{}", shlex::try_join(patterns.iter().flat_map(|pattern| ["--tests", pattern]))?)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn has_work(selection: &Selection) -> bool {
    !selection.open.is_empty() || selection.existing().any(|(_, verdict)| verdict.runs())
}

/// `selections` start with one for each of the `tasks`.
fn modules(project: &Project, tasks: &[Loaded], selections: Option<&[Selection]>) -> BTreeSet<String> {
    let is_due = |at: usize| selections.is_none_or(|selections| has_work(&selections[at]));
    let due = tasks.iter().enumerate().filter(|(at, _)| is_due(*at)).map(|(_, task)| task.index.context.module.clone());
    let known = if selections.is_some() { tasks } else { &[] };
    let unrecorded =
        [false, true].map(|for_integration| br_selector::unrecorded_modules(project, known, for_integration));
    due.chain(unrecorded.iter().flatten().filter_map(|selection| Some(selection.task.rsplit_once(':')?.0.into())))
        .collect()
}

fn text(selections: Option<&[Selection]>, out: &mut dyn Write) -> Result<()> {
    let Some(selections) = selections else { return Ok(writeln!(out, "All tests run: there is no usable index.")?) };
    let (mut selected, mut known, mut open) = (0, 0, 0);
    for selection in selections {
        let tests = selection
            .existing()
            .filter(|(_, verdict)| verdict.runs())
            .map(|(_, verdict)| (verdict.name.to_string(), &verdict.reason));
        let classes = selection.open.iter().map(|(class, reason)| (class.replace('/', "."), reason));
        let mut lines: Vec<_> = tests.chain(classes).collect();
        lines.sort();
        if selections.len() > 1 && !lines.is_empty() {
            writeln!(out, "[{}]", plain(&selection.task))?;
        }
        for (name, reason) in &lines {
            writeln!(out, "{}", plain(&format!("{name}: {}", reason.text)))?;
        }
        (selected, known, open) = (
            selected + lines.len() - selection.open.len(),
            known + selection.existing().count(),
            open + selection.open.len(),
        );
    }
    let known = count(known as u64, "known test");
    match (selected, open) {
        (0, 0) => writeln!(out, "No test needs to run; all {known} can be skipped.")?,
        (_, 0) => writeln!(out, "{selected} of {known} selected.")?,
        _ => writeln!(out, "{selected} of {known} selected, and any new test in {}.", count(open as u64, "class"))?,
    }
    Ok(())
}

fn json(selections: Option<&[Selection]>) -> Value {
    let task = |selection: &Selection| {
        let tests = selection.existing().map(|(id, verdict)| {
            json!({
                "id": id,
                "name": verdict.name.to_string(),
                "class": verdict.name.class.replace('/', "."),
                "method": verdict.name.method,
                "run": verdict.runs(),
                "cause": verdict.reason.cause,
                "reason": verdict.reason.text,
                "executions": verdict.executions,
                "seconds": verdict.micros as f64 / 1e6,
            })
        });
        let open = selection
            .open
            .iter()
            .map(|(class, reason)| json!({"class": class.replace('/', "."), "reason": reason.text}));
        json!({"task": selection.task, "tests": Value::from_iter(tests), "unknownTestsIn": Value::from_iter(open)})
    };
    let extent = match selections {
        None => "all",
        Some(selections) if !selections.iter().any(has_work) => "none",
        Some(_) => "some",
    };
    json!({"version": JSON_VERSION, "run": extent, "tasks": Value::from_iter(selections.unwrap_or_default().iter().map(task))})
}
