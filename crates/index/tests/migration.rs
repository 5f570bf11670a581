//! `format-1.index` is what the last release of that format recorded for `examples/checkout`.

use br_index::format::{self, Effort};
use br_index::{Fact, Input, Project, Record, Setting, TaskIndex, Test, World};
use std::collections::BTreeMap;

const INDEX: &[u8] = include_bytes!("format-1.index");
const VERSION_AT: usize = 8;
const HEADER_SIZE: usize = 28;

fn payload(frame: &[u8]) -> Vec<u8> {
    zstd::decode_all(&frame[HEADER_SIZE..]).unwrap()
}

fn old_record(r: &Record) -> impl serde::Serialize {
    let sets = (&r.executed, &r.inherited, &r.facts);
    (r.outcome, r.at, r.micros, r.executions, sets, &r.producers, &r.feeders, &r.watched, r.ordered)
}

fn old_test(test: &Test) -> impl serde::Serialize {
    (&test.name, Vec::from_iter(test.records.iter().map(old_record)), test.tagged_always, test.probation, test.owed)
}

fn in_format_1(index: &TaskIndex) -> Vec<u8> {
    let tests: BTreeMap<_, _> = index.tests.iter().map(|(id, test)| (id, old_test(test))).collect();
    let old = (&index.context, &index.classes, &index.facts, &index.jdk_types, tests, &index.inventory);
    let mut frame = format::encode(&old, Effort::Fast);
    frame[VERSION_AT] = 1;
    frame
}

#[test]
fn feeders_become_watched() {
    let (mut index, _): (TaskIndex, _) = format::decode(INDEX).unwrap();
    let record = &mut index.tests.values_mut().next().unwrap().records[0];
    (record.feeders, record.watched) = (vec!["a".into(), "b".into()], vec!["b".into(), "c".into()]);
    let (index, _): (TaskIndex, _) = format::decode(&in_format_1(&index)).unwrap();
    assert_eq!(index.tests.values().next().unwrap().records[0].watched, ["a", "b", "c"]);
}

/// So all that selection reads is as it was.
#[test]
fn a_migrated_index_still_holds_every_byte() {
    assert_eq!(INDEX[VERSION_AT], 1);
    let (index, _): (TaskIndex, _) = format::decode(INDEX).unwrap();
    assert_eq!(index.tests.len(), 10);
    assert!(index.tests.values().all(|test| test.records[0].is_evidence() && test.records[0].footprint.is_empty()));

    assert!(payload(&in_format_1(&index)) == payload(INDEX));
    assert_eq!(format::decode::<TaskIndex>(&format::encode(&index, Effort::Compact)).unwrap().0, index);
}

/// They do not name the tests that left them a setting.
#[test]
fn records_under_earlier_rules_no_longer_hold_with_the_same_runner() {
    let (index, _): (TaskIndex, _) = format::decode(INDEX).unwrap();
    let runner = Input::Setting(Setting::Runner);
    let recorded = index.facts.get_index_of(&Fact::Input(runner.clone(), index.context.runner)).unwrap();
    assert!(index.tests.values().all(|test| test.records[0].facts.contains(recorded as u32)));
    let world = World::new(Project::at(env!("CARGO_TARGET_TMPDIR").into()), index.context.clone());
    assert_ne!(world.measure(&runner), index.context.runner);
}
