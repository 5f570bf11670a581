//! State that one test builds in the project's own fields and a later test uses.
//!
//! The probes say which blocks each window ran. Data flow over those blocks says which stores reached an object that
//! outlives the window ([`sharing`]), and what computed the stored values ([`work`]). [`producer`] turns that into
//! edges from the readers.

mod analysis;
pub mod bystanders;
mod calls;
mod contents;
mod control;
mod deferred;
mod effects;
mod functions;
mod heirs;
pub mod library_calls;
mod nulls;
mod origins;
mod producer;
mod sharing;
mod summary;
mod trail;
mod work;

use crate::graph::{ALWAYS, Access, Graph, Item, Key};
use crate::program::{MethodId, Program};
use crate::timeline::Timeline;
use analysis::Analysis;
use br_classfile::{Op, opcode};
use br_index::journal::Observation;
use contents::Contents;
use heirs::Heirs;
use origins::{Cell, CellId};
use producer::{Feed, Heir, Producer};
use rayon::prelude::*;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use sharing::Sharing;
use summary::State;

/// Windows that published to shared state, by the item that their readers reach.
pub type Publishers = FxHashMap<Item, Vec<usize>>;

#[derive(Default)]
pub struct Writers {
    pub all: Publishers,
    /// Those that left an entry in a map. Most of its readers never see that entry, so its work is enough.
    pub feeding: Publishers,
    /// Those that left any other value which the reader would not have made for itself.
    pub watched: Publishers,
    /// Those that left a setting, with its cell.
    settings: FxHashMap<(Item, CellId), Vec<usize>>,
    /// The shared cells that each window stored to.
    written: FxHashMap<usize, RoaringBitmap>,
}

impl Writers {
    /// The windows that left the settings which `readers` use and do not store themselves.
    pub fn setters(&self, readers: &[usize], has_read: impl Fn(Item) -> bool) -> impl Iterator<Item = usize> {
        let stores = |cell| readers.iter().any(|reader| self.written.get(reader).is_some_and(|own| own.contains(cell)));
        let used = self.settings.iter().filter(move |((item, cell), _)| has_read(*item) && !stores(*cell));
        used.flat_map(|(_, windows)| windows).copied()
    }
}

pub fn link(program: &Program, timeline: &Timeline, graph: &mut Graph, with_feeds: bool) -> Writers {
    let analysis = Analysis::of(program, timeline);
    let state = State::of(&analysis, timeline, graph);
    let mut numbers: Vec<usize> =
        (0..timeline.windows.len()).filter(|&number| !timeline.windows[number].own.is_empty()).collect();
    // A scope begins inside the test that first needs it, but its objects are there for that test too.
    numbers.sort_by_key(|&number| (timeline.windows[number].scope.is_none(), timeline.windows[number].start));
    let mut contents = Contents::new(&state);
    let mut sharings: Vec<_> = numbers
        .into_iter()
        .map(|number| (number, Sharing::of(&state, &mut contents, &timeline.windows[number])))
        .collect();
    sharings.sort_by_key(|(number, _)| timeline.windows[*number].start);

    let (mut heirs, mut writers) = (Heirs::new(&state, contents, graph), Writers::default());
    // In batches, so that only one batch's lists are in memory at a time.
    for batch in sharings.chunks(256) {
        let analyse = |(number, sharing): &(usize, Sharing)| {
            let producer = Producer::analyse(&state, graph, &timeline.windows[*number], sharing);
            (*number, Heirs::own_accesses(sharing), producer.written, producer.fed, producer.legacies)
        };
        for (number, accesses, written, fed, legacies) in batch.par_iter().map(analyse).collect::<Vec<_>>() {
            let window = graph.item(Key::Window(number));
            accesses.into_iter().for_each(|access| graph.link_key(window, access, ALWAYS));
            writers.written.insert(number, written.iter().map(|route| route.cell).collect());
            written
                .into_iter()
                .for_each(|route| writers.all.entry(heirs.item(Heir::Reader(route), graph)).or_default().push(number));
            for Feed { heir, is_entry, setting } in fed {
                let item = heirs.item(heir, graph);
                if let Some(cell) = setting {
                    writers.settings.entry((item, cell)).or_default().push(number);
                }
                let kind = if is_entry { &mut writers.feeding } else { &mut writers.watched };
                kind.entry(item).or_default().push(number);
            }
            for mut legacy in legacies.into_iter().filter(|legacy| with_feeds || !legacy.is_unasked) {
                if let Some(items) = legacy.items.as_mut().filter(|_| legacy.is_entry) {
                    let read = state.cells_read_in(items);
                    items.extend(read.iter().map(|cell| graph.item(Key::Cell(cell, Access::OwnRead))));
                }
                for heir in legacy.heirs {
                    let from = heirs.item(heir, graph);
                    graph.link_all(from, legacy.items.as_deref().unwrap_or(&[window]), timeline.windows[number].start);
                }
            }
        }
    }
    link_reflective_stores(&state, graph);
    link_untraced_objects(&state, graph);
    writers
}

/// A window that used an object whose making it has not inherited got it by a way that cannot be seen, such as a
/// library's container. It inherits the whole records of the windows that made such objects.
fn link_untraced_objects(state: &State, graph: &mut Graph) {
    // A kept object is mostly among the first or the latest of its kind.
    const MAKERS_AT_EACH_END: usize = 8;
    for (cell, makers) in (0..).zip(&state.makers) {
        let Some(borrowed) = graph.find(&Key::Cell(cell, Access::Borrowed)).filter(|_| !makers.is_empty()) else {
            continue;
        };
        let windows = state.made_in[cell as usize].iter();
        let mut windows: Vec<_> = windows.map(|&number| (state.timeline.windows[number].start, number)).collect();
        windows.sort_unstable();
        let untraced = graph.item(Key::Cell(cell, Access::Untraced));
        for &(start, number) in
            windows.iter().take(MAKERS_AT_EACH_END).chain(windows.iter().rev().take(MAKERS_AT_EACH_END))
        {
            graph.link_key(untraced, Key::Window(number), start);
        }
        graph.last_resorts.insert(borrowed, (makers.clone(), untraced));
    }
}

/// No data flow leads to a store by reflection, so its readers inherit the whole record.
fn link_reflective_stores(state: &State, graph: &mut Graph) {
    for noted in &state.timeline.notes {
        let Some(Key::Note(Observation::SetStatic(class, field), _)) = graph.key(noted.item) else { continue };
        let class = state.analysis.program.with_id(*class).map(|loaded| loaded.class.name.clone()).unwrap_or_default();
        let Some(cell) = state.cells.get_index_of(&Cell { class, field: field.clone() }) else { continue };
        let read = graph.item(Key::Cell(cell as u32, Access::Read));
        for (number, window) in
            state.timeline.windows.iter().enumerate().filter(|(_, window)| window.own.contains(noted.item))
        {
            graph.link_key(read, Key::Window(number), window.start);
        }
    }
}

/// The methods that have a block among `items`, in ascending order.
fn methods_in(program: &Program, items: &RoaringBitmap) -> impl Iterator<Item = MethodId> {
    let mut previous = None;
    let methods = items.range(..program.probe_count()).filter_map(|probe| program.method_at(probe));
    methods.filter(move |&method| previous.replace(method) != Some(method))
}

fn is_branch(op: &Op) -> bool {
    matches!(op, Op::Switch { .. }) || matches!(op, Op::Jump { opcode, .. } if opcode::is_conditional(*opcode))
}
