//! A task between its decision and its end.

use super::junit::ReportFolder;
use super::services::Watch;
use super::shard::Elsewhere;
use super::{Loaded, Report, Request, RunNote};
use crate::config::Config;
use crate::{Cause, Policy, Reason, Selection, decide, edits};
use anyhow::Result;
use br_index::{Context, Millis, Name, Plan, Reservation, Store, TaskIndex, World};
use br_records::Sighting;
use std::collections::{BTreeMap, BTreeSet};

pub struct Running<'r> {
    store: Store,
    reservation: Option<Reservation>,
    world: World,
    config: &'r Config,
    build_started: Millis,
    /// Whether the index already has all that a run with no JVM could add.
    is_up_to_date: bool,
    /// In a shadow run, the reasons to skip that it sets aside, by test id.
    shadowed: Option<BTreeMap<String, Reason>>,
    ranking: Option<Vec<String>>,
    seed: Option<u64>,
    elsewhere: Elsewhere,
    excluded: BTreeSet<Name>,
    reports: Option<ReportFolder>,
    watch: Watch,
    /// Without the tests of other shards.
    pub selection: Selection,
    pub warnings: Vec<String>,
}

impl<'r> Running<'r> {
    pub fn begin(mut world: World, config: &'r Config, request: &Request) -> Result<Self> {
        let store = Store::of_task(&world.project, &world.context.task)?;
        let _lock = store.lock()?;
        let mut loaded = Loaded::recover(&store, &world.project, config, &[])?;
        let reservation = Some(store.reserve(&mut world.context.started)?);
        if !loaded.folded.is_empty() {
            loaded.save(&store, config)?;
        }
        loaded.history.adapt(&mut loaded.index, &world);
        let policy =
            Policy { config, now: br_index::now(), everything: request.everything.clone(), edits: &request.edits };
        let mut selection = decide(&loaded.index, &world, &policy);
        loaded.history.name_jdks(&mut selection, &loaded.index, &world);
        note_debts(&store, &mut loaded, &selection, &world.context)?;
        let ranking = request.order.ranking(&loaded.index, &world, &selection);

        if request.shadow || request.everything.is_some() {
            selection.settled.clear();
        }
        let shadowed = request.shadow.then(|| select_all(&mut selection));
        let mut warnings = [request.warnings.clone(), loaded.warnings].concat();
        let elsewhere = request.split.as_ref().map(|split| split.narrow(&mut selection, &world));
        let elsewhere = elsewhere.transpose().unwrap_or_else(|error| {
            warnings.push(format!("this shard ran the other shards' tests too: {error:#}"));
            None
        });
        let elsewhere = elsewhere.unwrap_or_default();
        world.context.sources =
            edits::as_compiled(&loaded.index.context.sources, &world, request.started..=br_index::now());
        Ok(Self {
            is_up_to_date: Context { started: world.context.started, ..loaded.index.context } == world.context,
            excluded: &selection.settled | &elsewhere.classes,
            reports: request.reports.as_ref().map(|reports| ReportFolder::open(reports, request.started)),
            build_started: request.started,
            watch: Watch::begin(&world),
            seed: request.order.seed(),
            ranking,
            store,
            reservation,
            world,
            config,
            shadowed,
            elsewhere,
            selection,
            warnings,
        })
    }

    /// The top-level classes to keep from the test JVM.
    pub fn excluded(&self) -> &BTreeSet<Name> {
        &self.excluded
    }

    pub fn plan(&self) -> Plan {
        let World { project, context, variables, .. } = &self.world;
        Plan {
            skip: [self.selection.skip_list(), self.elsewhere.tests.clone()].concat(),
            ranking: self.ranking.clone(),
            seed: self.seed,
            ..Plan::new(project.root.clone(), context.clone(), variables.clone())
        }
    }

    /// `saw_all_classes` says that the build tool offered the framework every class that was not kept from it.
    pub fn finish(mut self, saw_all_classes: bool) -> Result<Report> {
        let served = std::mem::take(&mut self.watch).end(&self.world);
        let (context, _lock) = (&self.world.context, self.store.lock()?);
        self.reservation.take();
        let journals = self.store.journals();
        let has_jvm_left = journals.writing.contains(&context.started);
        if self.is_up_to_date && journals.abandoned.is_empty() {
            return Ok(self.report(&[], &TaskIndex::default()));
        }
        let mut loaded = Loaded::recover(&self.store, &self.world.project, self.config, &served)?;
        let mut sightings = std::mem::take(&mut loaded.sightings);
        sightings.retain(|sighting| sighting.context == *context);
        loaded.history.recall_inventory(&mut loaded.index, context);
        if saw_all_classes && !loaded.is_partial && !has_jvm_left {
            let sightings: Vec<_> = sightings.iter().collect();
            br_records::update_inventory(&mut loaded.index, context, &sightings, &self.excluded);
        }
        loaded.index.context = context.clone();
        let mut report = self.report(&sightings, &loaded.index);
        loaded.history.note_run(self.build_started, RunNote::of(&report, self.shadowed.is_some()), &self.world);
        loaded.save(&self.store, self.config)?;
        report.warnings.extend(loaded.warnings);
        Ok(report)
    }

    fn report(&self, sightings: &[Sighting], index: &TaskIndex) -> Report {
        let mut report = Report::of(&self.selection, &self.excluded, self.shadowed.as_ref(), sightings, index);
        report.split = self.elsewhere.split.map(|digest| format!("{digest:016x}"));
        report.warnings.extend(self.warnings.iter().cloned());
        if let Some(folder) = &self.reports {
            let due = self.selection.existing().map(|(_, verdict)| &verdict.name.unit).chain(&self.elsewhere.classes);
            if let Err(error) = folder.complete(&report, due.collect(), &self.world) {
                report.warnings.push(format!("the test reports lack the tests that were skipped: {error:#}"));
            }
        }
        report
    }
}

fn note_debts(store: &Store, loaded: &mut Loaded, selection: &Selection, context: &Context) -> Result<()> {
    let debtors = selection.existing().filter(|(_, verdict)| verdict.reason.cause == Cause::SharedState);
    let debtors: Vec<&String> = debtors.map(|(id, _)| id).filter(|id| !loaded.index.tests[*id].owed).collect();
    if !debtors.is_empty() {
        debtors.into_iter().for_each(|id| loaded.history.debts.incur(id, context));
        // The loaded index is adapted to this checkout.
        let mut stored = store.load()?;
        loaded.history.debts.enforce(&mut stored);
        store.save(&stored)?;
        loaded.history.save(store)?;
    }
    Ok(())
}

/// Returns the reasons that it replaced.
fn select_all(selection: &mut Selection) -> BTreeMap<String, Reason> {
    let skipped = selection.verdicts.iter_mut().filter(|(_, verdict)| !verdict.runs());
    let shadow = Cause::Requested.because("--shadow was given");
    skipped.map(|(id, verdict)| (id.clone(), std::mem::replace(&mut verdict.reason, shadow.clone()))).collect()
}
