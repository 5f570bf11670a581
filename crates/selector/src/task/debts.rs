//! The record of a test that is selected for shared state shows no change. Its run is therefore owed until it has
//! happened, even if this run is cut short, leaves the test to another shard, or meets the records of another commit.

use br_index::{Context, Digest, Millis, TaskIndex, outline};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// By test id, and then by the sources under which the debt arose, which the shards of one build share.
#[derive(Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct Debts(BTreeMap<String, BTreeMap<Digest, Debt>>);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
struct Debt {
    is_paid: bool,
    at: Millis,
}

impl Debts {
    pub fn incur(&mut self, id: &str, context: &Context) {
        let sources = outline::combine(context.sources.values().copied());
        self.0.entry(id.into()).or_default().insert(sources, Debt { is_paid: false, at: context.started });
    }

    /// A run pays only the debts that its checkout knew of. One that knew none may have lacked the change.
    pub fn pay(&mut self, id: &str) {
        self.0.get_mut(id).into_iter().flat_map(BTreeMap::values_mut).for_each(|debt| debt.is_paid = true);
    }

    pub fn add(&mut self, other: Self) {
        for (id, debts) in other.0 {
            let known = self.0.entry(id).or_default();
            for (sources, debt) in debts {
                known.entry(sources).and_modify(|known| *known = debt.max(*known)).or_insert(debt);
            }
        }
    }

    /// Marks the tests that are still owed.
    pub fn enforce(&self, index: &mut TaskIndex) {
        for (id, _) in self.0.iter().filter(|(_, debts)| debts.values().any(|debt| !debt.is_paid)) {
            index.tests.entry(id.clone()).and_modify(|test| test.owed = true);
        }
    }

    pub fn forget(&mut self, oldest: Millis) {
        self.0.retain(|_, debts| {
            debts.retain(|_, debt| debt.at >= oldest);
            !debts.is_empty()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_shard_pays_a_debt_and_another_commit_does_not() {
        let owing = |sources: Digest| {
            let mut debts = Debts::default();
            debts.incur("test", &Context { sources: [("Code.java".into(), sources)].into(), ..Context::default() });
            debts
        };
        for (sources, is_owed) in [(1, false), (2, true)] {
            let (mut debts, mut index) = (owing(sources), TaskIndex::default());
            index.tests.insert("test".into(), Default::default());
            debts.pay("test");
            debts.add(owing(1));
            debts.enforce(&mut index);
            assert_eq!(index.tests["test"].owed, is_owed);
        }
    }
}
