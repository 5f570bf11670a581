//! State that one test builds in the project's own fields and a later test uses.
//!
//! The probes say which blocks each window ran. Data flow over those blocks says which stores reached an object that
//! outlives the window ([`sharing`]), and what computed the stored values ([`work`]). [`producer`] turns that into
//! edges from the readers.

mod analysis;
mod calls;
mod control;
mod deferred;
mod effects;
pub mod library_calls;
mod origins;
mod producer;
mod sharing;
mod summary;
mod work;

use crate::graph::{ALWAYS, Graph, Item, Key};
use crate::program::{MethodId, Program};
use crate::timeline::Timeline;
use analysis::Analysis;
use br_classfile::{Op, access, opcode};
use producer::{Heir, Legacy, Producer};
use rayon::prelude::*;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use summary::State;

/// For each cell's item, the windows that published to it.
pub type Writers = FxHashMap<Item, Vec<usize>>;

pub fn link(program: &Program, timeline: &Timeline, graph: &mut Graph) -> Writers {
    let analysis = Analysis::of(program, timeline);
    let state = State::of(&analysis, timeline);
    let cells: Vec<Item> = state.cells.iter().map(|cell| graph.item(Key::Read(cell.clone()))).collect();
    for &(probe, cell) in analysis.methods.iter().flat_map(|&method| &state.effects(method).reads) {
        graph.link(probe, cells[cell as usize], ALWAYS);
    }
    let mut writers = Writers::default();
    let numbers: Vec<usize> = (0..timeline.windows.len()).collect();
    // In batches, so that only one batch's lists are in memory at a time.
    for batch in numbers.chunks(256) {
        let analyse = |&number: &usize| {
            let producer = Producer::analyse(&state, graph, &timeline.windows[number]);
            (number, producer.written, producer.legacies)
        };
        for (number, written, legacies) in batch.par_iter().map(analyse).collect::<Vec<_>>() {
            written.into_iter().for_each(|cell| writers.entry(cells[cell as usize]).or_default().push(number));
            for Legacy { heir, unless, items } in legacies {
                let from = match heir {
                    Heir::Reader(cell) => cells[cell as usize],
                    Heir::Runner(probe) => probe,
                };
                let from = unless.map_or(from, |probe| graph.unless(from, probe));
                for item in items.unwrap_or_else(|| vec![graph.item(Key::Window(number))]) {
                    graph.link(from, item, timeline.windows[number].start);
                }
            }
        }
    }
    writers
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

/// The methods of a project class that foreign code can call through a supertype of its own.
fn callbacks(program: &Program, class: &str) -> Vec<MethodId> {
    let is_marker = |name: &str| {
        matches!(name, "java/io/Serializable" | "java/lang/Cloneable" | "java/lang/Record" | "java/lang/Enum")
    };
    if program.foreign_supertypes(class).all(|name| is_marker(name)) {
        return vec![];
    }
    let methods = program.hierarchy(class).into_iter().flat_map(|loaded| loaded.methods());
    let visible = methods
        .filter(|(_, m)| m.is(access::PUBLIC | access::PROTECTED) && !m.is(access::STATIC) && !m.name.starts_with('<'));
    visible.map(|(id, _)| id).collect()
}
