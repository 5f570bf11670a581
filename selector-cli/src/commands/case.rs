//! `br-select case`.

mod by_hand;
mod record;
mod show;

use super::current_project;
use super::run::Sharing;
use crate::text::{count, plain};
use anyhow::{Context, Result, ensure};
use br_cases::{Case, Dated, Library};
use br_index::trace::LIBRARY_VARIABLE;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    library: LibraryOption,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Args)]
pub struct LibraryOption {
    /// The case library's folder [default: .br-select/cases]
    #[arg(long, global = true, env = LIBRARY_VARIABLE, value_name = "FOLDER")]
    library: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start a proxy that records one tester's requests, and print its URL
    Start(record::Through),
    /// End a recording that `start` began, and keep it
    Stop {
        /// Can be left out if only one case is being recorded
        id: Option<String>,
        /// Leave the case as it was
        #[arg(long)]
        discard: bool,
    },
    /// Record the requests of a command
    Run(record::Script),
    /// Record a case again from its stored requests, or from a HAR file
    Replay(record::Replay),
    /// List the cases, and mark those whose code has changed
    List {
        #[arg(long)]
        json: bool,
    },
    /// Print the calls of a case's requests, across services
    Show {
        id: String,
        /// Only the request with this id or trace id
        #[arg(long, value_name = "ID")]
        request: Option<String>,
        #[arg(long)]
        json: bool,
    },
    /// Remove a case
    Remove { id: String },
    /// Add this library's cases to the store
    Push(Sharing),
    /// Add the store's cases to this library
    Pull(Sharing),
    /// Be the proxy that `start` leaves running
    #[command(hide = true)]
    Proxy(record::Through),
}

impl LibraryOption {
    /// With the requests collected that were tagged by other means than these commands.
    pub fn open(&self) -> Result<Library> {
        let library = Library::open(self.library.clone(), &current_project()?)?;
        library.collect("").err().inspect(|error| crate::text::warn(format_args!("{error:#}")));
        Ok(library)
    }
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let library = arguments.library.open()?;
    let remote = |sharing: Sharing| sharing.resolve(&current_project()?)?.remote();
    match arguments.action {
        Action::Start(through) => by_hand::start(&library, &through, out)?,
        Action::Proxy(through) => by_hand::proxy(&library, &through, out)?,
        Action::Stop { id, discard } => by_hand::stop(&library, id, discard)?,
        Action::Run(script) => return record::script(&library, script),
        Action::Replay(replay) => return record::replay(&library, replay),
        Action::List { json } => show::list(&library, json, out)?,
        Action::Show { id, request, json } => show::case(&library, &existing(&library, &id)?, request, json, out)?,
        Action::Remove { id } => library.remove(&existing(&library, &id)?.id)?,
        Action::Push(sharing) => {
            let remote = remote(sharing)?;
            let pushed = library.push(&remote).with_context(|| format!("cannot push to {}", remote.name))?;
            eprintln!("br-select: pushed {}", count(pushed as u64, "case"));
        }
        Action::Pull(sharing) => {
            let remote = remote(sharing)?;
            library.pull(&remote).with_context(|| format!("cannot pull from {}", remote.name))?;
            eprintln!("br-select: the library has {}", count(library.cases()?.len() as u64, "case"));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn existing(library: &Library, id: &str) -> Result<Case> {
    let case = library.case(id)?;
    ensure!(case.exists(), "there is no case {id} in {}", library.folder.display());
    Ok(case)
}

/// Keeps a recording, and says so.
fn keep(
    library: &Library,
    tagger: &br_cases::Tagger,
    traffic: Vec<br_cases::Exchange>,
    title: Option<&str>,
) -> Result<()> {
    let case = tagger.keep(library, traffic)?;
    if let Some(title) = title {
        let description = br_cases::Description { title: title.into(), ..case.description.value.clone() };
        library.update(&case.id, |case| case.description = Dated::now(description))?;
    }
    let services: Vec<&str> = case.recordings.keys().map(String::as_str).collect();
    eprintln!("br-select: recorded {} in {}", plain(&case.id), plain(&services.join(", ")));
    Ok(())
}
