//! What a test's records, newest first, say about its flakiness, and which of them are worth keeping.
//!
//! Probation follows from the records alone, so that it comes out the same whichever machine saw the failure and
//! whichever the pass, and so that an old copy of a failure does not start a served probation again.

use br_index::{Fact, Input, Outcome, Record, Setting, TaskIndex, Test};
use rustc_hash::FxHashMap;

pub const PROBATION: u8 = 5;
/// Enough to switch between a few branches without running anything again.
const MAX_PASSES: usize = 3;
const MAX_FAILURES: usize = 2;
/// How many pairs of a JDK and a locale keep records side by side.
const MAX_PLATFORMS: usize = 12;

pub fn after(probation: u8, outcome: Outcome) -> u8 {
    match outcome {
        Outcome::Failed if probation > 0 => PROBATION,
        Outcome::Passed | Outcome::Skipped => probation.saturating_sub(1),
        _ => probation,
    }
}

/// How many more times in a row the test must pass.
pub fn probation(index: &TaskIndex, records: &[Record]) -> u8 {
    records.iter().rev().fold(0, |left, record| match contradiction(index, records, record) {
        Some(_) => PROBATION,
        None => after(left, record.outcome),
    })
}

/// The position of a pass on the content on which `record` failed.
fn contradiction(index: &TaskIndex, records: &[Record], record: &Record) -> Option<usize> {
    let passes_there = |other: &Record| other.outcome == Outcome::Passed && same_content(index, other, record);
    (record.outcome == Outcome::Failed).then(|| records.iter().position(passes_there)).flatten()
}

/// Writes down a failure that only the test's counter knows of, such as one that a rerun in the same JVM made good.
pub fn account_for_probation(index: &TaskIndex, test: &mut Test) {
    if test.probation > probation(index, &test.records)
        && let Some(pass) = test.records.first().filter(|record| record.outcome == Outcome::Passed)
    {
        test.records.insert(1, Record { outcome: Outcome::Failed, at: pass.at.saturating_sub(1), ..pass.clone() });
    }
}

pub fn trimmed(index: &TaskIndex, records: Vec<Record>) -> Vec<Record> {
    let mut platforms: Vec<(Vec<u32>, Vec<usize>)> = vec![];
    for (at, record) in records.iter().enumerate() {
        // So few records fit whatever their platforms are.
        let platform = if records.len() > MAX_FAILURES { platform(index, record) } else { vec![] };
        match platforms.iter_mut().find(|(known, _)| *known == platform) {
            Some((_, positions)) => positions.push(at),
            None => platforms.push((platform, vec![at])),
        }
    }
    let mut is_kept = vec![false; records.len()];
    for (_, positions) in platforms.into_iter().take(MAX_PLATFORMS) {
        let (mut passes, mut failures) = (Vec::<&Record>::new(), 0);
        for at in positions {
            let record = &records[at];
            if !record.is_evidence() {
                failures += 1;
                // The older passes go too, or one of them would be evidence for the content that failed.
                if failures > MAX_FAILURES {
                    break;
                }
                is_kept[at] = true;
                if let Some(pass) = contradiction(index, &records, record) {
                    let since = (0..at).rev().filter(|&later| records[later].is_evidence()).take(PROBATION.into());
                    since.chain([pass]).for_each(|needed| is_kept[needed] = true);
                }
            } else if passes.len() < MAX_PASSES && !passes.iter().any(|newer| same_content(index, record, newer)) {
                passes.push(record);
                is_kept[at] = true;
            }
        }
    }
    records.into_iter().zip(is_kept).filter_map(|(record, is_kept)| is_kept.then_some(record)).collect()
}

fn platform(index: &TaskIndex, record: &Record) -> Vec<u32> {
    let is_platform = |fact: &Fact| matches!(fact, Fact::Input(Input::Setting(Setting::Jdk | Setting::Locale), _));
    record.facts.iter().filter(|&fact| is_platform(&index.facts[fact as usize])).collect()
}

/// Whether two records agree on every class and input that both name.
pub fn same_content(index: &TaskIndex, old: &Record, new: &Record) -> bool {
    let (old_ids, new_ids) = (&old.executed | &old.inherited, &new.executed | &new.inherited);
    let classes = |ids: roaring::RoaringBitmap| {
        ids.into_iter().map(|id| (id, index.class_of(id))).filter(|(id, class)| class.id == *id)
    };
    let only_old: FxHashMap<_, _> = classes(&old_ids - &new_ids).map(|(id, class)| (&class.name, id)).collect();
    let inputs = |facts: roaring::RoaringBitmap| {
        facts.into_iter().filter_map(|fact| match &index.facts[fact as usize] {
            Fact::Input(input, digest) => Some((input, digest)),
            _ => None,
        })
    };
    let old_inputs: FxHashMap<_, _> = inputs(&old.facts - &new.facts).collect();
    !classes(&new_ids - &old_ids).any(|(_, class)| only_old.contains_key(&class.name))
        && !inputs(&new.facts - &old.facts).any(|(input, _)| old_inputs.contains_key(input))
}
