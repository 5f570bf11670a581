//! Traces from the index.

use crate::carry;
use crate::code::Code;
use anyhow::Result;
use br_classfile::{Body, Detail, Details, Trace, Ways, digest};
use br_index::{ClassHits, Footprint, Record, TaskIndex, bits};
use br_selector::lookup::Standing;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Stands for "all methods" in [`ClassHits::rough`], where no other set ends in a zero.
const ALL_ROUGH: &[u8] = &[0];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Counting {
    /// A line that an exception left has run.
    Own,
    AsJacoco,
}

/// The tests that ran one version of a class with the same probes.
pub(crate) struct Runs<'r> {
    bytes: &'r [u8],
    pub under_jacoco: bool,
    rough: &'r [u8],
    /// Empty if it ran outside tests.
    tests: Vec<u32>,
    probes: Vec<&'r [u8]>,
}

/// A class file of any version, with a bit for each of its blocks that ran outside tests.
pub struct Executed {
    pub name: br_index::Name,
    pub bytes: Vec<u8>,
    pub blocks: Vec<u8>,
}

impl Executed {
    pub(crate) fn runs(&self) -> Runs<'_> {
        Runs { bytes: &self.bytes, under_jacoco: false, rough: ALL_ROUGH, tests: vec![], probes: vec![&self.blocks] }
    }
}

/// A record from format 1 has no footprint, and gets one from its blocks.
pub(crate) fn footprints<'i>(index: &TaskIndex, tests: &[Standing<'i>]) -> Vec<Cow<'i, Footprint>> {
    let versions = std::sync::LazyLock::new(|| {
        let is_test = |name: &str| index.context.outlines.contains_key(br_index::outline::top_level(name));
        Vec::from_iter(index.classes.iter().filter(|class| !is_test(&class.name)).map(|at| (at, digest(&at.bytes))))
    });
    let from_blocks = |record: &Record| {
        let mut footprint = Footprint::default();
        for &(class, version) in &*versions {
            let mut probes = vec![];
            let ran = record.executed.range(class.block(0)..class.block(class.blocks));
            ran.for_each(|id| bits::set(&mut probes, id - class.block(0)));
            if !probes.is_empty() {
                footprint.push(ClassHits { version, under_jacoco: false, rough: ALL_ROUGH, probes: &probes });
            }
        }
        footprint
    };
    let footprint = |test: &Standing<'i>| match &test.record.footprint {
        footprint if footprint.is_empty() => Cow::Owned(from_blocks(test.record)),
        footprint => Cow::Borrowed(footprint),
    };
    tests.par_iter().map(footprint).collect()
}

/// By the name of the class. The tests are numbered from `first`.
pub(crate) fn by_class<'r>(
    index: &'r TaskIndex,
    footprints: &'r [Cow<Footprint>],
    first: u32,
) -> BTreeMap<&'r str, Vec<Runs<'r>>> {
    let mut by_version: FxHashMap<_, Vec<Runs>> = FxHashMap::default();
    for (test, footprint) in (first..).zip(footprints) {
        for ClassHits { version, under_jacoco, rough, probes } in footprint.classes() {
            let groups = by_version.entry(version).or_default();
            let same = groups.iter().position(|runs| (runs.under_jacoco, runs.rough) == (under_jacoco, rough));
            let at = same.unwrap_or_else(|| {
                groups.push(Runs { bytes: &[], under_jacoco, rough, tests: vec![], probes: vec![] });
                groups.len() - 1
            });
            groups[at].tests.push(test);
            groups[at].probes.push(probes);
        }
    }
    let mut by_name: BTreeMap<&str, Vec<Runs>> = BTreeMap::new();
    for class in &index.classes {
        for runs in by_version.remove(&digest(&class.bytes)).into_iter().flatten() {
            by_name.entry(&class.name).or_default().push(Runs { bytes: &class.bytes, ..runs });
        }
    }
    by_name
}

impl Runs<'_> {
    pub fn is_migrated(&self) -> bool {
        self.rough == ALL_ROUGH
    }

    /// Calls `found` with the number of a method of `current`, a trace of it, and the test of each of the trace's bits.
    /// Returns the numbers of the methods that ran with too few probes.
    pub fn trace(
        &self,
        current: &Code,
        counting: Counting,
        mut found: impl FnMut(usize, &Trace, &[u32]),
    ) -> Result<Vec<usize>> {
        let other = (self.bytes != current.bytes).then(|| Code::parse(self.bytes)).transpose()?;
        let old = other.as_ref().unwrap_or(current);
        let (details, bridges, mut rough) = (Details::of(&old.class), carry::bridges(old, current), vec![]);
        for (first, probes) in (0..).step_by(64).zip(self.probes.chunks(64)) {
            let mut hits = vec![0u64; details.probe_count as usize];
            for (bit, probes) in probes.iter().enumerate() {
                let fired = bits::numbers(probes).take_while(|&probe| probe < details.probe_count);
                fired.for_each(|probe| hits[probe as usize] |= 1 << bit);
            }
            for bridge in &bridges {
                let (method, ways) = (&old.class.methods[bridge.old], &old.ways[bridge.old]);
                if method.blocks.clone().all(|block| hits[block as usize] == 0) {
                    continue;
                }
                let detail = match counting {
                    _ if self.is_migrated() => Detail::Blocks,
                    _ if bits::has(self.rough, bridge.old as u32) => {
                        rough.push(bridge.new);
                        Detail::Blocks
                    }
                    Counting::Own => Detail::Lines,
                    Counting::AsJacoco => Detail::Returns,
                };
                let mut trace = Trace::read(method, ways, &details.sites[bridge.old], detail, |at| hits[at as usize]);
                if counting == Counting::Own {
                    finish_lines(&method.body, ways, &mut trace);
                }
                found(bridge.new, &bridge.carry(old, current, &trace), &self.tests[first..]);
            }
        }
        Ok(rough)
    }
}

/// Counts the straight rest of a line that an exception left, whether or not a probe happens to stand in it.
fn finish_lines(body: &Body, ways: &Ways, trace: &mut Trace) {
    for (index, pair) in body.instructions.windows(2).enumerate() {
        if pair[0].line == pair[1].line && ways.targets[ways.from(index)] == [index + 1] {
            trace.started[index + 1] |= trace.started[index];
            trace.taken[ways.from(index).start] |= trace.started[index];
        }
    }
}
