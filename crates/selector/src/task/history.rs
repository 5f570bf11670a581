//! What a task remembers beside its index. This checkout's own verdicts never need it.

use super::debts::Debts;
use super::{Report, TestResult};
use crate::{Cause, Selection};
use br_index::format::{self, Effort};
use br_index::{
    Context, Digest, Fact, Input, Inventory, Millis, Name, Record, Setting, Store, StoreError, TaskIndex, World,
};
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

const MAX_INVENTORIES: usize = 4;
const MAX_RUNS: usize = 500;
const JDK: Input = Input::Setting(Setting::Jdk);

#[derive(Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct History {
    /// For each top-level class, its inventory under each outline and set of filters that was seen lately.
    inventories: BTreeMap<Name, BTreeMap<(Digest, Option<Digest>), Listing>>,
    pub(super) debts: Debts,
    /// A description of each JDK, by its measure.
    pub jdks: BTreeMap<Digest, String>,
    /// The shadow runs, and the runs in which an input selected tests, by the start of their build.
    pub runs: BTreeMap<Millis, RunNote>,
    /// The start of the index's context, if that came from another checkout.
    pub(super) adopted: Option<Millis>,
}

#[derive(Default, PartialEq, Debug, Serialize, Deserialize)]
struct Listing {
    at: Millis,
    tests: Option<BTreeSet<String>>,
}

#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
pub struct RunNote {
    pub shadow: Option<ShadowNote>,
    /// How many tests each change of an input selected.
    pub inputs: BTreeMap<String, u64>,
}

/// What selection would have done.
#[derive(PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
pub struct ShadowNote {
    pub tests: u64,
    pub skipped: u64,
    pub micros: u64,
    pub micros_saved: u64,
    pub missed: Vec<String>,
}

impl format::Stored for History {}

impl RunNote {
    pub(super) fn of(report: &Report, is_shadow: bool) -> Self {
        let mut inputs = BTreeMap::new();
        for test in report.tests.iter().filter(|test| test.cause == Cause::Input) {
            *inputs.entry(test.reason.split(", which ").next().unwrap_or_default().into()).or_default() += 1;
        }
        let skipped = || report.tests.iter().filter(|test| !test.run);
        let shadow = is_shadow.then(|| ShadowNote {
            tests: report.tests.len() as u64,
            skipped: skipped().count() as u64,
            micros: report.tests.iter().map(TestResult::micros).sum(),
            micros_saved: skipped().map(TestResult::micros).sum(),
            missed: skipped().filter(|test| test.is_missed()).map(|test| test.name.clone()).collect(),
        });
        Self { shadow, inputs }
    }
}

/// Tells whether an inventory of a class, under an outline and filters, describes the class as it is in `context`.
fn holds(context: &Context) -> impl Fn(&Name, (Digest, Option<Digest>)) -> bool {
    let all_outlines = br_records::all_outlines(context);
    move |unit, (outline, filters)| {
        filters == context.filters && (outline == all_outlines || context.outlines.get(unit) == Some(&outline))
    }
}

impl History {
    pub(super) fn load(store: &Store) -> Self {
        let bytes = std::fs::read(store.history_path()).unwrap_or_default();
        format::decode(&bytes).map(|(history, _)| history).unwrap_or_default()
    }

    pub(super) fn save(&self, store: &Store) -> Result<(), StoreError> {
        Store::replace(&store.history_path(), &format::encode(self, Effort::Compact))
    }

    /// Joins another checkout's. Two inventories of one outline differ where data makes tests, so both count.
    pub(super) fn add(&mut self, other: Self) {
        for (unit, listings) in other.inventories {
            let known = self.inventories.entry(unit).or_default();
            for (key, Listing { at, tests }) in listings {
                let known = known.entry(key).or_default();
                known.at = known.at.max(at);
                tests.into_iter().for_each(|tests| known.tests.get_or_insert_default().extend(tests));
            }
        }
        self.debts.add(other.debts);
        self.jdks.extend(other.jdks);
        for (at, note) in other.runs {
            let known = self.runs.entry(at).or_default();
            *known = note.max(std::mem::take(known));
        }
    }

    pub(super) fn note_run(&mut self, build_started: Millis, note: RunNote, world: &World) {
        if note != RunNote::default() {
            self.runs.insert(build_started, note);
        }
        self.jdks.insert(world.measure(&JDK), describe_jdk(world));
    }

    /// Copies the index's inventory, and marks the part that held in its last run as current.
    pub(super) fn note_inventory(&mut self, index: &TaskIndex) {
        let holds = holds(&index.context);
        self.copy_inventory(index, |unit, key| holds(unit, key));
    }

