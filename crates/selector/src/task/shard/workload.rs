//! Foresees how long each test class will take, from nothing that can differ between two jobs of one commit.
//!
//! A compiler's output can differ, so compiled code is compared only where its source has changed. Nor does a stale
//! or generated class file count: a class that has neither a record nor a source file is left to a hash of its name.

use super::owners::{Class, Work};
use crate::catalog::Catalog;
use crate::reason::simple;
use crate::rules;
use br_index::sources::{self, SourceKind};
use br_index::{Context, Digest, Fact, Name, Record, TaskIndex, Test, World, outline};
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
pub fn estimate(catalog: &Catalog, world: &World, takes_all: bool) -> Vec<Class> {
    let baseline = catalog.index;
    let (then, now) = (sources(&baseline.context), sources(&world.context));
    let is_edited = |class: &str| source_of(&then, class) != source_of(&now, class);
    let is_expected = expectation(catalog, &is_edited);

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
    let work = |test: &Test| {
        let micros = test.records.first().map_or(usual, |record| record.micros.max(1));
        let watched = test.records.iter().flat_map(|record| &record.watched).filter_map(|id| baseline.tests.get(id));
        let runs = takes_all || watched.chain([test]).any(&is_expected);
        Work { micros, expected: if runs { micros } else { 0 } }
    };
    let recorded = known.iter().map(|(&unit, tests)| {
        // An edited class may have new tests, which would run in every shard that starts it.
        let is_divisible = tests.iter().all(|(id, test)| stands_alone(baseline, id, test))
            && source_of(&now, unit).is_some()
            && !catalog.hierarchy(unit).iter().any(|class| is_edited(class));
        let mut tests: Vec<(String, Work)> = tests.iter().map(|&(id, test)| (id.clone(), work(test))).collect();
        let total = |part: fn(&Work) -> u64| tests.iter().map(|(_, work)| part(work)).sum();
        let work = Work { micros: total(|work| work.micros), expected: total(|work| work.expected) };
        tests.retain(|_| is_divisible);
        Class { unit: unit.clone(), work, tests }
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
        (tests > 0).then(|| Class { unit: unit.clone(), work: Work { micros, expected: micros }, tests: vec![] })
    });
    recorded.chain(new).collect()
}

/// Whether a test can run without the other tests of its class.
fn stands_alone(baseline: &TaskIndex, id: &str, test: &Test) -> bool {
    let is_sibling = |id: &String| baseline.tests.get(id).is_some_and(|other| other.name.unit == test.name.unit);
    let is_free = |record: &Record| {
        !record.ordered && ![&record.producers, &record.feeders, &record.watched].into_iter().flatten().any(is_sibling)
    };
    !test.name.method.is_empty()
        && !id.contains("[suite:")
        && !id.contains("testng]")
        && test.records.iter().all(is_free)
}

/// Tells whether a test's history, or the edits to the code, are likely to select it.
fn expectation(catalog: &Catalog, is_edited: &(dyn Fn(&str) -> bool + Sync)) -> impl Fn(&Test) -> bool + use<> {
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
        _ => (catalog.read)(name),
    };
    let edited = Catalog::new(baseline, &read);
    let triggers = rules::code_triggers(&edited);
    let ids = triggers.iter().fold(RoaringBitmap::new(), |all, trigger| all | &trigger.ids);
    let stale = rules::facts::stale(&edited, &|_| br_index::ABSENT).into_keys();
    let mut facts: RoaringBitmap =
        stale.filter(|&at| matches!(baseline.facts[at as usize], Fact::Reflected(..))).collect();
    facts.extend((0..).zip(&baseline.facts).filter_map(|(at, fact)| matches!(fact, Fact::Unseen(_)).then_some(at)));

    move |test| {
        let is_hit = |record: &Record| {
            !record.facts.is_disjoint(&facts)
                || (record.has_any(&ids) && triggers.iter().any(|trigger| trigger.selects(record)))
        };
        let is_trusted = test.records.first().is_some_and(Record::is_evidence) && test.probation == 0;
        !is_trusted
            || test.owed
            || test.tagged_always
            || test.records.iter().all(|old| !old.is_evidence() || is_hit(old))
    }
}
