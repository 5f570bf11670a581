//! `br-select select`.

mod json;

use super::run::Sharing;
use super::{Window, Workspace, current_project};
use crate::text::{count, plain};
use anyhow::{Result, ensure};
use br_index::{Context, Project};
use br_selector::task::{Request, Shard, Split};
use br_selector::{Selection, filters};
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::io::Write;
use std::process::ExitCode;
use tempfile::TempDir;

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

/// What is kept of a task's index.
struct Task {
    name: String,
    module: String,
    /// `None` if the options leave the task out.
    selection: Option<Result<Selection>>,
}

impl Arguments {
    fn includes(&self, task: &str) -> bool {
        match (&self.task, self.format) {
            (Some(name), _) => task == name,
            (None, Format::Maven | Format::Excludes) => !task.contains("integration-test"),
            (None, Format::Failsafe) => task.contains("integration-test"),
            (None, _) => true,
        }
    }

    /// Any baseline is written to `folder`.
    fn split(&self, project: &Project, request: &Request, folder: &OnceCell<TempDir>) -> Result<Option<Split>> {
        let Some(shard) = self.shard else { return Ok(None) };
        ensure!(matches!(self.format, Format::Text | Format::Json), "only `run` can filter a build by --shard");
        let (sharing, made) = (self.sharing.clone().resolve(project)?, tempfile::tempdir()?);
        let folder = folder.get_or_init(|| made).path();
        if sharing.store.is_some() {
            let as_of = sharing.as_of.map(br_index::millis);
            sharing.remote()?.write_baseline(&sharing.checkout(project), as_of, folder)?;
        }
        Ok(Some(Split { shard, baseline: Some(folder.into()), takes_all: request.everything.is_some() }))
    }
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let (project, baseline) = (current_project()?, OnceCell::new());
    let request = arguments.window.request(&project)?;
    let split = arguments.split(&project, &request, &baseline)?;
    let Workspace { tasks, is_damaged, .. } = Workspace::open_with(|task, project, config| {
        let select = || {
            let mut selection = task.select(project, config, &request);
            split.as_ref().map(|split| split.narrow(&mut selection, task.world(project))).transpose()?;
            Ok(selection)
        };
        let Context { task: name, module, .. } = &task.index.context;
        Task { selection: arguments.includes(name).then(select), name: name.clone(), module: module.clone() }
    })?;
    if let Some(name) = &arguments.task {
        let known: Vec<&str> = tasks.iter().map(|task| &*task.name).collect();
        ensure!(
            known.is_empty() || is_damaged || known.contains(&&**name),
            "no task is named `{name}`; there are: {}",
            known.join(", ")
        );
    }
    let included = tasks.into_iter().filter_map(|task| Some(task.selection?.map(|selection| (task.module, selection))));
    let (recorded, mut selections): (Vec<String>, Vec<Selection>) = included.collect::<Result<_>>()?;
    let is_usable = !is_damaged && !selections.is_empty();
    if arguments.task.is_none() && is_usable {
        selections.extend(br_selector::unrecorded_modules(&project, &recorded, arguments.format == Format::Failsafe));
    }
    let selections = is_usable.then_some(&selections[..]);
    match arguments.format {
        Format::Text => text(selections, out)?,
        Format::Json => json::write(selections, out)?,
        Format::Maven | Format::Failsafe => {
            writeln!(out, "{}", filters::maven(selections, arguments.format == Format::Failsafe))?
        }
        Format::Excludes => filters::excludes(selections).iter().try_for_each(|line| writeln!(out, "{line}"))?,
        Format::Modules => writeln!(out, "{}", Vec::from_iter(modules(&project, &recorded, selections)).join(","))?,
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

/// `selections` start with one for each of the `recorded` modules' tasks.
fn modules(project: &Project, recorded: &[String], selections: Option<&[Selection]>) -> BTreeSet<String> {
    let is_due = |at: usize| selections.is_none_or(|selections| has_work(&selections[at]));
    let due = recorded.iter().enumerate().filter(|(at, _)| is_due(*at)).map(|(_, module)| module.clone());
    let known = if selections.is_some() { recorded } else { &[] };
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
