//! What happens once before and once after a build, whether `run` started it or the user did.

use super::Options;
use crate::{summary, text};
use anyhow::{Context, Result};
use br_index::Project;
use br_selector::Cause;
use br_selector::task::{Report, Request, RunResult};
use std::path::Path;

pub struct Session {
    pub project: Project,
    options: Options,
}

impl Session {
    /// Resolves the options, and changes nothing. `given` are those from the command line.
    pub fn new(project: Project, given: Options) -> Result<Self> {
        Ok(Self { options: given.resolve(&project)?, project })
    }

    /// Says what each task of the build is to do.
    pub fn begin(&self) -> Request {
        // A build that is killed must not leave an earlier build's result behind.
        _ = self.options.json.as_ref().map(std::fs::remove_file);
        let mut request = self.options.window.compare(&self.project).unwrap_or_else(|error| {
            text::warn(format_args!("all tests run: {error:#}"));
            Request { everything: Some(Cause::Requested.because("--base could not be compared")), ..Request::default() }
        });
        request.shadow = self.options.shadow == Some(true);
        request
    }

    /// Prints the summary and writes the results.
    pub fn conclude(&self, tasks: Vec<Report>, exit_status: Option<u8>) {
        report(&self.options, tasks, exit_status);
    }
}

pub(super) fn report(options: &Options, tasks: Vec<Report>, exit_status: Option<u8>) {
    let result = RunResult { version: RunResult::VERSION, exit_status, shadow: options.shadow == Some(true), tasks };
    summary::print(&result);
    if let Some(Err(error)) = options.json.as_ref().map(|path| write_json(path, &result)) {
        text::warn(format_args!("{error:#}"));
    }
}

fn write_json(path: &Path, result: &RunResult) -> Result<()> {
    let json = serde_json::to_string_pretty(result)? + "\n";
    let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, json));
    written.with_context(|| format!("cannot write {}", path.display()))
}
