//! `br-select run`. Whatever goes wrong on our side, the build runs, and its exit status is ours.

mod options;
mod session;
mod store;

pub use options::{Options, Sharing, Window};
pub use session::Session;
pub use store::{describe_pull, describe_push};

use crate::build_tool::BuildCommand;
use crate::process;
use crate::run_folder::{RunFolder, TaskOutcome};
use anyhow::Result;
use br_selector::task::Report;
use std::ffi::OsString;
use std::process::ExitCode;

/// How many tests of each task to audit, and the seed that picks them.
type Audit = Option<(usize, u64)>;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Take no option from a variable or from br-select.toml
    #[arg(long)]
    isolated: bool,
    /// The build, such as `mvn test`
    #[arg(required = true, trailing_var_arg = true, value_name = "BUILD")]
    build: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let options = Options { is_isolated: arguments.isolated, ..arguments.options };
    Ok(wrap(&arguments.build, options, None)?.0.into())
}

pub(super) fn build(words: &[OsString], window: &Window, audit: Audit) -> Result<(u8, Vec<TaskOutcome>)> {
    wrap(words, Options { window: window.clone(), ..Options::default() }, audit)
}

/// Runs the build, prints its summary, and returns its exit status.
fn wrap(words: &[OsString], given: Options, audit: Audit) -> Result<(u8, Vec<TaskOutcome>)> {
    if Options::is_off() {
        return Ok((process::run(words)?, vec![]));
    }
    let (session, folder, with_shim) = match prepare(words, given.clone(), audit) {
        Ok(prepared) => prepared,
        Err(error) => {
            let status = process::run(words)?;
            let warnings = vec![format!("all tests ran and none was recorded: {error:#}")];
            let options = super::current_project().and_then(|project| given.clone().resolve(&project));
            session::report(&options.unwrap_or(given), vec![Report { warnings, ..Report::default() }], Some(status));
            return Ok((status, vec![]));
        }
    };
    let status = process::run(&with_shim)?;
    let outcomes = folder.outcomes();
    session.conclude(outcomes.iter().map(|outcome| outcome.report.clone()).collect(), Some(status));
    Ok((status, outcomes))
}

fn prepare(words: &[OsString], given: Options, audit: Audit) -> Result<(Session, RunFolder, Vec<OsString>)> {
    let command = BuildCommand::recognise(words)?;
    let session = Session::new(command.project()?, given)?;
    let folder = RunFolder::create(session.project.root.clone(), session.begin(), audit)?;
    let with_shim = command.with_shim(&folder)?;
    Ok((session, folder, with_shim))
}
