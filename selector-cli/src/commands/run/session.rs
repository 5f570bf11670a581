//! What happens once before and once after a build, whether `run` started it or the user did.

use super::{Options, store};
use crate::{summary, text};
use anyhow::{Context, Result};
use br_index::Project;
use br_selector::Cause;
use br_selector::task::{Report, Request, RunResult};
use std::fs::File;
use std::io::Write;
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

    /// Pulls from the store, and says what each task of the build is to do.
    pub fn begin(&self) -> Request {
        let started = br_index::now();
        // A build that is killed must not leave an earlier build's result behind.
        _ = self.options.json.as_ref().filter(|path| path.is_file() && !path.is_symlink()).map(std::fs::remove_file);
        let mut request = self.options.window.compare(&self.project).unwrap_or_else(|error| Request {
            everything: Some(Cause::Requested.because("--base could not be compared")),
            warnings: vec![format!("all tests run: {error:#}")],
            ..Request::default()
        });
        (request.started, request.shadow) = (started, self.options.shadow == Some(true));
        request.order = self.options.order.unwrap_or_default();
        if request.order.seed().is_some() {
            eprintln!("br-select: order {}", request.order);
        }
        store::before(&self.project, &self.options, &mut request);
        request
    }

    /// Pushes if told to, prints the summary and writes the results.
    pub fn conclude(&self, mut tasks: Vec<Report>, exit_status: Option<u8>) {
        store::after(&self.project, &self.options, &mut tasks);
        report(&self.options, tasks, exit_status);
    }
}

pub(super) fn report(options: &Options, tasks: Vec<Report>, exit_status: Option<u8>) {
    let (shadow, shard) = (options.shadow == Some(true), options.shard);
    let result = RunResult { version: RunResult::VERSION, exit_status, shadow, shard, tasks };
    summary::print(&result);
    let json = options.json.as_ref().map(|path| write(path, false, &(serde_json::to_string_pretty(&result)? + "\n")));
    let page = options.summary.as_ref().map(|path| write(path, true, &summary::markdown(&result)));
    [json, page].into_iter().flatten().filter_map(Result::err).for_each(|error| text::warn(format_args!("{error:#}")));
}

fn write(path: &Path, appends: bool, text: &str) -> Result<()> {
    let write = || {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        File::options()
            .create(true)
            .write(true)
            .append(appends)
            .truncate(!appends)
            .open(path)?
            .write_all(text.as_bytes())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
