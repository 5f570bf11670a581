//! The time between two children of a container. Under an engine that prepares each child, only listeners run then, so
//! whatever else shows is the work of threads that were left running. The container's tests need not inherit that.

use super::{Open, Replay};
use br_index::journal::Event;
use rustc_hash::{FxHashMap, FxHashSet};

/// The positions of the `Finished` events after which the thread goes straight on to prepare a sibling.
pub(super) fn beginnings(events: &[Event]) -> FxHashSet<usize> {
    let (mut parents, mut steps) = (FxHashMap::default(), vec![]);
    for (position, event) in events.iter().enumerate() {
        match event {
            Event::Node(node) => parents.extend(node.parent.as_ref().map(|parent| (&node.id, parent))),
            Event::Preparing { .. } | Event::Started { .. } | Event::Finished { .. } => steps.push((position, event)),
            _ => {}
        }
    }
    let beginning = |steps: &[(usize, &Event); 3]| match *steps {
        [
            (position, Event::Finished { thread, id: last, .. }),
            (_, Event::Preparing { thread: preparer }),
            // A skipped node finishes without having started.
            (_, Event::Started { thread: starter, id: next } | Event::Finished { thread: starter, id: next, .. }),
        ] if thread == preparer && thread == starter => (parents.get(last)? == parents.get(next)?).then_some(position),
        _ => None,
    };
    steps.array_windows().filter_map(beginning).collect()
}

impl Replay<'_> {
    /// All the gaps of a container share one window, which counts as its child.
    pub(super) fn open_gap(&mut self, thread: u32, finished: &str) {
        let window = self.timeline.nodes.get(finished).map(|run| &self.timeline.windows[run.window]);
        let Some(container) = window.and_then(|window| window.parent) else { return };
        let known = self.timeline.gaps.get(&container).copied();
        let window = known.unwrap_or_else(|| self.new_window(Some(container), None));
        self.timeline.windows[window].serves_others = true;
        self.timeline.gaps.insert(container, window);
        self.active.push(Open { window, thread });
        self.gap = Some(window);
    }

    pub(super) fn close_gap(&mut self) {
        let gap = self.gap.take();
        self.active.retain(|open| Some(open.window) != gap);
    }
}
