//! Which of each test's records speaks for the code as it is now.

use super::existence;
use super::sieve::{Changes, Sieve};
use crate::catalog::Catalog;
use crate::rules;
use br_index::{Record, TaskIndex, Test, World};
use std::cell::LazyCell;

pub struct Standing<'i> {
    pub id: &'i str,
    pub test: &'i Test,
    pub record: &'i Record,
    /// Code that it depends on has changed since.
    pub is_stale: bool,
}

/// For each test that still exists, its newest record that no change reaches, or else its newest.
pub fn standing<'i>(index: &'i TaskIndex, world: &World) -> Vec<Standing<'i>> {
    let (catalog, exists) = (Catalog::of(index, world), existence(index, world));
    let changes = Changes { triggers: rules::code_triggers(&catalog), ..Changes::default() };
    let sieve = Sieve::new(&changes);
    // Measuring inputs takes long, and matters only where there is a choice.
    let stale_facts = LazyCell::new(|| rules::facts::stale(&catalog, &|input| world.measure(input)));
    let has_same_inputs = |record: &&Record| !stale_facts.keys().any(|&fact| record.facts.contains(fact));
    let choose = |(id, test): (&'i String, &'i Test)| {
        let fitting: Vec<&Record> = test.records.iter().filter(|&old| sieve.triggers(old).next().is_none()).collect();
        let best = if fitting.len() > 1 { fitting.iter().copied().find(has_same_inputs) } else { None };
        let record = best.or(fitting.first().copied()).or(test.records.first())?;
        Some(Standing { id, test, record, is_stale: fitting.is_empty() })
    };
    index.tests.iter().filter(|(id, test)| exists(id, test)).filter_map(choose).collect()
}
