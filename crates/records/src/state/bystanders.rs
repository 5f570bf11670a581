//! Probes do not tell threads apart, so a task that an earlier test left running shows in whatever window is open. In
//! the initialiser of a library's class, all that library's users would inherit it.

use super::calls::Site;
use super::{Analysis, methods_in};
use crate::graph::{Graph, Item, Key};
use crate::program::{MethodId, Program};
use crate::timeline::{Timeline, Window};
use br_index::journal::Scope;
use roaring::RoaringBitmap;
use rustc_hash::FxHashSet;

pub fn remove(program: &Program, timeline: &mut Timeline, graph: &Graph) {
    let analysis = std::cell::LazyCell::new(|| Analysis::of(program, timeline));
    let is_exposed = |(_, window): &(usize, &Window)| {
        matches!(window.scope, Some(Scope::Initialiser(id)) if program.libraries.contains_key(&id))
            && methods_in(program, &window.all).next().is_some()
    };
    let exposed = timeline.windows.iter().enumerate().filter(is_exposed);
    let found = Vec::from_iter(exposed.map(|(number, window)| (number, of_other_threads(&analysis, graph, window))));
    drop(analysis);
    for (number, items) in found {
        timeline.windows[number].all -= &items;
        timeline.windows[number].own -= &items;
    }
}

/// The thread that opened the window cannot go on in a method that began earlier, runs no `Runnable` of the project's,
/// and comes to a private method only by way of another.
fn of_other_threads(analysis: &Analysis, graph: &Graph, window: &Window) -> RoaringBitmap {
    let program = analysis.program;
    let ran = |site: Site| window.all.contains(program.probe(site.method, site.index));
    let methods: FxHashSet<MethodId> = methods_in(program, &window.all).collect();
    let below = |mut pending: Vec<MethodId>| {
        let mut found = FxHashSet::default();
        while let Some(method) = pending.pop() {
            if methods.contains(&method) && found.insert(method) {
                let calls = analysis.sites(method).filter(|(site, _)| ran(*site));
                for targets in calls.filter_map(|(site, _)| analysis.calls.targets(site)) {
                    pending.extend(targets.methods.iter().chain(&targets.lambdas));
                }
            }
        }
        found
    };
    let is_foreign = |&&id: &&MethodId| {
        let is_runnable = program.owner(id).foreign_supertypes.iter().any(|name| &**name == "java/lang/Runnable");
        !window.all.contains(program.probes(id).start)
            || (is_runnable && &*program.method(id).name == "run")
            || analysis.is_hidden_from_libraries(id)
    };
    let suspects = below(methods.iter().filter(is_foreign).copied().collect());
    let foreign = &suspects - &below(Vec::from_iter(&methods - &suspects));

    let is_their_note = |item: &Item| match graph.key(*item) {
        Some(Key::Note(_, caller) | Key::Leftover(_, caller)) => {
            caller.project.as_ref().is_some_and(|(class, name)| {
                foreign.iter().any(|&id| program.owner(id).journal.id == *class && program.method(id).name == *name)
            })
        }
        _ => false,
    };
    let notes = window.all.range(program.probe_count()..).filter(is_their_note);
    foreign.iter().flat_map(|&method| program.probes(method)).chain(notes).collect()
}
