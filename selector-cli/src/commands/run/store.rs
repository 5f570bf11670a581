//! A run's dealings with the store. Whatever goes wrong with it costs one warning and a fuller run.

use super::Options;
use crate::text::{age, count, plain};
use anyhow::Result;
use br_index::{Project, Store};
use br_selector::config::Config;
use br_selector::task::{Report, Request, Split};
use br_sharing::{Checkout, Pulled, Push, Remote};
use std::path::PathBuf;
use std::time::Duration;

const TROUBLE: &str = "the store failed, so ";
/// A baseline that is older belongs to no running build.
const BASELINE_LIFE: Duration = Duration::from_secs(24 * 60 * 60);

pub fn before(project: &Project, options: &Options, request: &mut Request) {
    let takes_all = options.window.takes_all() || request.shadow;
    request.split =
        options.shard.filter(|shard| shard.count > 1).map(|shard| Split { shard, baseline: None, takes_all });
    if options.sharing.store.is_none() {
        return;
    }
    // Until this job has seen what the others see, it cannot know which tests are theirs.
    let mut split = request.split.take();
    let mut exchange = || {
        let (remote, checkout) = (options.sharing.remote()?, options.sharing.checkout(project));
        let divided = split.take().map(|split| {
            let baseline = Some(write_baseline(project, options, &remote, &checkout)?);
            request.split = Some(Split { baseline, ..split });
            anyhow::Ok(())
        });
        let pulled = remote.pull(project, &Config::load(project)?, &checkout);
        pulled
            .iter()
            .filter(|pulled| pulled.fetched > 0)
            .for_each(|pulled| eprintln!("br-select: {}", describe_pull(pulled)));
        divided.transpose()?;
        pulled?.trouble.map_or(Ok(()), Err)
    };
    if let Err(error) = exchange() {
        let is_undivided = options.shard.is_some_and(|shard| shard.count > 1) && request.split.is_none();
        let effect =
            if is_undivided { "this shard ran the other shards' tests too" } else { "more tests may have run" };
        request.warnings.push(format!("{TROUBLE}{effect}: {error:#}"));
    }
}

fn write_baseline(project: &Project, options: &Options, remote: &Remote, checkout: &Checkout) -> Result<PathBuf> {
    let all = Store::create(project, "baselines")?;
    for old in all.read_dir()?.flatten() {
        if old.metadata()?.modified()?.elapsed().is_ok_and(|age| age > BASELINE_LIFE) {
            _ = std::fs::remove_dir_all(old.path());
        }
    }
    let folder = tempfile::tempdir_in(all)?;
    match remote.write_baseline(checkout, options.sharing.as_of.map(br_index::millis), folder.path())? {
        Some(push) => eprintln!("br-select: shards are balanced by the times of {}", origin(&push)),
        None => eprintln!(
            "br-select: shards are balanced by number of tests, since no push is older than the commit or --as-of"
        ),
    }
    Ok(folder.keep())
}

pub fn after(project: &Project, options: &Options, tasks: &mut [Report]) {
    if options.push != Some(true) || tasks.iter().all(|report| report.task.is_empty()) {
        return;
    }
    let checkout = options.sharing.checkout(project);
    let pushed = options.sharing.remote().and_then(|remote| remote.push(project, &Config::load(project)?, &checkout));
    match pushed {
        Ok((_, bytes)) => eprintln!("br-select: {}", describe_push(&checkout, bytes)),
        Err(error) => {
            let warnings = tasks.iter_mut().flat_map(|report| &mut report.warnings);
            let earlier: Vec<_> = warnings.filter(|warning| warning.starts_with(TROUBLE)).collect();
            if earlier.is_empty() {
                return tasks[0].warnings.push(format!("nothing was pushed: {error:#}"));
            }
            earlier.into_iter().for_each(|warning| warning.insert_str(TROUBLE.len(), "nothing was pushed and "));
        }
    }
}

fn origin(push: &Push) -> String {
    let commit =
        if push.commit.is_empty() { "a folder without git".into() } else { format!("commit {}", plain(&push.commit)) };
    format!("{commit}, pushed {}", age(push.at))
}

pub fn describe_pull(pulled: &Pulled) -> String {
    match (&pulled.nearest, pulled.fetched) {
        (None, _) => "the store has no recent push of this branch or the main one".into(),
        (Some(_), 0) => "pulled nothing new".into(),
        (Some(push), fetched) => {
            format!("pulled {}; the nearest is of {}", count(fetched as u64, "snapshot"), origin(push))
        }
    }
}

pub fn describe_push(checkout: &Checkout, bytes: usize) -> String {
    format!("pushed {} kB to branch {}", bytes.div_ceil(1000), plain(&checkout.branch))
}
