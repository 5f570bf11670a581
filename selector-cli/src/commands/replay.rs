//! `br-select replay`.

use crate::build_tool::{BuildCommand, Tool};
use crate::{payload, text};
use anyhow::{Context, Result, ensure};
use br_replay::results::Results;
use br_replay::{Settings, report};
use br_selector::task::Shard;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

const MAX_MUTANTS: i64 = 100_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// The commits to replay, as A..B. With --mutants, one revision will do [default: HEAD]
    #[arg(required_unless_present_any = ["mutants", "merge"])]
    range: Option<String>,
    /// Verify only this many commits, spread evenly over the range
    #[arg(long, value_name = "N", conflicts_with = "no_verify")]
    verify: Option<usize>,
    /// Only count; never run the full suite for a commit
    #[arg(long)]
    no_verify: bool,
    /// How many times to run the full suite again, to tell a miss from a flaky test
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=100))]
    reruns: u32,
    /// Keep build output from one commit to the next, unless it deletes a file or changes a build file
    #[arg(long)]
    incremental: bool,
    /// Judge this many seeded faults in the last commit
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_MUTANTS))]
    mutants: Option<u32>,
    /// Picks the faults
    #[arg(long, default_value_t = 0, requires = "mutants")]
    seed: u64,
    /// Mutate only the class-path files that match, such as 'org/example/io/**'. May be repeated
    #[arg(long, value_name = "GLOB", requires = "mutants")]
    mutate: Vec<String>,
    /// Do only the Kth of N parts of the work
    #[arg(long, value_name = "K/N", default_value = "1/1")]
    shard: Shard,
    /// How long one build may take, such as 10m
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    /// Work in this folder, and keep the scratch copy and its index there
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Start again, though the same replay has saved results
    #[arg(long)]
    restart: bool,
    /// Build nothing, and report on these JSON results, such as those of all shards
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["range", "mutants", "build"])]
    merge: Vec<PathBuf>,
    /// Also write the results to this file as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also write the report to this file as one HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The build, such as `mvn test`
    #[arg(last = true, required_unless_present = "merge", value_name = "BUILD")]
    build: Vec<OsString>,
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    // Better now than after hours of builds.
    for path in arguments.json.iter().chain(&arguments.html) {
        let has_folder = std::path::absolute(path)?.parent().is_some_and(Path::is_dir);
        ensure!(
            has_folder && !path.is_dir(),
            "cannot write {}: it is not a file in an existing folder",
            path.display()
        );
    }
    let results = match arguments.merge.split_first() {
        Some((first, others)) => others.iter().try_fold(Results::read(first)?, |all, path| {
            all.merge(Results::read(path)?).with_context(|| format!("cannot add {}", path.display()))
        })?,
        None => {
            ctrlc::set_handler(br_replay::interrupt)?;
            br_replay::replay(&arguments.settings()?, &|line| eprintln!("br-select: {}", text::plain(line)))?
        }
    };
    let write = |path: &PathBuf, text: String| {
        std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
    };
    arguments.json.iter().try_for_each(|path| write(path, serde_json::to_string_pretty(&results)? + "\n"))?;
    arguments.html.iter().try_for_each(|path| write(path, report::page(&results)?))?;
    write!(out, "{}", text::plain(&report::terminal(&results)))?;
    Ok(u8::from(results.has_misses()).into())
}

impl Arguments {
    fn settings(&self) -> Result<Settings> {
        Ok(Settings {
            range: self.range.clone().unwrap_or_else(|| "HEAD".into()),
            build: self.build.clone(),
            tool: match BuildCommand::recognise(&self.build)?.tool {
                Tool::Maven => br_replay::Tool::Maven,
                Tool::Gradle => br_replay::Tool::Gradle,
            },
            verify: self.no_verify.then_some(0).or(self.verify),
            reruns: self.reruns,
            incremental: self.incremental,
            mutants: self.mutants.unwrap_or(0) as usize,
            seed: self.seed,
            mutate: self.mutate.clone(),
            shard: self.shard,
            timeout: self.timeout,
            folder: self.folder.clone(),
            cache: payload::cache_folder()?,
            restart: self.restart,
        })
    }
}
