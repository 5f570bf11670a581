//! Which tests of one class stay in one shard.

use super::owners::Work;
use br_index::{Outcome, Record, Test};
use std::collections::BTreeMap;

/// Parting tests that take less than this gains nothing.
const LEAST_MICROS: u64 = 250_000;

struct Groups<'g> {
    members: Vec<(Work, Vec<&'g String>)>,
    of_test: BTreeMap<&'g String, usize>,
}

/// A test stays with those that it may need. It stays with the others whose stores it read as long as they take no more
/// than `most` together, and selection is not about to part them anyway.
pub fn of(tests: &[(&String, &Test)], work: impl Fn(&String) -> Work, most: Work) -> Vec<(Work, Vec<String>)> {
    let members = tests.iter().map(|(id, _)| (work(id), vec![*id])).collect();
    let mut groups = Groups { members, of_test: tests.iter().map(|(id, _)| *id).zip(0..).collect() };
    for (id, test) in tests {
        let has_failed = test.records.iter().any(|record| record.outcome == Outcome::Failed);
        let read = test.records.iter().flat_map(feeders).filter(|_| has_failed);
        for other in test.records.iter().flat_map(|record| &record.producers).chain(read) {
            groups.join(id, other, |_| true);
        }
    }
    let fits =
        |work: Work| work.micros <= most.micros.max(LEAST_MICROS) && work.expected <= most.expected.max(LEAST_MICROS);
    for (id, test) in tests {
        for other in test.records.iter().flat_map(feeders) {
            groups.join(id, other, |both| fits(both) && (work(id).expected > 0) == (work(other).expected > 0));
        }
    }
    let members = groups.members.into_iter().filter(|(_, ids)| !ids.is_empty());
    members.map(|(work, ids)| (work, ids.into_iter().cloned().collect())).collect()
}

fn feeders(record: &Record) -> impl Iterator<Item = &String> {
    record.feeders.iter().chain(&record.watched)
}

impl Groups<'_> {
    fn join(&mut self, test: &String, other: &String, may: impl FnOnce(Work) -> bool) {
        let own = self.of_test[test];
        let Some(&theirs) = self.of_test.get(other).filter(|&&theirs| theirs != own) else { return };
        let both = [own, theirs].into_iter().map(|group| self.members[group].0).sum();
        if may(both) {
            let (_, moved) = std::mem::take(&mut self.members[own]);
            self.of_test.extend(moved.iter().map(|&id| (id, theirs)));
            self.members[theirs].0 = both;
            self.members[theirs].1.extend(moved);
        }
    }
}
