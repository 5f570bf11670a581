//! Adds a new record to a test's history.

use br_index::{Fact, Outcome, Record, TaskIndex, TestName};
use rustc_hash::{FxHashMap, FxHashSet};

/// Enough to switch between a few branches without running anything again.
const MAX_RECORDS: usize = 3;
const PROBATION: u8 = 5;

pub struct Fresh {
    pub id: String,
    pub name: TestName,
    pub record: Record,
    pub tagged_always: bool,
    /// It failed, then passed when the build tool ran it again.
    pub is_flaky: bool,
}

/// `ran` are all the tests that ran in the same JVM.
pub fn add(
    index: &mut TaskIndex,
    Fresh { id, name, mut record, tagged_always, is_flaky }: Fresh,
    ran: &FxHashSet<String>,
) {
    let mut test = index.tests.remove(&id).unwrap_or_default();
    let feeders = test.records.first().into_iter().flat_map(|old| old.feeders.iter().chain(&old.watched));

    record.watched.extend(feeders.filter(|id| !ran.contains(*id)).cloned());
    record.watched.sort();
    record.watched.dedup();
    let (superseded, others): (Vec<_>, Vec<_>) =
        test.records.drain(..).partition(|old| same_content(index, old, &record));
    let outcomes = || superseded.iter().chain([&record]).map(|record| record.outcome);
    let failed_before = superseded.iter().find(|old| old.outcome == Outcome::Failed);
    if is_flaky
        || (outcomes().any(|outcome| outcome == Outcome::Failed)
            && outcomes().any(|outcome| outcome == Outcome::Passed))
    {
        test.probation = PROBATION;
    }
    match record.outcome {
        Outcome::Failed if test.probation > 0 => test.probation = PROBATION,
        Outcome::Passed | Outcome::Skipped => test.probation = test.probation.saturating_sub(1),
        _ => {}
    }
    // A test that fails for want of another that was skipped cannot tell which, but its earlier records can.
    if record.outcome == Outcome::Failed {
        let earlier = failed_before.into_iter().chain(&superseded).chain(others.first()).flat_map(|old| &old.producers);
        let missing: std::collections::BTreeSet<_> =
            earlier.filter(|id| !record.producers.contains(id)).cloned().collect();
        record.producers.extend(missing);
    }
    test.records =
        [record].into_iter().chain(others.into_iter().filter(Record::is_evidence)).take(MAX_RECORDS).collect();
    (test.name, test.tagged_always, test.owed) = (name, tagged_always, false);
    index.tests.insert(id, test);
}

/// Whether two records agree on every class and input that both name.
fn same_content(index: &TaskIndex, old: &Record, new: &Record) -> bool {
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