    pub(super) fn copy_inventory(
        &mut self,
        index: &TaskIndex,
        is_current: impl Fn(&Name, (Digest, Option<Digest>)) -> bool,
    ) {
        for (unit, inventory) in &index.inventory {
            let key = (inventory.outline, inventory.filters);
            let listings = self.inventories.entry(unit.clone()).or_default();
            let at =
                listings.get(&key).filter(|_| !is_current(unit, key)).map_or(index.context.started, |known| known.at);
            listings.insert(
                key,
                Listing { at, tests: inventory.tests.as_ref().map(|tests| tests.iter().cloned().collect()) },
            );
        }
    }

    /// The newest of a class's inventories that `is_wanted`. One that lists a test which the index has forgotten is
    /// of no use, since that test would get no verdict.
    pub(super) fn newest_inventory(
        &self,
        unit: &Name,
        index: &TaskIndex,
        is_wanted: impl Fn((Digest, Option<Digest>)) -> bool,
    ) -> Option<Inventory> {
        let is_known = |listing: &Listing| listing.tests.iter().flatten().all(|id| index.tests.contains_key(id));
        let usable = self.inventories.get(unit)?.iter().filter(|(key, listing)| is_wanted(**key) && is_known(listing));
        let (&(outline, filters), listing) = usable.max_by_key(|(_, listing)| listing.at)?;
        Some(Inventory { outline, filters, tests: listing.tests.as_ref().map(|tests| tests.iter().cloned().collect()) })
    }

    /// Puts back the inventories that were taken when the test classes last were as they are now.
    pub(super) fn recall_inventory(&self, index: &mut TaskIndex, context: &Context) {
        let holds = holds(context);
        for unit in self.inventories.keys() {
            if !index.inventory.get(unit).is_some_and(|known| holds(unit, (known.outline, known.filters)))
                && let Some(recalled) = self.newest_inventory(unit, index, |key| holds(unit, key))
            {
                index.inventory.insert(unit.clone(), recalled);
            }
        }
    }

    /// Whether [`History::adapt`] could change anything.
    pub(super) fn has_alternatives(&self) -> bool {
        self.jdks.len() > 1 || self.inventories.values().any(|listings| listings.len() > 1)
    }

    /// Recalls inventories, and puts this JDK's records first so that reasons and times are its own. An index in this
    /// order is not to be saved.
    pub(super) fn adapt(&self, index: &mut TaskIndex, world: &World) {
        self.recall_inventory(index, &world.context);
        if let Some(jdk) = index.facts.get_index_of(&Fact::Input(JDK, world.measure(&JDK))) {
            for test in index.tests.values_mut().filter(|test| test.records.first().is_some_and(Record::is_evidence)) {
                test.records.sort_by_key(|record| !record.facts.contains(jdk as u32));
            }
        }
    }

    /// Says which JDK a test was recorded on, where the JDK is why it runs.
    pub(super) fn name_jdks(&self, selection: &mut Selection, index: &TaskIndex, world: &World) {
        let measure =
            |at: u32| if let Fact::Input(JDK, digest) = &index.facts[at as usize] { Some(digest) } else { None };
        let jdks: RoaringBitmap = (0..index.facts.len() as u32).filter(|&at| measure(at).is_some()).collect();
        let (changed, now) = (format!("{JDK} changed"), describe_jdk(world));
        for (id, verdict) in selection.verdicts.iter_mut().filter(|(_, verdict)| verdict.reason.text == changed) {
            let recorded = index.tests[id].records.first().and_then(|record| (&jdks & &record.facts).min());
            if let Some(then) = recorded.and_then(|at| self.jdks.get(measure(at)?)) {
                verdict.reason.text =
                    format!("{changed} from {then} to {}", if *then == now { "another build of it" } else { &now });
            }
        }
    }

    pub(super) fn forget(&mut self, oldest: Millis) {
        self.inventories.retain(|_, listings| {
            let mut kept = Vec::from_iter(std::mem::take(listings));
            kept.sort_by_key(|(_, listing)| Reverse(listing.at));
            listings.extend(kept.into_iter().take(MAX_INVENTORIES).filter(|(_, listing)| listing.at >= oldest));
            !listings.is_empty()
        });
        self.debts.forget(oldest);
        while self.runs.len() > MAX_RUNS {
            self.runs.pop_first();
        }
    }
}

fn describe_jdk(world: &World) -> String {
    let release = std::fs::read_to_string(world.context.java_home(&world.project).join("release")).unwrap_or_default();
    let value = |key| release.lines().find_map(|line| Some(line.strip_prefix(key)?.trim_matches('"')));
    let name: Vec<&str> = ["IMPLEMENTOR=", "JAVA_VERSION="].into_iter().filter_map(value).collect();
    format!("{} on {} {}", name.join(" "), std::env::consts::OS, std::env::consts::ARCH)
}
