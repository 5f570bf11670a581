//! The folder that a replay works in. Its results and its indexes are saved so that a kill at any moment loses only
//! the step in hand.

use crate::results::{Results, Subject};
use crate::trial::Order;
use crate::{Settings, files, process};
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::path::{Path, PathBuf};

/// Says which replay the folder belongs to.
const IDENTITY: &str = "replay.json";
const LOCK: &str = "lock";
const RESULTS: &str = "results.json";
const INDEXES: &str = "indexes";
const COPY: &str = "copy";
const LOGS: &str = "logs";

pub struct Folder {
    path: PathBuf,
    /// Whether the user chose it, and so may want to look at the scratch copy afterwards.
    is_chosen: bool,
    _lock: File,
}

impl Folder {
    pub fn open(settings: &Settings, checkout: &Path, start: &Path, subject: &Subject) -> Result<Self> {
        let identity = serde_json::to_vec_pretty(&serde_json::json!({
            "br-select": env!("CARGO_PKG_VERSION"),
            "start": start.to_string_lossy(),
            "subject": subject,
            "verify": settings.verify,
            "incremental": settings.incremental,
            "shard": [settings.shard.number, settings.shard.count],
        }))?;
        let own = || settings.cache.join(format!("replays/{:016x}", br_classfile::digest(&identity)));
        let path = create_outside(&settings.folder.clone().unwrap_or_else(own), checkout)?;
        let shown = path.display();
        let known = std::fs::read(path.join(IDENTITY)).ok();
        let is_unused = path.read_dir()?.flatten().all(|entry| entry.file_name() == LOCK);
        ensure!(known.is_some() || is_unused, "{shown} is not empty, and holds no replay");

        let lock = File::create(path.join(LOCK))?;
        lock.try_lock().with_context(|| format!("another replay is running in {shown}"))?;
        ensure!(
            settings.restart || known.is_none_or(|known| known == identity),
            "{shown} holds a replay of other commits or with other options; --restart discards it"
        );
        process::stop_strays(&path);
        Order::withdraw(&path)?;
        let folder = Self { path, is_chosen: settings.folder.is_some(), _lock: lock };
        if settings.restart {
            folder.forget()?;
            files::remove(&folder.path.join(LOGS))?;
        }
        files::replace(&folder.path.join(IDENTITY), &identity)?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The copy has the checkout's own name, from which Gradle takes the project's.
    pub fn copy_of(&self, checkout: &Path) -> PathBuf {
        self.path.join(COPY).join(checkout.file_name().unwrap_or("project".as_ref()))
    }

    pub fn log(&self, name: &str) -> PathBuf {
        self.path.join(LOGS).join(format!("{name}.log"))
    }

    /// The index as it is after this many commits of the results.
    pub fn index_after(&self, commits: usize) -> PathBuf {
        self.path.join(INDEXES).join(commits.to_string())
    }

    pub fn index_of_mutants(&self) -> PathBuf {
        self.path.join(INDEXES).join("mutants")
    }

    pub fn load(&self) -> Result<Option<Results>> {
        let path = self.path.join(RESULTS);
        path.exists().then(|| Results::read(&path).context("cannot resume; --restart starts again")).transpose()
    }

    pub fn save(&self, results: &Results) -> Result<()> {
        files::replace(&self.path.join(RESULTS), &serde_json::to_vec(results)?)?;
        results.commits.len().checked_sub(1).map_or(Ok(()), |before| files::remove(&self.index_after(before)))
    }

    pub fn forget(&self) -> Result<()> {
        [RESULTS, INDEXES].into_iter().try_for_each(|name| files::remove(&self.path.join(name)))
    }

    /// A finished replay needs only its results and logs.
    pub fn tidy(&self) -> Result<()> {
        process::stop_strays(&self.path);
        let bulky = [COPY, INDEXES].into_iter().filter(|_| !self.is_chosen);
        bulky.into_iter().try_for_each(|name| files::remove(&self.path.join(name)))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        process::stop_strays(&self.path);
    }
}

/// Inside the checkout, a build would find the user's `.mvn` or `settings.gradle` above it.
fn create_outside(path: &Path, checkout: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let existing = path.ancestors().find_map(|above| above.canonicalize().ok()).unwrap_or_default();
    ensure!(
        !existing.starts_with(checkout),
        "{} is inside the checkout; give --folder a place outside",
        path.display()
    );
    let created = std::fs::create_dir_all(&path).and_then(|()| path.canonicalize());
    created.with_context(|| format!("cannot make {}", path.display()))
}
