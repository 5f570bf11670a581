//! Runs the user's build as if br-select were not there: same terminal, same signals, same exit status.

use anyhow::{Context, Result};
use std::ffi::OsString;
use std::process::{Command, ExitStatus, Output};

pub fn run(words: &[OsString]) -> Result<u8> {
    let mut build = start(words, Command::spawn)?;
    let id = build.id();
    _ = ctrlc::set_handler(move || stop(id));
    Ok(exit_code(build.wait()?))
}

/// Runs a build out of sight.
pub fn output(words: &[OsString]) -> Result<Output> {
    start(words, Command::output)
}

/// As in a shell, the words may start with settings of variables.
fn start<T>(words: &[OsString], how: fn(&mut Command) -> std::io::Result<T>) -> Result<T> {
    let settings: Vec<_> = words.iter().map_while(setting).collect();
    let (program, arguments) = words[settings.len()..].split_first().context("no build command was given")?;
    how(Command::new(program).args(arguments).envs(settings))
        .with_context(|| format!("cannot run {}", program.display()))
}

/// Reads `NAME=value`.
pub fn setting(word: &OsString) -> Option<(&str, &str)> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.to_str()?.split_once('=').filter(|(name, _)| is_name(name))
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
