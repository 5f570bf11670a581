//! What the benchmarks share.

pub mod mutants;

use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use wait4::Wait4;

pub const JACOCO: &str = "org.jacoco:org.jacoco.agent:0.8.16:jar:runtime";
const COPY_GOAL: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy";

/// What one command took.
pub struct Cost {
    pub seconds: f64,
    /// The most memory that it held.
    pub megabytes: f64,
    pub output: String,
}

/// Fails if the command does, or if br-select warns.
pub fn measure(command: &mut Command) -> Result<Cost> {
    let logs = tempfile::tempdir()?;
    let [stdout, stderr] = ["stdout", "stderr"].map(|name| logs.path().join(name));
    command.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
    let started = Instant::now();
    let child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let (ended, seconds) = (child.wait4()?, started.elapsed().as_secs_f64());
    let [output, remarks] =
        [fs::read(stdout)?, fs::read(stderr)?].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let has_warned = [&output, &remarks].iter().any(|text| text.contains("br-select: warning"));
    ensure!(ended.status.success() && !has_warned, "{command:?} failed\n{output}{remarks}");
    Ok(Cost { seconds, megabytes: ended.rusage.maxrss as f64 / 1e6, output })
}

/// Returns what the command printed.
pub fn run(command: &mut Command) -> Result<String> {
    Ok(measure(command)?.output)
}

pub fn br_select(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(br_tests::binary());
    command.args(arguments).current_dir(folder);
    command
}

pub fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"];
    run(Command::new("git").args(author).args(arguments).current_dir(folder))
}

/// The JVM option that attaches the agent by hand.
pub fn agent_option(folder: &Path) -> Result<String> {
    Ok(format!("-agentpath:{}", run(&mut br_select(folder, &["agent-path"]))?.trim_end()))
}

/// Has Maven put a jar in a folder of its own below `folder`.
pub fn fetch(artifact: &str, folder: &Path) -> Result<PathBuf> {
    let folder = folder.join(artifact.split(':').nth(1).unwrap_or(artifact));
    if !folder.exists() {
        let mut maven = Command::new("mvn");
        maven.args(["--batch-mode", COPY_GOAL, &format!("-Dartifact={artifact}")]).current_dir(std::env::temp_dir());
        run(maven.arg(format!("-DoutputDirectory={}", folder.display())))?;
    }
    br_tests::files_under(&folder).pop().context("Maven fetched nothing")
}

/// `cp` keeps links, modes and times, which builds and tests can depend on.
pub fn copy(original: &Path, copy: &Path) -> Result<()> {
    run(Command::new("cp").arg("-a").arg(original.canonicalize()?).arg(copy)).map(drop)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted = Vec::from_iter(values);
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

/// Each contender's figures. Each round starts with another, so that none always follows the same one.
pub fn in_turns(
    contenders: usize,
    rounds: usize,
    mut figure: impl FnMut(usize) -> Result<f64>,
) -> Result<Vec<Vec<f64>>> {
    let mut figures = vec![vec![]; contenders];
    for turn in (0..rounds).flat_map(|round| round..round + contenders).map(|turn| turn % contenders) {
        figures[turn].push(figure(turn)?);
    }
    Ok(figures)
}

/// Prints seconds as a table, against those of the first contender.
pub fn print_ratios(heading: &str, names: &[&str], seconds: &[Vec<f64>]) {
    println!("| {heading} | Median | Range | Ratio |\n|---|---|---|---|");
    let base = median(seconds[0].clone());
    for (name, times) in names.iter().zip(seconds) {
        let [least, most] = [f64::min, f64::max].map(|pick| times.iter().copied().fold(times[0], pick));
        let middle = median(times.clone());
        println!("| {name} | {middle:.2} s | {least:.2} to {most:.2} s | {:.2} |", middle / base);
    }
}
