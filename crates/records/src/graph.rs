//! "Who depends on this also depends on that", with the time from which it holds.

use br_classfile::Name;
use br_index::journal::{Caller, Observation};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// A probe's number, or, past those, the position of a [`Key`]. A class's id means "used the class".
pub type Item = u32;
/// A count of slices.
pub type Time = u32;
pub const ALWAYS: Time = 0;

/// Where state can wait between tests: a field, or a library's hidden state, by the class that guards it.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Cell {
    pub class: Name,
    pub field: Name,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Key {
    Note(Observation, Caller),
    /// All that a test, a container or a scope depended on, by its position in the timeline.
    Window(usize),
    /// Needs the class with this id to be initialised.
    Initialised(u32),
    Read(Cell),
    /// Whatever the library with this number may have kept.
    LibraryState(u32),
    /// Leads on only for a window that has not itself run the probe.
    Unless {
        probe: u32,
        from: Item,
    },
}

pub struct Graph {
    probes: u32,
    keys: IndexSet<Key, FxBuildHasher>,
    edges: Vec<Vec<(Time, Item)>>,
    timed: FxHashMap<(Item, Item), usize>,
    permanent: FxHashSet<(Item, Item)>,
}

impl Graph {
    pub fn new(probes: u32) -> Self {
        let (keys, timed, permanent) = Default::default();
        Self { probes, keys, edges: vec![vec![]; probes as usize], timed, permanent }
    }

    pub fn item(&mut self, key: Key) -> Item {
        let (position, is_new) = self.keys.insert_full(key);
        self.edges.extend(is_new.then(Vec::new));
        self.probes + position as u32
    }

    pub fn find(&self, key: &Key) -> Option<Item> {
        Some(self.probes + self.keys.get_index_of(key)? as u32)
    }

    pub fn key(&self, item: Item) -> Option<&Key> {
        self.keys.get_index(item.checked_sub(self.probes)? as usize)
    }

    pub fn len(&self) -> usize {
        self.edges.len()
    }

    pub fn link(&mut self, from: Item, to: Item, since: Time) {
        let edges = &mut self.edges[from as usize];
        if since == ALWAYS {
            edges.extend(self.permanent.insert((from, to)).then_some((since, to)));
            return;
        }
        let position = *self.timed.entry((from, to)).or_insert_with(|| {
            edges.push((since, to));
            edges.len() - 1
        });
        edges[position].0 = edges[position].0.min(since);
    }

    pub fn link_key(&mut self, from: Item, to: Key, since: Time) {
        let to = self.item(to);
        self.link(from, to, since);
    }

    /// An item that `from` leads to, but only for windows that have not run `probe`.
    pub fn unless(&mut self, from: Item, probe: u32) -> Item {
        let gate = self.item(Key::Unless { probe, from });
        self.link(from, gate, ALWAYS);
        gate
    }

    pub fn successors(&self, item: Item, at: Time) -> impl Iterator<Item = Item> {
        self.edges[item as usize].iter().filter(move |(since, _)| *since <= at).map(|(_, to)| *to)
    }
}
