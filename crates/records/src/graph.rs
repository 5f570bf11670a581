//! "Who depends on this also depends on that", with the time from which it holds.

use br_index::journal::{Caller, Observation};
use indexmap::IndexSet;
use roaring::RoaringBitmap;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A probe's number, or, past those, the position of a [`Key`]. A class's id means "used the class".
pub type Item = u32;
/// A count of slices.
pub type Time = u32;
pub const ALWAYS: Time = 0;

/// How a window deals with a cell, which is a place where state can wait between tests.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Access {
    Read,
    /// Read by the window's own code.
    OwnRead,
    /// Read by its own code, in an object that it cannot have made.
    Borrowed,
    /// Borrowed, and nothing shows where the object came from.
    Untraced,
    /// It may have a shared object with this field.
    Holder,
    /// Read in what can be reached from this other cell.
    Through(u32),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Key {
    Note(Observation, Caller),
    /// The fact of a note or a library class, without the state that it leads to.
    FactOf(Item),
    /// All that a test, a container or a scope depended on, by its position in the timeline.
    Window(usize),
    /// The caller used a file, property or server that this window left.
    Leftover(usize, Caller),
    /// Needs the class with this id to be initialised.
    Initialised(u32),
    Cell(u32, Access),
    /// Leads on only for a window that reaches both items.
    Both(Item, Item),
    /// Any class of the library with this number.
    LibraryUse(u32),
    /// Whatever the library with this number may have kept.
    LibraryState(u32),
    /// The facts of what that library did when it was first used.
    LibrarySetUp(u32),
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
    /// Where each item leads, from whatever time.
    targets: Vec<RoaringBitmap>,
    latest: Vec<Time>,
    /// For a borrowed field's item, its class's constructors and an item to go on to if none of them is reached.
    pub last_resorts: FxHashMap<Item, (Vec<u32>, Item)>,
}

impl Graph {
    pub fn new(probes: u32) -> Self {
        let (edges, targets) = (vec![vec![]; probes as usize], vec![RoaringBitmap::new(); probes as usize]);
        Self {
            probes,
            keys: IndexSet::default(),
            edges,
            targets,
            latest: vec![ALWAYS; probes as usize],
            last_resorts: FxHashMap::default(),
        }
    }

    pub fn item(&mut self, key: Key) -> Item {
        let (position, is_new) = self.keys.insert_full(key);
        if is_new {
            self.edges.push(vec![]);
            self.targets.push(RoaringBitmap::new());
            self.latest.push(ALWAYS);
        }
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
        self.link_all(from, &[to], since);
    }

    pub fn link_all(&mut self, from: Item, items: &[Item], since: Time) {
        let (edges, targets) = (&mut self.edges[from as usize], &mut self.targets[from as usize]);
        // Edges mostly come in the order of time, and then one that is known holds from an earlier time already.
        let is_in_order = since >= self.latest[from as usize];
        edges.extend(items.iter().filter(|&&to| targets.insert(to) || !is_in_order).map(|&to| (since, to)));
        self.latest[from as usize] = self.latest[from as usize].max(since);
    }

    /// An item that a window reaches once it reaches both of these.
    pub fn both(&mut self, first: Item, second: Item) -> Item {
        if first == second {
            return first;
        }
        let gate = self.item(Key::Both(first, second));
        self.link(first, gate, ALWAYS);
        self.link(second, gate, ALWAYS);
        gate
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
