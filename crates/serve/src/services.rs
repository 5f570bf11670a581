//! The services that report here, and whether they run the code that an analysis built.

use crate::App;
use crate::analyses::{Analysis, Part, State};
use crate::examine::Classes;
use crate::refusal::{Outcome, Refusal};
use anyhow::{Context, Result};
use br_index::trace::{Batch, Instance, Shared, Spool};
use parking_lot::Mutex;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// Agents report every 5 seconds.
const CONNECTED_MILLIS: u64 = 20_000;

/// By instance and analysis. An instance's entries go when it loads more classes.
pub type Comparisons = Mutex<BTreeMap<(u64, i64), Option<Vec<String>>>>;

#[derive(Serialize)]
pub struct Service {
    pub service: String,
    pub instance: String,
    pub build: String,
    pub started: u64,
    pub seen: u64,
    pub is_connected: bool,
    #[serde(skip)]
    id: u64,
}

#[derive(Serialize)]
pub struct Deployment {
    #[serde(flatten)]
    pub running: Service,
    /// The classes that it has loaded in another version than the branch has.
    pub differing: Vec<String>,
}

impl App {
    pub fn add_batch(&self, frame: &[u8]) -> Outcome<()> {
        let (mut batch, _) = br_index::format::decode::<Batch>(frame)
            .map_err(|error| Refusal::invalid(format!("The batch cannot be read: {error}."), "无法读取数据。"))?;
        // The service's clock may be off.
        batch.instance.seen = br_index::now();
        if !Spool::of(&self.library.folder, batch.instance.id).add(&batch).context("cannot store a batch")? {
            return Err(Refusal::conflict("The earlier batches are missing.", "缺少之前的数据。"));
        }
        if batch.shared.iter().any(|entry| matches!(entry, Shared::Class(_))) {
            self.comparisons.lock().retain(|(instance, _), _| *instance != batch.instance.id);
        }
        Ok(())
    }

    /// The connected ones first.
    pub fn services(&self) -> Vec<Service> {
        let service = |Instance { id, service, name, build, started, seen, .. }| {
            let is_connected = seen + CONNECTED_MILLIS > br_index::now();
            Service { service, instance: name, build, started, seen, is_connected, id }
        };
        let mut all: Vec<Service> = self.library.instances().into_iter().map(service).collect();
        all.sort_by_cached_key(|each| (!each.is_connected, each.service.clone(), std::cmp::Reverse(each.started)));
        all
    }

    /// The connected instances that run some version of what an analysis built.
    pub fn deployments(&self, analysis: &Analysis) -> Result<Vec<Deployment>> {
        let (mut deployments, is_built, analysis) = (vec![], analysis.state == State::Done, analysis.id);
        for running in self.services().into_iter().filter(|each| each.is_connected && is_built) {
            let mut known = self.comparisons.lock();
            let differing = match known.get(&(running.id, analysis)) {
                Some(differing) => differing.clone(),
                None => self.compare(running.id, analysis)?,
            };
            known.insert((running.id, analysis), differing.clone());
            deployments.extend(differing.map(|differing| Deployment { running, differing }));
        }
        Ok(deployments)
    }

    /// `None` for a service that is built from another repository.
    fn compare(&self, instance: u64, analysis: i64) -> Result<Option<Vec<String>>> {
        let built: Classes = self.part(analysis, Part::Classes)?.unwrap_or_default();
        let (mut differing, mut loaded, mut own) = (BTreeSet::new(), 0, 0);
        for entry in Spool::of(&self.library.folder, instance).shared()? {
            let Shared::Class(class) = entry else { continue };
            let Some((name, fingerprint)) = crate::examine::fingerprint(&class.bytes) else { continue };
            let versions = built.get(&name);
            (loaded, own) = (loaded + 1, own + usize::from(versions.is_some()));
            if versions.is_some_and(|versions| !versions.contains(&fingerprint)) {
                differing.insert(name.replace('/', "."));
            }
        }
        // Services of different repositories can share a few classes.
        Ok((own * 2 > loaded || !differing.is_empty()).then(|| differing.into_iter().collect()))
    }
}
