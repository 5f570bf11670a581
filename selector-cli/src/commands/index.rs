//! `br-select index`.

mod dump;

use super::current_project;
use super::run::{Sharing, describe_pull, describe_push};
use crate::text::count;
use anyhow::{Context, Result, ensure};
use br_selector::config::Config;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add the records of other checkouts to this one's
    Merge {
        /// A checkout, or a copy of its .br-select folder
        #[arg(required = true, value_name = "FOLDER")]
        folders: Vec<PathBuf>,
    },
    /// Add this checkout's records to the store
    Push(Sharing),
    /// Add the store's records that suit this checkout to its own
    Pull(Sharing),
    /// Drop old records from this checkout, or old pushes from the store
    Prune {
        /// [default: max-age]
        #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
        older_than: Option<Duration>,
        /// Prune the store, and leave this checkout alone
        #[arg(long)]
        remote: bool,
        /// How many builds of each branch the store keeps
        #[arg(long, value_name = "N", default_value_t = 20, requires = "remote")]
        keep: usize,
        #[command(flatten)]
        sharing: Sharing,
    },
    /// Print every record, as one JSON object a line
    Dump {
        /// Only this task, as `status` names it
        #[arg(long)]
        task: Option<String>,
    },
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let project = current_project()?;
    let config = Config::load(&project)?;
    let said = match arguments.action {
        Action::Merge { folders } => {
            format!("merged the records of {}", count(br_sharing::merge(&project, &folders)? as u64, "task"))
        }
        Action::Push(sharing) => {
            let sharing = sharing.resolve(&project)?;
            let (remote, checkout) = (sharing.remote()?, sharing.checkout(&project));
            let pushed = remote.push(&project, &config, &checkout);
            describe_push(&checkout, pushed.with_context(|| format!("cannot push to {}", remote.name))?.1)
        }
        Action::Pull(sharing) => {
            let sharing = sharing.resolve(&project)?;
            let remote = sharing.remote()?;
            let pulled = remote.pull(&project, &config, &sharing.checkout(&project));
            let mut pulled = pulled.with_context(|| format!("cannot pull from {}", remote.name))?;
            if let Some(trouble) = pulled.trouble.take() {
                return Err(trouble.context(format!("{}, but not all", describe_pull(&pulled))));
            }
            describe_pull(&pulled)
        }
        Action::Prune { older_than, remote: false, sharing, .. } => {
            ensure!(sharing.store.is_none(), "add --remote to prune the store");
            let dropped = br_sharing::prune_index(&project, older_than.unwrap_or(config.max_age))?;
            format!("dropped {}", count(dropped as u64, "record"))
        }
        Action::Prune { older_than, keep, sharing, .. } => {
            let remote = sharing.resolve(&project)?.remote()?;
            let dropped = remote.prune(older_than.unwrap_or(config.max_age), keep);
            let dropped = dropped.with_context(|| format!("cannot prune {}", remote.name))?;
            format!("dropped {} from the store", count(dropped as u64, "snapshot"))
        }
        Action::Dump { task } => return dump::run(&project, &config, task, out),
    };
    eprintln!("br-select: {said}");
    Ok(ExitCode::SUCCESS)
}
