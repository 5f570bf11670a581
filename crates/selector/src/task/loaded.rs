//! A task's index as it is on disk, with the journals that are not folded into it yet.

use super::services::Served;
use super::{History, Request, exchange};
use crate::config::Config;
use crate::{Policy, Selection, decide, edits};
use br_index::format::FormatError;
use br_index::{Context, Fact, Input, Project, Store, StoreError, TaskIndex, World, journal};
use br_records::Sighting;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::OnceLock;

/// Records outlive `max-age` by this long, in case it is raised, and then go.
const GRACE_MILLIS: u64 = 30 * 24 * 60 * 60 * 1000;

/// An index with its pending journals folded in.
pub struct Loaded {
    pub index: TaskIndex,
    pub history: History,
    pub warnings: Vec<String>,
    pub(super) sightings: Vec<Sighting>,
    pub(super) folded: Vec<PathBuf>,
    /// Whether some JVM's journal could not be read.
    pub(super) is_partial: bool,
    /// The checkout as it is now, on the class path of the last run.
    world: OnceLock<World>,
}

impl Loaded {
    /// Changes nothing on disk.
    pub fn read(store: &Store, project: &Project, config: &Config) -> Result<Self, StoreError> {
        Ok(Self::new(store.load()?, store).fold(store.journals().ended, project, config, &[]))
    }

    /// Like [`Loaded::read`], but a damaged index is set aside, and the journals of other builds are left to them. The
    /// caller holds the store's lock.
    pub(super) fn recover(
        store: &Store,
        project: &Project,
        config: &Config,
        served: &[Served],
    ) -> Result<Self, StoreError> {
        let loaded = match store.load() {
            Err(error @ StoreError::Format { cause: FormatError::Truncated | FormatError::Damaged(_), .. }) => {
                let kept = Store::set_aside(&store.index_path())?;
                let warnings = vec![format!("all tests run: {error}; it is kept as {}", kept.display())];
                Self { warnings, ..Self::new(TaskIndex::default(), store) }
            }
            index => Self::new(index?, store),
        };
        Ok(loaded.fold(store.journals().abandoned, project, config, served))
    }

    fn new(index: TaskIndex, store: &Store) -> Self {
        let (history, world) = (History::load(store), OnceLock::new());
        Self { index, history, warnings: vec![], sightings: vec![], folded: vec![], is_partial: false, world }
    }

    fn fold(mut self, journals: Vec<PathBuf>, project: &Project, config: &Config, served: &[Served]) -> Self {
        for path in journals {
            let of_other_jdks = self.index.jdk_types.clone();
            let events = std::fs::read(&path).map_err(anyhow::Error::from).and_then(|bytes| Ok(journal::read(&bytes)?));
            let with_services = |events| served.iter().enumerate().fold(events, |all, (at, one)| one.splice(at, all));
            match events.map(with_services).map(|events| br_records::fold(&mut self.index, events)) {
                Ok(Some(sighting)) => self.add(sighting, project, config),
                Ok(None) => self.is_partial = true,
                Err(error) => {
                    // It may have held a failure, so nothing that was recorded before it is evidence.
                    self.warnings.push(format!("all tests run: cannot read {}: {error}", path.display()));
                    self.index.tests.values_mut().for_each(|test| test.owed = true);
                    self.is_partial = true;
                    _ = std::fs::copy(&path, path.with_added_extension("unreadable"));
                }
            }
            br_records::merge::add_jdk_types(&mut self.index.jdk_types, of_other_jdks);
            self.folded.push(path);
        }
        self
    }

    fn add(&mut self, sighting: Sighting, project: &Project, config: &Config) {
        let (index, context) = (&mut self.index, &sighting.context);
        sighting.ran.iter().for_each(|(id, ..)| self.history.debts.pay(id));
        if !sighting.has_framework {
            return self.sightings.push(sighting);
        }
        if context.filters.is_none() {
            br_records::update_inventory(index, context, &[&sighting], &BTreeSet::new());
        }
        let world = std::cell::LazyCell::new(|| World::new(project.clone(), context.clone()));
        if context.started >= index.context.started {
            let before = std::mem::replace(&mut index.context, context.clone()).sources;
            if context.filters.is_none() && before != context.sources {
                index.context.sources = edits::as_compiled(&before, &world, context.started..=context.started);
            }
        }
        // The agent knows no configuration. Declared files that have not changed since it started are as it saw them.
        let mut measures = BTreeMap::new();
        for (id, ..) in sighting.ran.iter().filter(|_| !config.inputs.is_empty()) {
            let Some(test) = index.tests.get_mut(id) else { continue };
            for pattern in config.inputs_of(&test.name) {
                let (digest, changed) =
                    *measures.entry(pattern.text()).or_insert_with(|| pattern.measure_files(&world));
                if changed <= context.started {
                    let fact = index.facts.insert_full(Fact::Input(Input::Declared(pattern.text().into()), digest)).0;
                    test.records[0].facts.insert(fact as u32);
                }
            }
        }
        self.sightings.push(sighting);
    }

    pub(super) fn save(&mut self, store: &Store, config: &Config) -> Result<(), StoreError> {
        let oldest = br_index::now().saturating_sub(GRACE_MILLIS.saturating_add(config.max_age.as_millis() as u64));
        self.history.note_inventory(&self.index);
        exchange::forget(&mut self.index, &mut self.history, oldest);
        store.save(&self.index)?;
        self.history.save(store)?;
        self.folded.drain(..).for_each(|journal| _ = std::fs::remove_file(journal));
        Ok(())
    }

    /// Brings forward what was recorded for this checkout's branch and JDK. For commands that save nothing.
    pub fn for_checkout(mut self, project: &Project) -> Self {
        if self.history.has_alternatives() {
            let world = self.world.get_or_init(|| snapshot(project, &self.index.context));
            self.history.adapt(&mut self.index, world);
        }
        self
    }

    pub fn world(&self, project: &Project) -> &World {
        self.world.get_or_init(|| snapshot(project, &self.index.context))
    }

    /// Decides without a build, on the class path of the last run and with the edits that are not compiled yet.
    pub fn select(&self, project: &Project, config: &Config, request: &Request) -> Selection {
        let world = self.world(project);
        let mut all_edits = edits::uncompiled(&self.index.context.sources, world);
        all_edits.extend(request.edits.iter().cloned());
        let policy = Policy { config, now: br_index::now(), everything: request.everything.clone(), edits: &all_edits };
        let mut selection = decide(&self.index, world, &policy);
        self.history.name_jdks(&mut selection, &self.index, world);
        selection
    }
}

fn snapshot(project: &Project, context: &Context) -> World {
    let mut world = World::new(project.clone(), context.without_snapshots());
    world.take_snapshots();
    world
}

/// Folds the journals of runs by hand into their indexes, so that later commands need not.
pub fn compact(project: &Project, config: &Config) -> Result<(), StoreError> {
    let stores = Store::all(project).into_par_iter().filter(|store| !store.journals().ended.is_empty());
    stores.try_for_each(|store| {
        let _lock = store.lock()?;
        // A build under the wrapper folds its own, and takes its inventory from them.
        let mut loaded = Loaded::read(&store, project, config)?;
        let is_by_hand = loaded.sightings.iter().all(|sighting| sighting.context.filters.is_none());
        if is_by_hand { loaded.save(&store, config) } else { Ok(()) }
    })
}
