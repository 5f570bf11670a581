//! `br-select report`: one account of a build's shards, and a check that together they left nothing out.

use crate::{summary, text};
use anyhow::{Context, Result, ensure};
use br_selector::task::{Report, RunResult};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const MAX_MEBIBYTES: u64 = 1024;

#[derive(clap::Args)]
pub struct Arguments {
    /// What `run --json` wrote in each shard
    #[arg(required = true, value_name = "FILE")]
    results: Vec<PathBuf>,
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let read = |path: &PathBuf| read(path).with_context(|| format!("cannot read {}", path.display()));
    let results: Vec<RunResult> = arguments.results.iter().map(read).collect::<Result<_>>()?;
    let gaps = gaps(&results);
    gaps.iter().for_each(text::warn);
    let (is_whole, shadow) = (gaps.is_empty(), results.iter().any(|result| result.shadow));
    let tasks =
        results.into_iter().flat_map(|result| result.tasks).chain([Report { warnings: gaps, ..Report::default() }]);
    let all = RunResult { version: RunResult::VERSION, exit_status: None, shadow, shard: None, tasks: tasks.collect() };
    out.write_all(summary::markdown(&all).as_bytes())?;
    Ok(u8::from(!is_whole).into())
}

fn read(path: &Path) -> Result<RunResult> {
    let bytes = br_index::files::read_at_most(path, MAX_MEBIBYTES)?;
    let result: RunResult = serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes))
        .context("it is not a result of `run --json`")?;
    ensure!(
        result.version <= RunResult::VERSION,
        "it has version {}, which is newer than this release",
        result.version
    );
    Ok(result)
}

/// The ways in which tests may have been left to no shard.
fn gaps(results: &[RunResult]) -> Vec<String> {
    let shards: BTreeSet<_> =
        results.iter().filter_map(|result| result.shard).map(|it| (it.number, it.count)).collect();
    let counts: BTreeSet<u32> = shards.iter().map(|(_, count)| *count).collect();
    let due = counts.into_iter().flat_map(|count| (1..=count.min(1000)).map(move |number| (number, count)));
    let missing = due
        .filter(|shard| !shards.contains(shard))
        .map(|(number, count)| format!("shard {number}/{count} has no result"));

    let mut splits: BTreeMap<&String, BTreeSet<Option<&String>>> = BTreeMap::new();
    for report in results.iter().flat_map(|result| &result.tasks) {
        splits.entry(&report.task).or_default().insert(report.split.as_ref());
    }
    // A shard that could not divide a task ran all of it.
    let disputed = splits.into_iter().filter(|(_, splits)| splits.len() > 1 && !splits.contains(&None));
    let disputed = disputed.map(|(task, _)| {
        format!("the shards divided {task} in different ways, so some tests may not have run; give all the same commit, options and store")
    });
    missing.chain(disputed).collect()
}
