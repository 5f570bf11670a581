//! Which earlier tests a test may need in order to behave as it did.

use super::{Reach, Recorder, test_name};
use crate::graph::Key;
use crate::state::Publishers;
use crate::timeline::{NodeRun, test_hierarchy};
use br_classfile::Name;
use std::collections::BTreeSet;

/// How many producers from other classes a record names.
const MAX_PRODUCERS: usize = 50;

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
