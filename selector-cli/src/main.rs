//! The `br-select` command: arguments and output. Results go to standard output, and all else to standard error.

mod build_tool;
mod commands;
mod payload;
mod process;
mod run_folder;
mod summary;
mod text;

use clap::{CommandFactory, Parser, Subcommand};
use commands::{
    audit, case, coverage, doctor, explain, impact, index, init, manual, replay, report, run, select, status, task, who,
};
use std::process::ExitCode;

/// Reading an index and folding a journal make millions of small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs only the Java and Kotlin tests that a change affects.
#[derive(Parser)]
#[command(name = "br-select", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a build with only the affected tests, and record them
    Run(run::Arguments),
    /// Print the tests that would run. Changes nothing
    Select(select::Arguments),
    /// Say why a test would run or be skipped, and what it depends on
    Explain(explain::Arguments),
    /// List the tests that ran a line
    Who(who::Arguments),
    /// Describe the index
    Status,
    /// Run some tests alone, and list what they depend on there that their records lack
    Audit(audit::Arguments),
    /// Report the line and branch coverage of the project, or of a change
    Coverage(coverage::Arguments),
    /// List the endpoints and the service test cases that a change affects
    Impact(impact::Arguments),
    /// Record, list and share the test cases of running services
    Case(case::Arguments),
    /// Serve pages on which testers record cases, and analyse a branch
    Serve(commands::serve::Arguments),
    /// Measure selection on a repository's history, or on seeded faults
    Replay(replay::Arguments),
    /// Sum up the results of a build's shards as Markdown, and check that none is missing
    Report(report::Arguments),
    /// Merge, share, prune or print the index
    Index(index::Arguments),
    /// Make plain `mvn test` or `gradle test` select tests
    Init(init::Arguments),
    /// Check that br-select can work with this build
    Doctor(doctor::Arguments),
    /// Write the man pages and the shells' completions to a folder
    Manual(manual::Arguments),
    /// Print the agent's path, for -agentpath
    AgentPath,
    /// Serve one test task of a build. The build tool's shim starts this
    #[command(hide = true)]
    Task(task::Arguments),
}

/// The exit status when br-select itself cannot do what was asked. It is also clap's, for bad arguments.
const FAILURE: u8 = 2;

fn main() -> ExitCode {
    let out = &mut std::io::BufWriter::new(std::io::stdout().lock());
    let result = match Arguments::parse().command {
        Command::Run(arguments) => run::run(arguments),
        Command::Select(arguments) => select::run(arguments, out),
        Command::Explain(arguments) => explain::run(arguments, out),
        Command::Who(arguments) => who::run(arguments, out),
        Command::Status => status::run(out),
        Command::Audit(arguments) => audit::run(arguments, out),
        Command::Coverage(arguments) => coverage::run(arguments, out),
        Command::Impact(arguments) => impact::run(arguments, out),
        Command::Case(arguments) => case::run(arguments, out),
        Command::Serve(arguments) => commands::serve::run(arguments, out),
        Command::Replay(arguments) => replay::run(arguments, out),
        Command::Report(arguments) => report::run(arguments, out),
        Command::Index(arguments) => index::run(arguments, out),
        Command::Init(arguments) => init::run(arguments, out),
        Command::Doctor(arguments) => doctor::run(arguments, out),
        Command::Manual(arguments) => manual::run(arguments, Arguments::command()),
        Command::AgentPath => commands::agent_path(out),
        Command::Task(arguments) => task::run(arguments, out),
    };
    match result.and_then(|code| Ok(std::io::Write::flush(out).map(|()| code)?)) {
        Ok(code) => code,
        Err(error)
            if error.downcast_ref().is_some_and(|io: &std::io::Error| io.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("br-select: error: {}", text::plain(&format!("{error:#}")));
            ExitCode::from(FAILURE)
        }
    }
}
