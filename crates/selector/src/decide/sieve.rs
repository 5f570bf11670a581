//! Holds changes against records.

use crate::reason::Reason;
use crate::rules::Trigger;
use br_index::Record;
use roaring::RoaringBitmap;
use std::collections::BTreeMap;

/// Triggers and stale facts, ready to be held against records.
#[derive(Default)]
pub struct Changes {
    pub triggers: Vec<Trigger>,
    pub facts: BTreeMap<u32, Reason>,
    pub everything: Option<Reason>,
}

pub struct Sieve<'s> {
    changes: &'s Changes,
    /// Every id and fact that any change names, to pass most records at a glance.
    ids: RoaringBitmap,
    facts: RoaringBitmap,
}

impl<'s> Sieve<'s> {
    pub fn new(changes: &'s Changes) -> Self {
        let ids = changes.triggers.iter().fold(RoaringBitmap::new(), |all, trigger| all | &trigger.ids);
        Self { changes, ids, facts: changes.facts.keys().copied().collect() }
    }

    pub fn triggers(&self, record: &Record) -> impl Iterator<Item = &'s Trigger> {
        let candidates = if record.has_any(&self.ids) { &self.changes.triggers[..] } else { &[] };
        candidates.iter().filter(|trigger| trigger.selects(record))
    }

    pub fn reason(&self, record: &Record) -> Option<Reason> {
        let fact = || (&self.facts & &record.facts).min().map(|fact| &self.changes.facts[&fact]);
        self.changes.everything.as_ref().or_else(|| Some(&self.triggers(record).next()?.reason)).or_else(fact).cloned()
    }
}
