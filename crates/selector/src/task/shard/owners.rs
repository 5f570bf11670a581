//! Deals work to the shards: the longest piece first, each to the shard that has the least so far.

use br_classfile::Digester;
use br_index::{Digest, Name};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Each shard that gets a part of a class repeats its set-up, so a class is divided only if it would fill more than
/// this part of a shard.
const LARGEST_PIECE: u64 = 4;

#[derive(Clone, Copy, Default, Debug)]
pub struct Work {
    pub micros: u64,
    /// The part that is likely to be selected.
    pub expected: u64,
}

#[derive(Debug)]
pub struct Class {
    pub unit: Name,
    pub work: Work,
    /// The ids of its tests, in groups that may run apart. Empty if it runs whole.
    pub parts: Vec<(Work, Vec<String>)>,
}

impl Work {
    /// The most that should go undivided, if this is all the work.
    pub fn largest_piece(self, shards: u32) -> Self {
        let pieces = u64::from(shards) * LARGEST_PIECE;
        Self { micros: self.micros / pieces, expected: self.expected / pieces }
    }
}

impl std::iter::Sum for Work {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |all, one| Self {
            micros: all.micros + one.micros,
            expected: all.expected + one.expected,
        })
    }
}

/// Shards are numbered from 0 here.
pub struct Owners {
    count: u32,
    classes: BTreeMap<Name, u32>,
    /// The tests of divided classes. A test that is not listed goes with its class.
    tests: BTreeMap<String, (Name, u32)>,
}

impl Owners {
    pub fn of(task: &str, count: u32, classes: Vec<Class>) -> Self {
        let limit = classes.iter().map(|class| class.work).sum::<Work>().largest_piece(count);
        let mut pieces: Vec<(Work, &Name, &[String])> = vec![];
        for Class { unit, work, parts } in &classes {
            match !parts.is_empty() && (work.micros > limit.micros || work.expected > limit.expected) {
                true => pieces.extend(parts.iter().map(|(work, ids)| (*work, unit, &ids[..]))),
                false => pieces.push((*work, unit, &[])),
            }
        }
        // The rest is balanced too, for the changes that select more than was expected.
        pieces.sort_by_key(|&(work, unit, ids)| (Reverse((work.expected, work.micros)), unit, ids));

        let mut owners = Self { count, classes: BTreeMap::new(), tests: BTreeMap::new() };
        let mut loads = vec![Work::default(); count as usize];
        // Each task starts at another shard, or the first would get the longest class of every module.
        let first = owners.by_name(task);
        for (work, unit, ids) in pieces {
            let load = |shard: &u32| {
                let load = loads[*shard as usize];
                (if work.expected > 0 { load.expected } else { 0 }, load.micros)
            };
            let shard = (first..count).chain(0..first).min_by_key(load).unwrap_or_default();
            loads[shard as usize].micros += work.micros;
            loads[shard as usize].expected += work.expected;
            owners.classes.entry(unit.clone()).or_insert(shard);
            owners.tests.extend(ids.iter().map(|id| (id.clone(), (unit.clone(), shard))));
        }
        owners
    }

    fn by_name(&self, name: &str) -> u32 {
        (br_classfile::digest(name.as_bytes()) % u64::from(self.count)) as u32
    }

    pub fn of_class(&self, unit: &str) -> u32 {
        self.classes.get(unit).copied().unwrap_or_else(|| self.by_name(unit))
    }

    pub fn of_test(&self, id: &str) -> Option<u32> {
        Some(self.tests.get(id)?.1)
    }

    /// The id, class and owner of each test of a divided class.
    pub fn single_tests(&self) -> impl Iterator<Item = (&String, &Name, u32)> {
        self.tests.iter().map(|(id, (unit, shard))| (id, unit, *shard))
    }

    pub fn digest(&self) -> Digest {
        let mut digester = Digester::default();
        let classes = self.classes.iter().map(|(unit, shard)| (&**unit, *shard));
        for (name, shard) in classes.chain(self.single_tests().map(|(id, _, shard)| (&**id, shard))) {
            digester.bytes(name).number(shard.into());
        }
        digester.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn shards_differ_by_at_most_one_piece_in_whatever_order_classes_come(
            times in prop::collection::vec(prop::collection::vec((1..100_000u64, any::<bool>()), 1..20), 1..30),
            count in 1..9u32,
        ) {
            let classes = || times.iter().enumerate().map(|(class, tests)| {
                let work = |&(micros, is_expected): &(u64, bool)| Work { micros, expected: micros * u64::from(is_expected) };
                let parts: Vec<_> = (0..).zip(tests).map(|(test, time)| (work(time), vec![format!("{class}#{test}")])).collect();
                Class { unit: class.to_string().into(), work: parts.iter().map(|(work, _)| *work).sum(), parts }
            });
            let owners = Owners::of("test", count, classes().collect());
            prop_assert_eq!(owners.digest(), Owners::of("test", count, classes().rev().collect()).digest());

            let mut loads = vec![0; count as usize];
            for class in classes() {
                for (work, ids) in class.parts {
                    loads[owners.of_test(&ids[0]).unwrap_or(owners.of_class(&class.unit)) as usize] += work.expected;
                }
            }
            let largest = 100_000.max(loads.iter().sum::<u64>() / (u64::from(count) * LARGEST_PIECE));
            prop_assert!(loads.iter().max().unwrap() - loads.iter().min().unwrap() <= largest, "{:?}", loads);
        }
    }
}
