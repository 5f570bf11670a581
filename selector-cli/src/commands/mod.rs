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
use run::Window;
use std::io::Write;
use std::process::ExitCode;

/// The project around the current folder, with its configuration and indexes.
struct Workspace {
    project: Project,
    config: Config,
    tasks: Vec<Loaded>,
    /// Whether some index could not be read.
    is_damaged: bool,
}

impl Workspace {
    fn open() -> Result<Self> {
        let project = current_project()?;
        let mut workspace = Self { config: Config::load(&project)?, project, tasks: vec![], is_damaged: false };
        for store in Store::all(&workspace.project) {
            match Loaded::read(&store, &workspace.project, &workspace.config) {
                Ok(loaded) => {
                    loaded.warnings.iter().for_each(text::warn);
                    workspace.tasks.extend(
                        (!loaded.index.context.task.is_empty()).then(|| loaded.for_checkout(&workspace.project)),
                    );
                }
                Err(error) => {
                    text::warn(format_args!("all tests must run: {error}"));
                    workspace.is_damaged = true;
                }
            }
        }
        Ok(workspace)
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
    let project = current_project()?;
    _ = Config::load(&project).map(|config| br_selector::task::compact(&project, &config));
    Ok(ExitCode::SUCCESS)
}
