//! What a test contributes to coverage: what it ran, and the scopes that this would have opened had nobody else.
//! The rest of what it inherits errs on the large side, so a full run need not cover it.

use crate::graph::{Graph, Item, Key, Time};
use crate::program::Program;
use crate::timeline::Timeline;
use br_classfile::{Digest, digest};
use br_index::journal::{Detailed, Observation};
use br_index::{ClassHits, Footprint, bits};
use roaring::RoaringBitmap;
use rustc_hash::FxHashSet;
use std::ops::Range;

pub struct Footprints<'f> {
    timeline: &'f Timeline,
    graph: &'f Graph,
    /// By ascending id.
    classes: Vec<Measured<'f>>,
    /// The blocks that count as run only because their method has one probe for all.
    assumed: RoaringBitmap,
    /// The graph's edges that lead to scopes, by item.
    needs: Vec<Vec<Item>>,
}

struct Measured<'m> {
    detailed: &'m Detailed,
    probes: Range<u32>,
    version: Digest,
    rough: Vec<u8>,
}

impl<'f> Footprints<'f> {
    pub fn new(program: &'f Program, timeline: &'f Timeline, graph: &'f Graph) -> Self {
        let (mut classes, mut assumed, mut measured) = (vec![], RoaringBitmap::new(), RoaringBitmap::new());
        for (loaded, detailed) in program.classes.iter().filter_map(|at| Some((at, at.detailed.as_ref()?))) {
            let (journal, mut rough) = (&loaded.journal, vec![]);
            for &method in [&journal.coarse, &journal.blind, &detailed.rough].into_iter().flatten() {
                bits::set(&mut rough, method.into());
            }
            assumed.extend(journal.coarse.iter().flat_map(|&at| program.probes(loaded.method(at.into())).skip(1)));
            let probes = journal.id + 1..journal.id + 1 + detailed.probes;
            measured.insert_range(probes.clone());
            classes.push(Measured { detailed, probes, version: digest(&journal.bytes), rough });
        }
        let is_scope_that_counts: Vec<bool> = timeline
            .windows
            .iter()
            .map(|window| window.scope.is_some() && !window.all.is_disjoint(&measured))
            .collect();
        let needs = |from: Item| {
            let opens = matches!(
                graph.key(from),
                Some(Key::Initialised(_) | Key::Window(_) | Key::Note(Observation::Used(_), _))
            );
            let is_followed = opens || matches!(graph.key(from), None | Some(Key::Note(..)));
            let is_needed = |to: &Item| match graph.key(*to) {
                Some(&Key::Initialised(id)) => program.with_id(id).is_some(),
                Some(&Key::Window(window)) => opens && is_scope_that_counts[window],
                _ => false,
            };
            if is_followed { graph.successors(from, Time::MAX).filter(is_needed).collect() } else { vec![] }
        };
        Self { timeline, graph, classes, assumed, needs: (0..graph.len() as Item).map(needs).collect() }
    }

    pub fn of(&self, window: usize) -> Footprint {
        let mut reached = FxHashSet::default();
        let mut is_new = |item: Item| reached.insert(item);
        let (mut windows, mut pending): (Vec<usize>, Vec<Item>) = (self.timeline.lineage(window).collect(), vec![]);
        while let Some(number) = windows.pop() {
            let window = &self.timeline.windows[number];
            window.details.iter().for_each(|probe| _ = is_new(probe));
            for item in window.all.iter().chain(self.graph.find(&Key::Window(number))) {
                if is_new(item) || self.graph.key(item) == Some(&Key::Window(number)) {
                    pending.extend(&self.needs[item as usize]);
                }
            }
            while let Some(item) = pending.pop() {
                match self.graph.key(item) {
                    _ if !is_new(item) => {}
                    Some(&Key::Window(scope)) => windows.push(scope),
                    _ => pending.extend(&self.needs[item as usize]),
                }
            }
        }
        let mut fired = Vec::from_iter(reached.into_iter().filter(|probe| !self.assumed.contains(*probe)));
        fired.sort_unstable();
        self.encode(&fired)
    }

    fn encode(&self, mut fired: &[Item]) -> Footprint {
        let (mut footprint, mut probes, mut classes) = (Footprint::default(), vec![], &self.classes[..]);
        while let Some(&next) = fired.first() {
            classes = &classes[classes.partition_point(|class| class.probes.end <= next)..];
            let Some(Measured { detailed, probes: range, version, rough }) = classes.first() else { break };
            let own = fired.split_off(..fired.partition_point(|&probe| probe < range.end)).unwrap_or_default();
            probes.clear();
            for offset in own.iter().filter_map(|probe| probe.checked_sub(range.start)) {
                bits::set(&mut probes, offset);
            }
            if !probes.is_empty() {
                let under_jacoco = detailed.under_jacoco;
                footprint.push(ClassHits { version: *version, under_jacoco, rough, probes: &probes });
            }
        }
        footprint
    }
}
