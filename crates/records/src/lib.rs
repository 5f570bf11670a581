//! Turns a test JVM's journal into one whole record per test.
//!
//! The standard is that a record holds all that its test would have depended on had it run alone in a fresh JVM.
//! [`timeline`] says what ran while each test was active. The other modules add edges to one [`graph`], each edge
//! meaning "who depends on this also depends on that", and a record is all that a test's window reaches in it.

mod graph;
mod inventory;
mod libraries;
mod linking;
pub mod merge;
mod program;
mod record;
mod state;
mod timeline;

pub use inventory::{Sighting, all_outlines, update_inventory};
pub use state::library_calls;

use br_index::TaskIndex;
use br_index::journal::Event;

/// An inheritance rule that can be left out, as the tests do that show each one to be needed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rule {
    Scopes,
    Publishers,
    /// What one test leaves that a later one would not have made for itself. A service's cases do without it.
    Feeds,
}

/// Adds the records of one journal to the index, and says what the JVM found and ran.
pub fn fold(index: &mut TaskIndex, events: Vec<Event>) -> Option<Sighting> {
    fold_without(index, events, None)
}

pub fn fold_without(index: &mut TaskIndex, mut events: Vec<Event>, left_out: Option<Rule>) -> Option<Sighting> {
    let program = program::Program::take_from(&mut events, &mut index.jdk_types);
    let mut graph = graph::Graph::new(program.probe_count());
    let mut timeline = timeline::Timeline::replay(events, &program, &mut graph)?;
    state::bystanders::remove(&program, &mut timeline, &graph);
    linking::link(&program, &timeline, &mut graph, left_out != Some(Rule::Scopes));
    libraries::link(&program, &timeline, &mut graph);
    let writers = match left_out {
        Some(Rule::Publishers) => Default::default(),
        _ => state::link(&program, &timeline, &mut graph, left_out != Some(Rule::Feeds)),
    };
    Some(record::write(index, &program, timeline, &graph, &writers))
}

/// The event that ends a slice in which these probes fired.
pub fn hits(probes: impl IntoIterator<Item = u32>) -> Event {
    let ascending = probes.into_iter().collect::<roaring::RoaringBitmap>().into_iter();
    Event::Hits(ascending.scan(0, |previous, probe| Some(probe - std::mem::replace(previous, probe))).collect())
}
