//! Which earlier tests a test may need in order to behave as it did.

use super::{Reach, Recorder, test_name};
use crate::graph::Key;
use crate::program::Program;
use crate::state::Publishers;
use crate::timeline::{NodeRun, Timeline, test_hierarchy};
use br_classfile::Name;
use br_index::journal::Scope;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// How many producers from other classes a record names.
const MAX_PRODUCERS: usize = 50;

/// For each test class, with its supertypes and outer classes, the containers that ran it, earliest first.
pub fn containers(program: &Program, timeline: &Timeline) -> FxHashMap<u32, Vec<usize>> {
    let mut runs = Vec::from_iter(timeline.nodes.values().filter(|run| run.started && run.node.method.is_none()));
    runs.sort_by_key(|run| timeline.windows[run.window].start);
    let mut containers: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
    for run in runs {
        for loaded in run.node.class.iter().flat_map(|class| test_hierarchy(program, class)) {
            containers.entry(loaded.journal.id).or_default().push(run.window);
        }
    }
    containers
}

impl Recorder<'_> {
    pub(super) fn is_ordered(&self, class: &Name) -> bool {
        test_hierarchy(self.program, class).any(|loaded| br_index::outline::declares_order(&loaded.class))
    }

    /// The windows that stored to a field which the test read.
    pub(super) fn publishers(reach: &Reach, publishers: &Publishers) -> BTreeSet<usize> {
        publishers.iter().filter(|(item, _)| reach.contains(**item)).flat_map(|(_, windows)| windows).copied().collect()
    }

    /// The windows whose whole records the test inherits, as it does when they left it a file or a property.
    pub(super) fn benefactors(&self, reach: &Reach) -> BTreeSet<usize> {
        let windows = reach.items().filter_map(|item| match self.graph.key(item)? {
            Key::Window(window) => Some(*window),
            _ => None,
        });
        windows.collect()
    }

    /// The tests without which this one may take another way than in the whole suite, and so be recorded wrongly.
    pub(super) fn setters(&self, run: &NodeRun, reach: &Reach) -> BTreeSet<usize> {
        let own = Vec::from_iter(self.timeline.lineage(run.window));
        let of_leftovers =
            self.timeline.setters.iter().filter(|(item, _)| reach.contains(**item)).map(|(_, setter)| *setter);
        let windows = BTreeSet::from_iter(of_leftovers.chain(self.writers.setters(&own, |item| reach.contains(item))));
        let others = windows.into_iter().filter(|window| !own.contains(window));
        others.filter_map(|window| self.first_test(self.node_behind(window, &own)?)).collect()
    }

    /// A node's own window, or for the initialiser of a test class the first container of that class. Any other scope
    /// runs again for whoever needs it, as does that initialiser for the `readers` of its own class.
    fn node_behind(&self, window: usize, readers: &[usize]) -> Option<usize> {
        match self.timeline.windows[window].scope {
            None => Some(window),
            Some(Scope::Initialiser(id)) => {
                let containers = self.containers.get(&id)?;
                containers.first().copied().filter(|_| !containers.iter().any(|container| readers.contains(container)))
            }
            Some(_) => None,
        }
    }

    fn first_test(&self, window: usize) -> Option<usize> {
        let Some(children) = self.children.get(&window) else { return Some(window) };
        let started = children.iter().filter(|child| child.started);
        self.first_test(started.min_by_key(|child| self.timeline.windows[child.window].start)?.window)
    }

    /// The ids of the tests among `windows` that began before this one. Those of its own class come first.
    pub(super) fn earlier_tests(&self, run: &NodeRun, windows: BTreeSet<usize>, of_any_class: bool) -> Vec<String> {
        let start = |run: &NodeRun| self.timeline.windows[run.window].start;
        let is_test = |other: &&NodeRun| !self.children.contains_key(&other.window);
        let tests = windows.into_iter().filter_map(|window| self.by_window.get(&window).copied()).filter(is_test);
        let mut earlier: Vec<&NodeRun> = tests.filter(|other| start(other) < start(run)).collect();
        let unit = test_name(self.timeline, run).unit;
        earlier.sort_by_cached_key(|other| {
            (test_name(self.timeline, other).unit != unit, std::cmp::Reverse(start(other)))
        });
        let own = earlier.iter().take_while(|other| test_name(self.timeline, other).unit == unit).count();
        let count = if of_any_class { own.max(MAX_PRODUCERS) } else { own };
        earlier.into_iter().take(count).map(|other| other.node.id.clone()).collect()
    }
}
