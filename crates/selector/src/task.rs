//! One test task from start to end: load its index, decide, hand the agent a plan, and fold what the agent wrote.

mod report;

pub use report::{Ending, Report, RunResult, TestResult};

use crate::config::Config;
use crate::edits::{self, Edit};
use crate::{Cause, Policy, Reason, Selection, decide};
use anyhow::Result;
use br_index::format::FormatError;
use br_index::{Context, Fact, Input, Name, Plan, Project, Store, StoreError, TaskIndex, World, journal};
use br_records::Sighting;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// Records outlive `max-age` by this long, in case it is raised, and then go.
const GRACE_MILLIS: u64 = 30 * 24 * 60 * 60 * 1000;

/// What the user asked of a run or a selection.
#[derive(Clone, Serialize, Deserialize, Default)]
pub struct Request {
    /// A reason to run every test.
    pub everything: Option<Reason>,
    /// The changes since `--base`.
    pub edits: Vec<Edit>,
    /// Run every test, and report the verdicts as they would have been.
    pub shadow: bool,
}

impl Request {
    /// The user has named the tests, so each of them runs, in every shard.
    pub fn name_tests(&mut self) {
        self.everything = Some(Cause::Requested.because("it was named on the command line"));
    }
}

/// An index with its pending journals folded in.
pub struct Loaded {
    pub index: TaskIndex,
    pub warnings: Vec<String>,
    sightings: Vec<Sighting>,
    folded: Vec<PathBuf>,
    /// Whether some JVM's journal could not be read yet.
    is_partial: bool,
}

impl Loaded {
    /// Changes nothing on disk.
    pub fn read(store: &Store, project: &Project, config: &Config) -> Result<Self, StoreError> {
        Ok(Self::fold(store.load()?, store, project, config))
    }

    /// Like [`Loaded::read`], but a damaged index is set aside. The caller holds the store's lock.
    fn recover(store: &Store, project: &Project, config: &Config) -> Result<Self, StoreError> {
        match Self::read(store, project, config) {
            Err(error @ StoreError::Format { cause: FormatError::Truncated | FormatError::Damaged(_), .. }) => {
                let kept = Store::set_aside(&store.index_path())?;
                let mut loaded = Self::fold(TaskIndex::default(), store, project, config);
                loaded.warnings.push(format!("all tests run: {error}; it is kept as {}", kept.display()));
                Ok(loaded)
            }
            other => other,
        }
    }

    fn fold(index: TaskIndex, store: &Store, project: &Project, config: &Config) -> Self {
        let (journals, is_partial) = store.journals();
        let mut loaded = Self { index, warnings: vec![], sightings: vec![], folded: vec![], is_partial };
        for path in journals {
            let events = std::fs::read(&path).map_err(anyhow::Error::from).and_then(|bytes| Ok(journal::read(&bytes)?));
            match events.map(|events| br_records::fold(&mut loaded.index, events)) {
                Ok(Some(sighting)) => loaded.add(sighting, project, config),
                Ok(None) => loaded.is_partial = true,
                Err(error) => {
                    // It may have held a failure, so nothing that was recorded before it is evidence.
                    loaded.warnings.push(format!("all tests run: cannot read {}: {error}", path.display()));
                    loaded.index.tests.values_mut().for_each(|test| test.owed = true);
                    loaded.is_partial = true;
                    _ = std::fs::copy(&path, path.with_added_extension("unreadable"));
                }
            }
            loaded.folded.push(path);
        }
        loaded
    }

