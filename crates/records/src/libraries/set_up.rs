//! A library may use another only once, to set itself up, as a logger has a parser read its configuration. Its later
//! users depend on the classes that did that work, but not on whatever else the other library has kept.

use crate::graph::{ALWAYS, Graph, Item, Key, Time};
use crate::program::Program;
use crate::timeline::{Timeline, Window};
use br_classfile::{Digest, digest};
use br_index::journal::{LibraryClass, Observation, Scope};
use rayon::prelude::*;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// These call every extension that they are given, and keep the results in scopes of their own.
const HOSTS: [&str; 4] = ["junit/", "org/junit/", "org/springframework/", "org/testng/"];

fn is_host(class: &LibraryClass) -> bool {
    HOSTS.iter().any(|prefix| class.name.starts_with(prefix))
}

/// The classes that one library can have called in a window in which it ran something new.
struct Use {
    library: u32,
    since: Time,
    /// The window's items, if the library had never run before.
    first: Option<RoaringBitmap>,
    classes: RoaringBitmap,
}

pub fn link(program: &Program, timeline: &Timeline, graph: &mut Graph) {
    link_initialisers(program, timeline, graph);
    let (callees, first_hit) = (callees(program), |id: u32| timeline.first_hit[id as usize]);
    let mut first_use: FxHashMap<u32, Time> = FxHashMap::default();
    for (class, time) in program.libraries.values().filter_map(|class| Some((class, first_hit(class.id)?))) {
        first_use.entry(class.library).and_modify(|first| *first = time.min(*first)).or_insert(time);
    }
    let ids: RoaringBitmap = program.libraries.keys().copied().collect();
    let is_annotation =
        |class: &&LibraryClass| class.supertypes.iter().any(|name| &**name == "java/lang/annotation/Annotation");
    let annotations = program.libraries.values().filter(is_annotation).filter(|class| !is_host(class));
    let annotations: RoaringBitmap = annotations.map(|class| class.id).collect();
    let is_context = |window: &&Window| matches!(window.scope, Some(Scope::SpringContext(_)));
    let contexts: Vec<&Window> = timeline.windows.iter().filter(is_context).collect();
    let uses = |window: &Window| {
        let is_new = |window: &Window, time: Time| (window.start..=window.end).contains(&time);
        let inner = contexts.iter().filter(|context| !is_context(&window) && is_new(window, context.start));
        let ran = inner.fold(&window.all & &ids, |ran, context| ran - (&context.all - &window.own));
        let mut new: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        for class in ran.iter().map(|id| &program.libraries[&id]).filter(|class| !is_host(class)) {
            if first_hit(class.id).is_some_and(|time| is_new(window, time)) {
                new.entry(class.library).or_default().push(class.id);
            }
        }
        // No code names an annotation that it meets by reflection.
        let annotations = &ran & &annotations;
        let uses = new.into_iter().filter_map(|(library, mut seeds)| {
            let since = seeds.iter().filter_map(|&id| first_hit(id)).min()?;
            seeds.extend(&annotations);
            let first = (since == first_use[&library]).then(|| window.all.clone());
            // What a context asks of a library that is set up already stays in that context.
            (first.is_some() || !is_context(&window)).then(|| Use {
                library,
                since,
                first,
                classes: reachable(seeds, &callees, &ran),
            })
        });
        uses.collect::<Vec<_>>()
    };
    let windows = timeline.windows.par_iter().filter(|window| window.scope.is_none() || is_context(window));
    for found in windows.flat_map_iter(uses).collect::<Vec<_>>() {
        link_use(program, graph, found);
    }
}

fn link_use(program: &Program, graph: &mut Graph, Use { library, since, first, classes }: Use) {
    let facts: Vec<Item> = classes.iter().map(|id| graph.item(Key::FactOf(id))).collect();
    let state = graph.item(Key::LibraryState(library));
    graph.link_all(state, &facts, since);
    let Some(items) = first else { return };
    let is_its_read = |item: &Item| {
        matches!(graph.key(*item), Some(Key::Note(Observation::Read(..), caller))
            if caller.libraries.iter().any(|id| program.libraries.get(id).is_some_and(|class| class.library == library)))
    };
    let reads: Vec<Item> = items.range(program.probe_count()..).filter(is_its_read).collect();
    let reads: Vec<Item> = reads.into_iter().map(|note| graph.item(Key::FactOf(note))).collect();
    let set_up = graph.item(Key::LibrarySetUp(library));
    graph.link_all(set_up, &[facts, reads].concat(), since);
}

/// A class cannot run without its supertypes, the initialisers that it needs, and its own library's set-up.
fn link_initialisers(program: &Program, timeline: &Timeline, graph: &mut Graph) {
    for class in program.libraries.values() {
        let above = class.supertypes.iter().flat_map(|name| program.ids(name));
        let needed = above.chain(class.needs.iter().flat_map(|&name| program.ids_by_digest(name))).copied();
        let scope = timeline.scopes.get(&Scope::Initialiser(class.id)).map(|&window| &timeline.windows[window].all);
        let is_fact = |item: &Item| {
            program.libraries.contains_key(item)
                || matches!(graph.key(*item), Some(Key::Note(Observation::Read(..), _)))
        };
        let items: Vec<Item> = needed.chain(scope.into_iter().flatten()).filter(is_fact).collect();
        let keys = items.into_iter().map(Key::FactOf).chain(class.stateful.then_some(Key::LibrarySetUp(class.library)));
        let fact = graph.item(Key::FactOf(class.id));
        keys.for_each(|key| graph.link_key(fact, key, ALWAYS));
    }
}

/// For each library class, those that it names, and their subtypes.
fn callees(program: &Program) -> FxHashMap<u32, RoaringBitmap> {
    let mut subtypes: FxHashMap<Digest, RoaringBitmap> = FxHashMap::default();
    for class in program.libraries.values() {
        let mut pending = vec![&class.name];
        while let Some(name) = pending.pop() {
            if subtypes.entry(digest(name.as_bytes())).or_default().insert(class.id) {
                pending.extend(program.library(name).into_iter().flat_map(|above| &above.supertypes));
            }
        }
    }
    let of_class = |class: &LibraryClass| {
        // A class names its supertypes without calling its siblings.
        let above: Vec<Digest> = class.supertypes.iter().map(|name| digest(name.as_bytes())).collect();
        let names = class.needs.iter().chain(&class.mentions);
        names.fold(RoaringBitmap::new(), |mut all, name| {
            match subtypes.get(name).filter(|_| !is_host(class) && !above.contains(name)) {
                Some(below) => all |= below,
                None => all.extend(program.ids_by_digest(*name)),
            }
            all
        })
    };
    program.libraries.par_iter().map(|(&id, class)| (id, of_class(class))).collect()
}

fn reachable(mut pending: Vec<u32>, callees: &FxHashMap<u32, RoaringBitmap>, ran: &RoaringBitmap) -> RoaringBitmap {
    let mut unseen = ran - pending.iter().collect::<RoaringBitmap>();
    while let Some(id) = pending.pop() {
        let next = &callees[&id] & &unseen;
        unseen -= &next;
        pending.extend(next);
    }
    ran - unseen
}
