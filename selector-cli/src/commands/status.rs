//! `br-select status`.

use super::Workspace;
use crate::summary;
use crate::text::{age, count, duration, plain};
use anyhow::Result;
use br_index::Store;
use br_selector::Cause;
use br_selector::task::Request;
use std::io::Write;
use std::process::ExitCode;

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
    Ok(ExitCode::SUCCESS)
}
