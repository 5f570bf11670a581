//! Which earlier tests a test may need in order to behave as it did.

use super::{Reach, Recorder, test_name};
use crate::graph::{Item, Key};
use crate::timeline::{NodeRun, test_hierarchy};
use br_classfile::Name;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// How many producers from other classes a record names.
const MAX_PRODUCERS: usize = 50;

impl Recorder<'_> {
    pub(super) fn is_ordered(&self, class: &Name) -> bool {
        let mut annotations = test_hierarchy(self.program, class).flat_map(|loaded| {
            loaded
                .class
                .methods
                .iter()
                .map(|method| &method.metadata)
                .chain([&loaded.class.metadata])
                .flat_map(|m| &m.annotations)
        });
        annotations.any(|annotation| {
            ["/TestMethodOrder", "/TestClassOrder", "/FixMethodOrder", "/api/Order"]
                .iter()
                .any(|end| annotation.class.ends_with(end))
        })
    }

    /// The earlier tests that stored to a field, file or property that this one read. Those of its own class come first.
    pub(super) fn producers(
        &self,
        run: &NodeRun,
        reach: &Reach,
        writers: &FxHashMap<Item, Vec<usize>>,
        of_any_class: bool,
    ) -> Vec<String> {
        let left = reach.items().filter(|_| !std::ptr::eq(writers, &self.writers.switching)).filter_map(|item| {
            match self.graph.key(item) {
                Some(Key::Window(window)) => Some(window),
                _ => None,
            }
        });
        let windows: BTreeSet<&usize> = writers
            .iter()
            .filter(|(item, _)| reach.contains(**item))
            .flat_map(|(_, windows)| windows)
            .chain(left)
            .collect();
        let start = |run: &NodeRun| self.timeline.windows[run.window].start;
        let is_test = |other: &&NodeRun| !self.children.contains_key(&other.window);
        let tests = windows.into_iter().filter_map(|window| self.by_window.get(window).copied()).filter(is_test);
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
