//! Foresees how long each test class will take, from nothing that can differ between two jobs of one commit.
//!
//! A compiler's output can differ, so compiled code is compared only where its source has changed. Nor does a stale
//! or generated class file count: a class that has neither a record nor a source file is left to a hash of its name.

use super::groups;
use super::owners::{Class, Work};
use crate::catalog::Catalog;
use crate::decide::{self, Changes};
use crate::edits::Edit;
use crate::reason::simple;
use crate::{Selection, rules};
use br_index::sources::{self, SourceKind};
use br_index::{Context, Digest, Fact, Name, Record, Test, World, outline};
use roaring::RoaringBitmap;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// The paths and digests of a context's source files, by the file's name without its extension.
type Sources<'c> = BTreeMap<&'c str, Vec<(&'c str, Digest)>>;

fn sources(context: &Context) -> Sources<'_> {
    let mut by_name = Sources::new();
    for (path, digest) in context.sources.iter().filter(|(path, _)| sources::kind(path) == Some(SourceKind::Code)) {
        by_name.entry(simple(path).split('.').next().unwrap_or_default()).or_default().push((path, *digest));
    }
    by_name
}

fn source_of<'s>(sources: &'s Sources, class: &str) -> Option<&'s Vec<(&'s str, Digest)>> {
    let name = simple(outline::top_level(class));
    sources.get(name).or_else(|| sources.get(name.strip_suffix("Kt")?))
}

/// `catalog` sets the baseline against the class path.
pub fn estimate(catalog: &Catalog, world: &World, shards: u32, takes_all: bool) -> Vec<Class> {
    let baseline = catalog.index;
    let (then, now) = (sources(&baseline.context), sources(&world.context));
    let is_edited = |class: &str| source_of(&then, class) != source_of(&now, class);
    let foreseen = foresee(catalog, &world.context, &is_edited);

    let mut known: BTreeMap<&Name, Vec<(&String, &Test)>> = BTreeMap::new();
    let listed: BTreeSet<&String> = baseline.listed_tests().collect();
    for (id, test) in &baseline.tests {
        let unit = &test.name.unit;
        let is_deleted = is_edited(unit) && source_of(&now, unit).is_none();
        if !unit.is_empty() && !is_deleted && (listed.contains(id) || !baseline.inventory.contains_key(unit)) {
            known.entry(unit).or_default().push((id, test));
        }
    }
    let times: Vec<u64> = baseline.tests.values().filter_map(|test| Some(test.records.first()?.micros)).collect();
    let usual = (times.iter().sum::<u64>() / times.len().max(1) as u64).max(1);
    let work = |id: &String| {
        let micros = baseline.tests[id].records.first().map_or(usual, |record| record.micros.max(1));
        Work { micros, expected: if takes_all || foreseen.verdicts[id].runs() { micros } else { 0 } }
    };
    let most = known.values().flatten().map(|(id, _)| work(id)).sum::<Work>().largest_piece(shards);
    let recorded = known.iter().map(|(&unit, tests)| {
        // An edited class may have new tests, which would run in every shard that starts it.
        let is_divisible = tests.iter().all(|(id, test)| can_be_named(id, test))
            && source_of(&now, unit).is_some()
            && !catalog.hierarchy(unit).iter().any(|class| is_edited(class));
        let parts = if is_divisible { groups::of(tests, work, most) } else { vec![] };
        Class { unit: unit.clone(), work: tests.iter().map(|(id, _)| work(id)).sum(), parts }
    });
    // By its whole path, since a class that has moved to another package may have left a stale file behind.
    let has_source =
        |unit: &str| source_of(&now, unit).into_iter().flatten().any(|file| file.0.contains(&format!("/{unit}.")));
    let is_new = |unit: &&Name| !known.contains_key(unit) && has_source(unit);
    let new = world.context.outlines.keys().filter(is_new).filter_map(|unit| {
        let classes = catalog.hierarchy(unit).into_iter().filter_map(|name| catalog.current(&name));
        let tests: usize =
            classes.map(|class| class.methods.iter().filter(|method| outline::is_test(method)).count()).sum();
        let micros = tests as u64 * usual;
        (tests > 0).then(|| Class { unit: unit.clone(), work: Work { micros, expected: micros }, parts: vec![] })
    });
    recorded.chain(new).collect()
}

/// Whether the other tests of its class can be dropped, and it still runs.
fn can_be_named(id: &str, test: &Test) -> bool {
    !test.name.method.is_empty()
        && !id.contains("[suite:")
        && !id.contains("testng]")
        && test.records.iter().all(|record| !record.ordered)
}

/// What the tests' history, and the edits to code and resources, are likely to select.
fn foresee(catalog: &Catalog, now: &Context, is_edited: &(dyn Fn(&str) -> bool + Sync)) -> Selection {
    let baseline = catalog.index;
    let mut records: Vec<&Record> = baseline.tests.values().flat_map(|test| &test.records).collect();
    records.sort_by_key(|record| Reverse(record.at));
    let mut unseen: RoaringBitmap = baseline.classes.iter().map(|class| class.id).collect();
    let mut latest: BTreeMap<&str, &Vec<u8>> = BTreeMap::new();
    for ids in records.into_iter().flat_map(|record| [&record.executed, &record.inherited]) {
        for class in (&unseen & ids).into_iter().map(|id| baseline.class_of(id)) {
            unseen.remove(class.id);
            latest.entry(&class.name).or_insert(&class.bytes);
        }
    }
    let read = |name: &str| match latest.get(name) {
        Some(&bytes) if !is_edited(name) => Some(bytes.clone()),
        _ => catalog.read(name),
    };
    let edited = Catalog::reading(baseline, &read);
    let (then, now) = (&baseline.context.sources, &now.sources);
    let paths = then.keys().chain(now.keys()).filter(|path| then.get(*path) != now.get(*path));
    let resources = paths.filter(|path| sources::kind(path) == Some(SourceKind::Resource));
    let resources = resources.map(|path| Edit::of_resource(path, then.get(path).zip(now.get(path)).is_none()));
    let resources = Vec::from_iter(resources);
    // No input is measured, so all seem to have changed.
    let mut facts = rules::facts::stale(&edited, &|_| Digest::MAX);
    facts.retain(|&at, _| match &baseline.facts[at as usize] {
        Fact::Input(input, _) => resources.iter().any(|is_it| is_it(input)),
        _ => true,
    });
    decide::foresee(&edited, &Changes { triggers: rules::code_triggers(&edited), facts, everything: None })
}