    fn add(&mut self, sighting: Sighting, project: &Project, config: &Config) {
        let (index, context) = (&mut self.index, &sighting.context);
        if !sighting.has_framework {
            return self.sightings.push(sighting);
        }
        if context.filters.is_none() {
            br_records::update_inventory(index, context, &[&sighting], &BTreeSet::new());
        }
        if context.started >= index.context.started {
            index.context = context.clone();
        }
        // The agent knows no configuration. Declared files that have not changed since it started are as it saw them.
        let world = std::cell::LazyCell::new(|| World::new(project.clone(), context.clone()));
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

    fn save(&mut self, store: &Store, config: &Config) -> Result<(), StoreError> {
        let oldest = br_index::now().saturating_sub(GRACE_MILLIS.saturating_add(config.max_age.as_millis() as u64));
        let listed: BTreeSet<&String> =
            self.index.inventory.values().filter_map(|unit| unit.tests.as_ref()).flatten().collect();
        self.index.tests.retain(|id, test| {
            test.records.retain(|record| record.at >= oldest);
            !test.records.is_empty() || listed.contains(id)
        });
        self.index.prune();
        store.save(&self.index)?;
        self.folded.drain(..).for_each(|journal| _ = std::fs::remove_file(journal));
        Ok(())
    }

    /// Decides without a build, on the class path of the last run and with the edits that are not compiled yet.
    pub fn select(&self, project: &Project, config: &Config, request: &Request) -> Selection {
        let mut world = World::new(project.clone(), self.index.context.clone());
        world.take_snapshots();
        let mut all_edits = edits::uncompiled(&self.index.context, &world);
        all_edits.extend(request.edits.iter().cloned());
        let policy = Policy { config, now: br_index::now(), everything: request.everything.clone(), edits: &all_edits };
        decide(&self.index, &world, &policy)
    }
}

/// Folds the journals of runs by hand into their indexes, so that later commands need not.
pub fn compact(project: &Project, config: &Config) -> Result<(), StoreError> {
    for store in Store::all(project).into_iter().filter(|store| !store.journals().0.is_empty()) {
        let _lock = store.lock()?;
        // A build under the wrapper folds its own, and takes its inventory from them.
        let mut loaded = Loaded::read(&store, project, config)?;
        if loaded.sightings.iter().all(|sighting| sighting.context.filters.is_none()) {
            loaded.save(&store, config)?;
        }
    }
    Ok(())
}

/// A task between its decision and its end.
pub struct Running<'r> {
    store: Store,
    world: World,
    config: &'r Config,
    /// Whether the index already has all that a run with no JVM could add.
    is_up_to_date: bool,
    /// The reasons to skip that a shadow run sets aside, by test id.
    shadowed: BTreeMap<String, Reason>,
    pub selection: Selection,
    pub warnings: Vec<String>,
}

impl<'r> Running<'r> {
    pub fn begin(world: World, config: &'r Config, request: &Request) -> Result<Self> {
        let store = Store::of_task(&world.project, &world.context.task)?;
        let _lock = store.lock()?;
        let mut loaded = Loaded::recover(&store, &world.project, config)?;
        let policy =
            Policy { config, now: br_index::now(), everything: request.everything.clone(), edits: &request.edits };
        let mut selection = decide(&loaded.index, &world, &policy);

        // Such a test's own record shows no change, so the debt must survive a run that is cut short.
        let mut is_changed = !loaded.folded.is_empty();
        for (id, _) in selection.existing().filter(|(_, verdict)| verdict.reason.cause == Cause::SharedState) {
            loaded
                .index
                .tests
                .entry(id.clone())
                .and_modify(|test| is_changed |= !std::mem::replace(&mut test.owed, true));
        }
        if is_changed {
            loaded.save(&store, config)?;
        }
        let is_up_to_date = Context { started: world.context.started, ..loaded.index.context } == world.context;
        let mut shadowed = BTreeMap::new();
        if request.shadow || request.everything.is_some() {
            selection.settled.clear();
        }
        if request.shadow {
            for (id, verdict) in selection.verdicts.iter_mut().filter(|(_, verdict)| !verdict.runs()) {
                let reason = Cause::Requested.because("--shadow was given");
                shadowed.insert(id.clone(), std::mem::replace(&mut verdict.reason, reason));
            }
        }
        Ok(Self { store, world, config, is_up_to_date, shadowed, selection, warnings: loaded.warnings })
    }

    /// The top-level classes to keep from the test JVM.
    pub fn excluded(&self) -> &BTreeSet<Name> {
        &self.selection.settled
    }

    pub fn plan(&self) -> Plan {
        let (root, context) = (self.world.project.root.clone(), self.world.context.clone());
        Plan {
            root,
            context,
            variables: self.world.variables.clone(),
            journals: None,
            skip: self.selection.skip_list(),
        }
    }

    /// `saw_all_classes` says that the build tool offered the framework every class that was not kept from it.
    pub fn finish(self, saw_all_classes: bool) -> Result<Report> {
        let (context, _lock) = (&self.world.context, self.store.lock()?);
        if self.is_up_to_date && self.store.journals().0.is_empty() {
            return Ok(self.report(&[], &TaskIndex::default()));
        }
        let mut loaded = Loaded::recover(&self.store, &self.world.project, self.config)?;
        let mut sightings = std::mem::take(&mut loaded.sightings);
        sightings.retain(|sighting| sighting.context == *context);
        if saw_all_classes && !loaded.is_partial {
            br_records::update_inventory(
                &mut loaded.index,
                context,
                &sightings.iter().collect::<Vec<_>>(),
                &self.selection.settled,
            );
        }
        loaded.index.context = context.clone();
        loaded.save(&self.store, self.config)?;
        let mut report = self.report(&sightings, &loaded.index);
        report.warnings.extend(loaded.warnings);
        Ok(report)
    }

    fn report(&self, sightings: &[Sighting], index: &TaskIndex) -> Report {
        let mut report = Report::of(&self.selection, &self.shadowed, sightings, index);
        report.warnings.extend(self.warnings.iter().cloned());
        report
    }
}
