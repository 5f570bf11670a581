//! The order in which the selected tests run.

use crate::catalog::Catalog;
use crate::reason::{Cause, simple};
use crate::rules;
use crate::selection::{Selection, Verdict};
use br_index::{Name, Outcome, TaskIndex, World, outline};
use roaring::{MultiOps, RoaringBitmap};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

/// How likely a test is to fail if nothing speaks for it, and if it is new, flaky or was cut short.
const REMOTE: f64 = 0.01;
const DOUBTFUL: f64 = 0.3;
/// What it costs to start any test. Below this, recorded times are noise.
const OVERHEAD_MICROS: f64 = 2000.0;

#[derive(Clone, Copy, Default, PartialEq, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Order {
    #[default]
    Normal,
    FailFast,
    Random(u64),
}

impl FromStr for Order {
    type Err = String;

    /// Plain `random` draws its seed here, so that all tasks of a build share it.
    fn from_str(text: &str) -> Result<Self, String> {
        match (text, text.strip_prefix("random:").map(str::parse)) {
            ("normal", _) => Ok(Self::Normal),
            ("failfast", _) => Ok(Self::FailFast),
            ("random", _) => Ok(Self::Random(br_classfile::digest(&br_index::now().to_le_bytes()) % 1_000_000_000)),
            (_, Some(Ok(seed))) => Ok(Self::Random(seed)),
            _ => Err("the order must be normal, failfast, random, or random:SEED with a whole number".into()),
        }
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Normal => f.write_str("normal"),
            Self::FailFast => f.write_str("failfast"),
            Self::Random(seed) => write!(f, "random:{seed}"),
        }
    }
}

impl TryFrom<String> for Order {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Order> for String {
    fn from(order: Order) -> Self {
        order.to_string()
    }
}

impl Order {
    pub fn seed(self) -> Option<u64> {
        if let Self::Random(seed) = self { Some(seed) } else { None }
    }

    /// For fail-fast, the names of the classes and the `Class#method`s that run, best first among their siblings.
    pub fn ranking(self, index: &TaskIndex, world: &World, selection: &Selection) -> Option<Vec<String>> {
        (self == Self::FailFast).then(|| {
            let change = Change::of(index, world);
            let mut units: BTreeMap<&Name, BTreeMap<&Name, Vec<Bet>>> = BTreeMap::new();
            for (_, verdict) in selection.existing().filter(|(_, verdict)| verdict.runs()) {
                let classes = units.entry(&verdict.name.unit).or_default();
                classes.entry(&verdict.name.class).or_default().push(change.bet(verdict, index));
            }
            // Their new tests have no rank, and so come first.
            for unit in selection.open.keys() {
                let unknown = Bet { names: vec![], has_failed: false, chance: DOUBTFUL, micros: OVERHEAD_MICROS };
                units.entry(unit).or_default().entry(unit).or_default().push(unknown);
            }
            let units = units.into_iter().map(|(unit, classes)| {
                Bet::group(unit, classes.into_iter().map(|(class, tests)| Bet::group(class, tests)).collect())
            });
            Bet::group("", units.collect()).names
        })
    }
}

/// A test, or tests that run in a row, as a way to find a failure.
struct Bet {
    names: Vec<String>,
    has_failed: bool,
    chance: f64,
    /// The time that is expected to pass until it fails or ends.
    micros: f64,
}

impl Bet {
    /// Most chance per time first, which gives the least expected time to a failure.
    fn group(name: &str, mut parts: Vec<Bet>) -> Self {
        let worth = |bet: &Bet| bet.chance / bet.micros;
        parts.sort_by(|a, b| b.has_failed.cmp(&a.has_failed).then(worth(b).total_cmp(&worth(a))));
        let whole = Self { names: vec![name.replace('/', ".")], has_failed: false, chance: 0.0, micros: 0.0 };
        parts.into_iter().fold(whole, |mut whole, part| {
            let reached = 1.0 - whole.chance;
            whole.names.extend(part.names);
            whole.has_failed |= part.has_failed;
            whole.micros += reached * part.micros;
            whole.chance += reached * part.chance;
            whole
        })
    }
}

/// The recorded classes that differ from those on the class path.
struct Change<'c> {
    ids: RoaringBitmap,
    /// The blocks and classes that select tests.
    triggers: RoaringBitmap,
    names: Vec<&'c Name>,
}

impl<'c> Change<'c> {
    fn of(index: &'c TaskIndex, world: &World) -> Self {
        let catalog = Catalog::of(index, world);
        let changed: Vec<_> = index.classes.iter().filter(|version| catalog.is_changed(version)).collect();
        Self {
            ids: changed.iter().flat_map(|version| version.ids()).collect(),
            triggers: rules::code_triggers(&catalog).iter().map(|trigger| &trigger.ids).union(),
            names: changed.iter().map(|version| &version.name).collect(),
        }
    }

    fn bet(&self, verdict: &Verdict, index: &TaskIndex) -> Bet {
        let latest = index.tests.get(&verdict.id).and_then(|test| test.records.first());
        let has_failed = latest.is_some_and(|record| record.outcome == Outcome::Failed);
        // The more of a test's own work lies in changed classes, the more it is about them, if it meets the change itself.
        let share = latest.filter(|record| !record.executed.is_disjoint(&self.triggers)).map_or(0.0, |record| {
            record.executed.intersection_len(&self.ids) as f64 / record.executed.len().max(1) as f64
        });
        let is_named_after = |class: &&Name| simple(&verdict.name.unit).starts_with(simple(outline::top_level(class)));
        let chance = match verdict.reason.cause {
            _ if has_failed => 0.9,
            Cause::New | Cause::Flaky | Cause::Unfinished => DOUBTFUL,
            _ if share > 0.0 && self.names.iter().any(is_named_after) => REMOTE + DOUBTFUL * share.sqrt(),
            _ => REMOTE + DOUBTFUL * share,
        };
        let micros = verdict.micros as f64 + OVERHEAD_MICROS;
        Bet { names: vec![verdict.name.to_string()], has_failed, chance, micros }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bet(name: &str, chance: f64, micros: f64) -> Bet {
        Bet { names: vec![name.into()], has_failed: false, chance, micros }
    }

    #[test]
    fn orders_are_read_as_they_are_printed() {
        for order in [Order::Normal, Order::FailFast, Order::Random(0), Order::Random(u64::MAX)] {
            assert_eq!(order.to_string().parse(), Ok(order));
        }
        assert!("random".parse::<Order>().is_ok_and(|order| order.seed().is_some()));
        for bad in ["", "fast", "random:", "random:-1", "random:x", "normal:1"] {
            assert!(bad.parse::<Order>().is_err(), "{bad}");
        }
    }

    #[test]
    fn failures_come_first_and_then_chance_per_time() {
        let failed = Bet { has_failed: true, ..bet("failed", 0.9, 1e7) };
        let parts = vec![bet("slow", 0.2, 9e5), bet("remote", 0.01, 2e3), bet("close", 0.2, 4e3), failed];
        assert_eq!(Bet::group("a/T", parts).names, ["a.T", "failed", "close", "remote", "slow"]);
    }

    #[test]
    fn a_class_is_charged_for_the_slow_tests_that_come_with_it() {
        let heavy = Bet::group("Heavy", vec![bet("quick", 0.2, 2e3), bet("slow", 0.01, 1e6)]);
        let light = Bet::group("Light", vec![bet("only", 0.1, 2e3)]);
        assert_eq!(Bet::group("", vec![heavy, light]).names, ["", "Light", "only", "Heavy", "quick", "slow"]);
    }
}
