//! The walk through the graph.

use crate::graph::{Access, Graph, Item, Key};
use crate::timeline::Timeline;
use rustc_hash::FxHashSet;

/// The items that a window reaches.
#[derive(Clone)]
pub struct Reach {
    bits: Vec<u64>,
}

impl Reach {
    pub fn new(graph: &Graph) -> Self {
        Self { bits: vec![0; graph.len().div_ceil(64)] }
    }

    /// Adds all that a window reaches, by the edges that held when it ended.
    pub fn extend(&mut self, timeline: &Timeline, graph: &Graph, window: usize) {
        let reach = self;
        let (windows, own) = (&timeline.windows, &timeline.windows[window]);
        let mut pending = vec![];
        let mut opened = FxHashSet::default();
        let mut open = |window: usize, reach: &mut Reach, pending: &mut Vec<Item>| {
            for window in timeline.lineage(window).take_while(|&window| opened.insert(window)) {
                let key = graph.find(&Key::Window(window));
                pending.extend(windows[window].all.iter().chain(key).filter(|&item| reach.insert(item)));
            }
        };
        open(window, reach, &mut pending);
        let accesses = graph.find(&Key::Window(window)).into_iter().flat_map(|item| graph.successors(item, own.end));
        let mut last_resorts = accesses.filter_map(|access| graph.last_resorts.get(&access));
        let mut last_resort = |reach: &mut Reach| {
            let is_needed = |(makers, item): &&(Vec<u32>, Item)| {
                !makers.iter().any(|&probe| reach.contains(probe)) && reach.insert(*item)
            };
            last_resorts.find(is_needed).map(|(_, item)| *item)
        };
        while let Some(item) = pending.pop().or_else(|| last_resort(reach)) {
            if let Some(&Key::Window(other)) = graph.key(item) {
                open(other, reach, &mut pending);
            }
            for next in graph.successors(item, own.end) {
                let is_open = |reach: &Reach| match graph.key(next) {
                    Some(Key::Unless { probe, .. }) => !own.own.contains(*probe),
                    // What an inherited window read with its own code, this one did not.
                    Some(Key::Cell(_, Access::OwnRead)) => {
                        !matches!(graph.key(item), Some(&Key::Window(other)) if other != window)
                    }
                    Some(Key::Both(first, second)) => reach.contains(*first) && reach.contains(*second),
                    _ => true,
                };
                if !reach.contains(next) && is_open(reach) {
                    reach.insert(next);
                    pending.push(next);
                }
            }
        }
    }

    pub fn contains(&self, item: Item) -> bool {
        self.bits[item as usize / 64] >> (item % 64) & 1 == 1
    }

    fn insert(&mut self, item: Item) -> bool {
        let (word, bit) = (&mut self.bits[item as usize / 64], 1 << (item % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }

    pub fn items(&self) -> impl Iterator<Item = Item> {
        self.bits.iter().enumerate().filter(|(_, word)| **word != 0).flat_map(|(at, &word)| {
            let first = at as Item * 64;
            let rest = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            rest.take_while(|&word| word != 0).map(move |word| first + word.trailing_zeros())
        })
    }
}
