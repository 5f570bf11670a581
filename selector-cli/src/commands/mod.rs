//! One file per command, and what they share.

pub mod audit;
pub mod case;
pub mod coverage;
pub mod doctor;
pub mod explain;
pub mod impact;
pub mod index;
pub mod init;
pub mod manual;
pub mod replay;
pub mod report;
pub mod run;
pub mod select;
pub mod serve;
pub mod status;
pub mod task;
pub mod who;

use crate::{payload, text};
use anyhow::Result;
use br_index::{Project, Store};
use br_selector::config::Config;
use br_selector::task::Loaded;
use rayon::prelude::*;
use run::Window;
use std::io::Write;
use std::process::ExitCode;

/// The project around the current folder, with its configuration and indexes.
struct Workspace<Task = Loaded> {
    project: Project,
    config: Config,
    tasks: Vec<Task>,
    /// Whether some index could not be read.
    is_damaged: bool,
}

impl<Task: Send> Workspace<Task> {
    /// Keeps of each task only what `keep` makes of it, so that all indexes need not be in memory at once.
    fn open_with(keep: impl Fn(Loaded, &Project, &Config) -> Task + Sync) -> Result<Self> {
        let project = current_project()?.at_one_moment();
        let config = Config::load(&project)?;
        let open = |store: Store| {
            let loaded = Loaded::read(&store, &project, &config);
            let loaded = loaded.inspect_err(|error| text::warn(format_args!("all tests must run: {error}"))).ok()?;
            loaded.warnings.iter().for_each(text::warn);
            let is_recorded = !loaded.index.context.task.is_empty();
            Some(is_recorded.then(|| keep(loaded.for_checkout(&project), &project, &config)))
        };
        let opened: Vec<_> = Store::all(&project).into_par_iter().map(open).collect();
        let is_damaged = opened.iter().any(Option::is_none);
        Ok(Self { tasks: opened.into_iter().flatten().flatten().collect(), project, config, is_damaged })
    }
}

impl Workspace {
    fn open() -> Result<Self> {
        Self::open_with(|loaded, _, _| loaded)
    }

    /// For the commands that have nothing to say without an index.
    fn open_recorded() -> Result<Self> {
        let workspace = Self::open()?;
        let root = workspace.project.root.display();
        anyhow::ensure!(
            !workspace.tasks.is_empty(),
            "nothing is recorded in {root}; start with `br-select run -- mvn test`"
        );
        Ok(workspace)
    }
}

fn current_project() -> Result<Project> {
    Ok(Project::around(&std::env::current_dir()?.canonicalize()?))
}

/// Runs by hand leave journals, and they are folded here because each such run starts with this command.
pub fn agent_path(out: &mut dyn Write) -> Result<ExitCode> {
    writeln!(out, "{}", payload::agent(&payload::cache_folder()?)?.display())?;
    let project = current_project()?.at_one_moment();
    _ = Config::load(&project).map(|config| br_selector::task::compact(&project, &config));
    Ok(ExitCode::SUCCESS)
}
