//! Replays a repository's history, and seeded faults, against the full suite.
//!
//! Every build is the user's own command in a scratch copy, under `br-select run` or without it. What ran and what
//! failed is read from the build's JUnit XML, so that no verdict rests on the recorder that it judges.

mod account;
mod builder;
mod files;
mod folder;
mod git;
mod history;
mod junit;
mod mutants;
mod patch;
mod process;
mod progress;
pub mod report;
pub mod results;
mod scratch;
mod tool;
mod trial;
mod verify;

pub use mutants::Sampler;
pub use process::{interrupt, run_while, stop_strays};
pub use tool::Tool;
pub use trial::Trial;

use anyhow::{Result, bail, ensure};
use br_selector::task::Shard;
use builder::Builder;
use folder::Folder;
use git::{Git, Revision};
use progress::Progress;
use results::{Results, Subject};
use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

pub struct Settings {
    /// `A..B`, or the one revision to mutate.
    pub range: String,
    pub build: Vec<OsString>,
    pub tool: Tool,
    /// How many of the range's commits to verify, if not all.
    pub verify: Option<usize>,
    /// How many times the full suite runs again to tell a miss from a flaky test.
    pub reruns: u32,
    pub incremental: bool,
    pub mutants: usize,
    pub seed: u64,
    /// Globs for the class-path files to mutate. Empty for all.
    pub mutate: Vec<String>,
    pub shard: Shard,
    /// For each build.
    pub timeout: Option<Duration>,
    /// The user's choice of a folder to work in.
    pub folder: Option<PathBuf>,
    /// Where that folder goes otherwise.
    pub cache: PathBuf,
    pub restart: bool,
}

/// A shard's stretch of `0..total`.
fn stretch(Shard { number, count }: Shard, total: usize) -> Range<usize> {
    let bound = |number: u32| total * number as usize / count as usize;
    bound(number - 1)..bound(number)
}

/// What the steps of a replay share.
struct Replay<'r> {
    settings: &'r Settings,
    folder: &'r Folder,
    builder: Builder<'r>,
    progress: Progress<'r>,
    results: Results,
}

/// Replays the checkout around the current folder, or resumes doing so. `say` gets each line of progress.
pub fn replay(settings: &Settings, say: &dyn Fn(&str)) -> Result<Results> {
    let start = std::env::current_dir()?.canonicalize()?;
    let checkout = Git::around(&start)?;
    let line = checkout.line_of(&settings.range)?;
    ensure!(line.len() > 1 || settings.mutants > 0, "there is nothing to replay; give a range A..B, or --mutants N");
    let only = mutants::filter(&settings.mutate)?;
    let subject = subject_of(settings, &line);
    let folder = Folder::open(settings, &checkout.0, &start, &subject)?;
    say(&format!("the scratch copy and the build logs are in {}", folder.path().display()));

    let results = folder.load()?.unwrap_or_else(|| Results::new(subject));
    if !results.commits.is_empty() || !results.mutants.is_empty() {
        say("continuing from the results that are saved there; --restart discards them");
    }
    let builder = Builder::new(&folder, &checkout.0, &start, &settings.build, settings.tool)?;
    let mut replay = Replay { settings, folder: &folder, builder, progress: Progress::new(say), results };
    replay.history(&line)?;
    if let Some(cause) = replay.results.why_nothing_built() {
        // The machine is more likely at fault than all the commits, so the next attempt must not resume this one.
        folder.forget()?;
        bail!("no commit builds; the last one: {cause}");
    }
    replay.mutants(&line[line.len() - 1], &only)?;
    folder.tidy()?;
    Ok(replay.results)
}

fn subject_of(settings: &Settings, line: &[Revision]) -> Subject {
    Subject {
        from: line[0].id.clone(),
        to: line[line.len() - 1].id.clone(),
        build: settings.build.iter().map(|word| word.to_string_lossy().into()).collect(),
        commits: line.len() - 1,
        mutants: settings.mutants,
        seed: settings.seed,
        mutate: settings.mutate.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::{Shard, stretch};

    #[test]
    fn shards_cover_everything_once() {
        for (total, count) in [(0, 1), (1, 3), (200, 7), (5, 5)] {
            let covered = (1..=count).flat_map(|number| stretch(Shard { number, count }, total));
            assert_eq!(Vec::from_iter(covered), Vec::from_iter(0..total));
        }
    }
}
