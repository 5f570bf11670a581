//! The checkout's own side: its indexes, and which pushes they hold.

use crate::bundle::Pushes;
use anyhow::{Result, ensure};
use br_index::{Millis, Project, Store};
use br_selector::config::Config;
use br_selector::task::{Loaded, Records, Whose};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

const LEDGER: &str = "pulled.json";

/// Losing it costs a download.
#[derive(Serialize, Deserialize, Default)]
pub struct Ledger {
    pub holds: Pushes,
    /// The id of the push that was last found nearest to the checkout.
    pub nearest: String,
}

impl Ledger {
    pub fn load(project: &Project) -> Self {
        let bytes = std::fs::read(Store::root(project).join(LEDGER)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn note(project: &Project, more: Pushes, nearest: &str, oldest: Millis) -> Result<()> {
        let root = Store::create(project, "")?;
        let _lock = Store::at(root.clone()).lock()?;
        let holds = Self::load(project).holds.into_iter().chain(more).filter(|(_, at)| *at >= oldest).collect();
        Ok(Store::replace(&root.join(LEDGER), &serde_json::to_vec(&Self { holds, nearest: nearest.into() })?)?)
    }
}

/// With the journals that are not folded yet. `None` if the task has recorded nothing.
pub fn read(store: &Store, project: &Project, config: &Config) -> Result<Option<Records>> {
    let loaded = Loaded::read(store, project, config)?;
    Ok((!loaded.index.context.task.is_empty()).then(|| loaded.into()))
}

/// Adds the records of other checkouts, or of copies of their `.br-select`, and returns how many tasks they had. If
/// one of them cannot be read, nothing changes.
pub fn merge(project: &Project, folders: &[PathBuf]) -> Result<usize> {
    let mut tasks: BTreeMap<String, Vec<Records>> = BTreeMap::new();
    for folder in folders {
        // Declared inputs would be measured in this checkout, which says nothing about another one's journals.
        let read = |store: Store| read(&store, project, &Config::default()).transpose();
        let found: Vec<Records> = Store::all_in(folder).into_par_iter().filter_map(read).collect::<Result<_>>()?;
        ensure!(!found.is_empty(), "{} is not a checkout with records, or its .br-select folder", folder.display());
        found
            .into_iter()
            .for_each(|records| tasks.entry(records.index.context.task.clone()).or_default().push(records));
    }
    let count = tasks.len();
    tasks.into_par_iter().try_for_each(|(task, others)| {
        Records::update(&Store::of_task(project, &task)?, |own| own.absorb(others, Whose::Latest))
    })?;
    Ok(count)
}

/// Drops the records that are older than `max_age`, and those beyond the number that a test keeps. Returns how many.
pub fn prune_index(project: &Project, max_age: Duration) -> Result<usize> {
    let count = |records: &Records| records.index.tests.values().map(|test| test.records.len()).sum::<usize>();
    let mut dropped = 0;
    for store in Store::all(project).iter().filter(|store| store.index_path().exists()) {
        Records::update(store, |mut records| {
            let before = count(&records);
            records.prune(crate::ago(max_age));
            dropped += before - count(&records);
            records
        })?;
    }
    Ok(dropped)
}
