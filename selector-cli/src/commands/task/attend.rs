//! Does for a plain build, after `br-select init`, what `run` does before and after one.

use super::wire;
use crate::commands::init::hook;
use crate::commands::run::{Options, Session};
use crate::run_folder::RunFolder;
use crate::text;
use anyhow::{Result, ensure};
use br_index::Project;
use std::io::Write;
use std::path::Path;

/// System properties by which IntelliJ, Eclipse and NetBeans mark the builds that they start.
const IDE_MARKS: [&str; 5] =
    ["idea.active", "idea.version", "eclipse.launcher", "eclipse.product", "netbeans.execution"];

pub fn attend(folder: &Path, out: &mut dyn Write) -> Result<()> {
    let is_from_ide = wire::receive()?.all("property").iter().any(|name| IDE_MARKS.contains(&&**name));
    let begun = (!is_from_ide && !Options::is_off()).then(|| begin(folder)).transpose();
    let begun = begun.inspect_err(|error| text::warn(format_args!("all tests run and none is recorded: {error:#}")));
    let Ok(Some((session, run))) = begun else { return wire::answer(out, &[]).map(drop) };
    // Ctrl-C reaches the build too, and its end is then seen on the pipe.
    _ = ctrlc::set_handler(|| {});
    _ = wire::answer(out, &[("run", run.path().display().to_string())]);
    session.conclude(run.outcomes().into_iter().map(|outcome| outcome.report).collect(), None);
    Ok(())
}

fn begin(folder: &Path) -> Result<(Session, RunFolder)> {
    let root = hook::root_of(&folder.canonicalize()?);
    ensure!(
        !hook::refresh(&root)?,
        "this build had loaded the hook of another version of br-select; the next will not"
    );
    let session = Session::new(Project::around(&root), Options::default())?;
    let run = RunFolder::create(session.project.root.clone(), session.begin(), None)?;
    Ok((session, run))
}
