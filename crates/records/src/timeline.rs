//! What happened during each test, container and scope.
//!
//! A slice belongs to every active node that has no active child, and to every open scope, whichever thread it
//! came from. What happens outside all nodes belongs to the root, and so to every test of the JVM. The time between two
//! children is kept apart from their container where the engine shows that it did nothing then.

mod leftovers;
mod replay;

use crate::graph::{Item, Time};
use crate::program::Program;
use br_classfile::Name;
use br_index::Context;
use br_index::journal::{Node, Scope, Status};
use indexmap::IndexMap;
use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};

pub const ROOT: usize = 0;

#[derive(Default)]
pub struct Window {
    /// The container's window. Scopes and the root have none.
    pub parent: Option<usize>,
    pub scope: Option<Scope>,
    /// Whether it is a scope or a container, whose objects other windows go on to use.
    pub serves_others: bool,
    pub start: Time,
    pub end: Time,
    pub all: RoaringBitmap,
    /// `all`, less what ran in the scopes that this window's own thread opened.
    pub own: RoaringBitmap,
    /// The probes that only coverage reads, which `all` is without.
    pub details: RoaringBitmap,
}

pub struct NodeRun {
    pub node: Node,
    pub window: usize,
    pub started: bool,
    /// The worst of its runs, if it ran again after a failure.
    pub status: Option<Status>,
    pub passed_on_rerun: bool,
    pub micros: u64,
    pub executions: u32,
    /// For a test with a declared place, the tests that it says it depends on.
    pub prerequisites: Option<Vec<String>>,
}

/// When a note was first taken, and whether only ever while a Spring context was being built.
pub struct Noted {
    pub item: Item,
    pub time: Time,
    pub in_context: bool,
}

pub struct Timeline {
    pub context: Context,
    pub windows: Vec<Window>,
    pub nodes: IndexMap<String, NodeRun>,
    pub scopes: FxHashMap<Scope, usize>,
    /// For a container's window, the one for the time between its children.
    pub gaps: FxHashMap<usize, usize>,
    pub notes: Vec<Noted>,
    /// The window behind each leftover that can send its reader another way: a property, a default or a file's content.
    pub setters: FxHashMap<Item, usize>,
    /// When each probe first fired.
    pub first_hit: Vec<Option<Time>>,
    /// The ids of the test classes, with their supertypes and outer classes.
    pub test_classes: FxHashSet<u32>,
    pub loaded_in_discovery: Vec<u32>,
    pub has_framework: bool,
    /// Whether the framework ran something, and came to the end of all that it began.
    pub is_done: bool,
    pub fault: Option<String>,
}

impl Timeline {
    /// A window and those of its containers, innermost first.
    pub fn lineage(&self, window: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(window), |&window| self.windows[window].parent)
    }
}

/// The classes whose declarations the framework reads to run a class: its hierarchy, and that of its outer classes.
pub fn test_hierarchy<'p>(program: &'p Program, class: &Name) -> impl Iterator<Item = &'p crate::program::Loaded> {
    let outers = std::iter::successors(program.named(class), |inner| program.named(inner.class.outer.as_ref()?));
    outers.take(64).flat_map(|loaded| program.hierarchy(&loaded.class.name))
}
