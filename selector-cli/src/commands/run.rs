//! `br-select run`. Whatever goes wrong on our side, the build runs, and its exit status is ours.

use super::Window;
use crate::build_tool::BuildCommand;
use crate::run_folder::{RunFolder, TaskOutcome};
use crate::{process, summary, text};
use anyhow::Result;
use br_selector::Cause;
use br_selector::config::Config;
use br_selector::task::Request;
use std::ffi::OsString;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    window: Window,
    /// The build, such as `mvn test`
    #[arg(required = true, trailing_var_arg = true, value_name = "BUILD")]
    build: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    Ok(build(&arguments.build, &arguments.window, None)?.0.into())
}

/// Runs the build, prints its summary, and returns its exit status.
pub(super) fn build(
    words: &[OsString],
    window: &Window,
    audit: Option<(usize, u64)>,
) -> Result<(u8, Vec<TaskOutcome>)> {
    let (folder, with_shim) = match prepare(words, window, audit) {
        Ok(prepared) => prepared,
        Err(error) => {
            text::warn(format_args!("all tests run and none is recorded: {error:#}"));
            return Ok((process::run(words)?, vec![]));
        }
    };
    let status = process::run(&with_shim)?;
    let outcomes = folder.outcomes();
    summary::print(&outcomes.iter().map(|outcome| &outcome.report).collect::<Vec<_>>());
    Ok((status, outcomes))
}

fn prepare(words: &[OsString], window: &Window, audit: Option<(usize, u64)>) -> Result<(RunFolder, Vec<OsString>)> {
    let command = BuildCommand::recognise(words)?;
    let project = command.project()?;
    Config::load(&project)?;
    let request = window.request(&project).unwrap_or_else(|error| {
        text::warn(format_args!("all tests run: {error:#}"));
        Request { everything: Some(Cause::Requested.because("--base could not be compared")), edits: vec![] }
    });
    let folder = RunFolder::create(project.root, request, audit)?;
    let with_shim = command.with_shim(&folder)?;
    Ok((folder, with_shim))
}
