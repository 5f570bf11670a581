//! Runs the user's build as if br-select were not there: same terminal, same signals, same exit status.

use anyhow::{Context, Result};
use std::ffi::OsString;
use std::process::{Command, ExitStatus};

pub fn run(words: &[OsString]) -> Result<u8> {
    let (program, arguments) = words.split_first().context("no build command was given")?;
    let mut build =
        Command::new(program).args(arguments).spawn().with_context(|| format!("cannot run {}", program.display()))?;
    let id = build.id();
    _ = ctrlc::set_handler(move || stop(id));
    Ok(exit_code(build.wait()?))
}

#[cfg(unix)]
fn stop(process: u32) {
    use rustix::process::{Pid, Signal, kill_process};
    _ = Pid::from_raw(process as i32).map(|pid| kill_process(pid, Signal::TERM));
}

/// The console has told the build already.
#[cfg(not(unix))]
fn stop(_: u32) {}

fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().map_or(1, |code| u8::try_from(code).unwrap_or(1))
}
