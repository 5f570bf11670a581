//! A task's records as they pass between checkouts.

use super::{History, Loaded};
use br_index::format::{self, Effort, FormatError};
use br_index::{Context, Millis, Name, Store, StoreError, TaskIndex};
use br_records::merge;
use std::collections::BTreeSet;

#[derive(Default, PartialEq, Debug)]
pub struct Records {
    pub index: TaskIndex,
    pub history: History,
}

/// Whose set-up a checkout takes for `select`, until it has run the task itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Whose {
    First,
    Latest,
}

impl From<Loaded> for Records {
    fn from(loaded: Loaded) -> Self {
        Self { index: loaded.index, history: loaded.history }
    }
}

impl Records {
    /// The contents of an index file and of a history file.
    pub fn encode(&self) -> [Vec<u8>; 2] {
        [format::encode(&self.index, Effort::Compact), format::encode(&self.history, Effort::Compact)]
    }

    pub fn decode([index, history]: [&[u8]; 2]) -> Result<Self, FormatError> {
        Ok(Self { index: Store::decode(index)?, history: format::decode(history)?.0 })
    }

    /// Joins the records of one task. The result is the same in whatever order and groups they are joined.
    pub fn union(sides: Vec<Self>) -> Self {
        let (mut history, mut indexes, mut units) = (History::default(), vec![], BTreeSet::<Name>::new());
        for mut side in sides {
            side.history.copy_inventory(&side.index, |_, _| false);
            history.add(side.history);
            units.extend(side.index.inventory.keys().cloned());
            indexes.push(side.index);
        }
        let mut index = merge::union(indexes);
        history.debts.enforce(&mut index);
        let newest = |unit: Name| Some((unit.clone(), history.newest_inventory(&unit, &index, |_| true)?));
        index.inventory = units.into_iter().filter_map(newest).collect();
        Self { index, history }
    }

    /// Keeps a bounded number of records for each test, and none from before `oldest`.
    pub fn prune(&mut self, oldest: Millis) {
        merge::trim(&mut self.index);
        forget(&mut self.index, &mut self.history, oldest);
    }

    /// Changes what a store holds, under its lock. Journals stay as they are, since a build may be waiting to fold
    /// them. A damaged index is set aside.
    pub fn update(store: &Store, change: impl FnOnce(Self) -> Self) -> Result<(), StoreError> {
        let _lock = store.lock()?;
        let index = match store.load() {
            Err(StoreError::Format { path, cause: FormatError::Truncated | FormatError::Damaged(_) }) => {
                Store::set_aside(&path).map(|_| TaskIndex::default())?
            }
            loaded => loaded?,
        };
        let changed = change(Self { index, history: History::load(store) });
        store.save(&changed.index)?;
        changed.history.save(store)
    }

    /// Joins other checkouts' records to this one's. Its own set-up stays, because only that tells which of its
    /// source files are compiled.
    pub fn absorb(self, mut others: Vec<Self>, whose: Whose) -> Self {
        let context = &self.index.context;
        let is_own = !context.task.is_empty() && self.history.adopted != Some(context.started);
        let first = others.first().filter(|_| whose == Whose::First).map(|first| &first.index.context);
        let kept: Option<Context> = if is_own { Some(context.clone()) } else { first.cloned() };
        others.push(self);
        let mut all = Self::union(others);
        all.index.context = kept.unwrap_or(all.index.context);
        all.history.adopted = (!is_own).then_some(all.index.context.started);
        all
    }
}

pub(super) fn forget(index: &mut TaskIndex, history: &mut History, oldest: Millis) {
    let listed: BTreeSet<String> = index.listed_tests().cloned().collect();
    index.tests.retain(|id, test| {
        test.records.retain(|record| record.at >= oldest);
        !test.records.is_empty() || listed.contains(id)
    });
    index.prune();
    history.forget(oldest);
}
