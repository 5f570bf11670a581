//! Adds a new record to a test's history, and joins whole indexes.

mod history;
mod renumber;
#[cfg(test)]
mod tests;
mod union;

pub use union::{add_jdk_types, union};

use br_index::{Outcome, Record, TaskIndex, TestName};
use history::PROBATION;
use rustc_hash::FxHashSet;

pub(crate) struct Fresh {
    pub id: String,
    pub name: TestName,
    pub record: Record,
    pub tagged_always: bool,
    /// It failed, then passed when the build tool ran it again.
    pub is_flaky: bool,
}

/// `ran` are all the tests that ran in the same JVM.
pub(crate) fn add(
    index: &mut TaskIndex,
    Fresh { id, name, mut record, tagged_always, is_flaky }: Fresh,
    ran: &FxHashSet<String>,
) {
    let mut test = index.tests.remove(&id).unwrap_or_default();
    let feeders = test.records.first().into_iter().flat_map(|old| old.feeders.iter().chain(&old.watched));

    record.watched.extend(feeders.filter(|id| !ran.contains(*id)).cloned());
    record.watched.sort();
    record.watched.dedup();
    // A test that fails for want of another that was skipped cannot tell which, but its earlier records can.
    if record.outcome == Outcome::Failed {
        let (same, others): (Vec<_>, Vec<_>) =
            test.records.iter().partition(|old| history::same_content(index, old, &record));
        let earlier = same.iter().chain(others.first()).flat_map(|old| &old.producers);
        let missing: std::collections::BTreeSet<_> =
            earlier.filter(|id| !record.producers.contains(id)).cloned().collect();
        record.producers.extend(missing);
    }
    // On the branch that has the tag, its records must not start to count.
    if test.tagged_always && !tagged_always {
        test.records.clear();
    }
    test.probation = history::after(if is_flaky { PROBATION } else { test.probation }, record.outcome);
    test.records.insert(0, record);
    history::account_for_probation(index, &mut test);
    test.probation = test.probation.max(history::probation(index, &test.records));
    test.records = history::trimmed(index, test.records);
    (test.name, test.tagged_always, test.owed) = (name, tagged_always, false);
    index.tests.insert(id, test);
}

/// Cuts the history of each test down to the records that are worth keeping.
pub fn trim(index: &mut TaskIndex) {
    let mut tests = std::mem::take(&mut index.tests);
    for test in tests.values_mut() {
        test.records = history::trimmed(index, std::mem::take(&mut test.records));
    }
    index.tests = tests;
}
