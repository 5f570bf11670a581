//! What follows from running a block: the classes that it names, their supertypes, the scopes of their static
//! initialisers, and whatever has been learnt about them by reflection.

use crate::graph::{ALWAYS, Graph, Item, Key};
use crate::program::{Loaded, Program};
use crate::timeline::{ROOT, Timeline};
use br_classfile::opcode::{INVOKESTATIC, NEW};
use br_classfile::{Op, descriptor};
use br_index::journal::{Observation, Scope};
use br_index::{ABSENT, Facet, Input};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// How many earlier windows may have started a method that is still running.
const MAX_STARTERS: usize = 8;

pub fn link(program: &Program, timeline: &Timeline, graph: &mut Graph, with_scopes: bool) {
    for loaded in &program.classes {
        link_class(program, timeline, graph, loaded);
    }
    for (scope, &window) in timeline.scopes.iter().filter(|_| with_scopes) {
        if let Scope::Initialiser(id) = *scope {
            let initialised = graph.item(Key::Initialised(id));
            graph.link_key(initialised, Key::Window(window), ALWAYS);
        }
    }
    for run in timeline.nodes.values().filter(|run| run.node.method.is_none()) {
        let scope = run.node.class.as_ref().map(|class| Scope::Discovery(br_classfile::digest(class.as_bytes())));
        if let Some(&discovery) = scope.and_then(|scope| timeline.scopes.get(&scope)) {
            let node = graph.item(Key::Window(run.window));
            graph.link_key(node, Key::Window(discovery), ALWAYS);
        }
    }
    link_notes(program, timeline, graph);
    link_survivors(program, timeline, graph);
    link_gaps(program, timeline, graph);
}

pub fn initialise(graph: &mut Graph, from: Item, ids: &[u32]) {
    for &id in ids {
        let initialised = graph.item(Key::Initialised(id));
        graph.link(from, initialised, ALWAYS);
        graph.link(initialised, id, ALWAYS);
    }
}

fn link_class(program: &Program, timeline: &Timeline, graph: &mut Graph, loaded: &Loaded) {
    let id = loaded.journal.id;
    let initialised = graph.item(Key::Initialised(id));
    for supertype in loaded.class.supertypes.iter().map(|name| program.ids(name)) {
        supertype.iter().for_each(|&above| graph.link(id, above, ALWAYS));
        initialise(graph, initialised, supertype);
    }
    for (number, (method_id, method)) in loaded.methods().enumerate() {
        let is_blind = loaded.journal.blind.contains(&(number as u16));
        for (block, probe) in (0..).zip(program.probes(method_id)) {
            if timeline.first_hit[probe as usize].is_none() && !is_blind {
                continue;
            }
            initialise(graph, probe, &[id]);
            for index in method.instructions_of(block) {
                let op = &method.body.instructions[index].op;
                let named = op.class().map_or(&[][..], |name| program.ids(name));
                match op {
                    Op::Field { .. } | Op::Invoke { opcode: INVOKESTATIC, .. } | Op::Type { opcode: NEW, .. } => {
                        initialise(graph, probe, named)
                    }
                    _ => named.iter().for_each(|&class| graph.link(probe, class, ALWAYS)),
                }
                // A lambda's interface is named only by the type of the instruction's result.
                let made = match op {
                    Op::Dynamic { site, .. } => descriptor::class(descriptor::result(&site.descriptor)),
                    _ => None,
                };
                let caught = method.body.handlers_at(index).filter_map(|handler| handler.catches.as_deref());
                initialise(graph, probe, made.map_or(&[], |name| program.ids(name)));
                for &class in caught.flat_map(|name| program.ids(name)) {
                    graph.link(probe, class, ALWAYS);
                }
            }
        }
    }
}

fn link_notes(program: &Program, timeline: &Timeline, graph: &mut Graph) {
    let notes = || timeline.notes.iter().filter_map(|noted| Some((noted, graph.key(noted.item)?.clone())));
    let notes: Vec<_> = notes().collect();
    let reflected = notes.iter().filter_map(|(_, key)| match key {
        Key::Note(Observation::Reflected(class, _), _) => Some(*class),
        _ => None,
    });
    let reflected: FxHashSet<u32> = reflected.collect();
    for (noted, key) in notes {
        let Key::Note(observation, caller) = key else { continue };
        match observation {
            Observation::Used(scope) => {
                timeline.scopes.get(&scope).inspect(|&&window| graph.link_key(noted.item, Key::Window(window), ALWAYS));
            }
            // The JVM remembers that a class failed to link, and does not look again.
            Observation::Read(Input::ClassLookup(_), ABSENT) => {
                let asker = caller.project.map(|(id, _)| id).into_iter().chain(caller.libraries);
                asker.for_each(|class| graph.link(class, noted.item, noted.time));
            }
            Observation::Read(Input::ClassLookup(name), _) => initialise(graph, noted.item, program.ids(&name)),
            Observation::Reflected(class, facet) => {
                let Some(loaded) = program.with_id(class) else { continue };
                // Whoever reflected may have kept the answer for the class's later users. What a test class keeps is traced.
                if caller.jdk || !caller.project.as_ref().is_some_and(|(id, _)| timeline.test_classes.contains(id)) {
                    graph.link(class, noted.item, noted.time);
                }
                graph.link(noted.item, class, ALWAYS);
                if !matches!(facet, Facet::Type | Facet::Methods | Facet::Constructors) {
                    initialise(graph, noted.item, &[class]);
                }
                // The JDK calls `values` once, and keeps the constants.
                let values = loaded
                    .methods()
                    .filter(|(_, method)| &*method.name == "values" && facet == Facet::Named(method.name.clone()));
                values.flat_map(|(id, _)| program.probes(id)).for_each(|probe| graph.link(noted.item, probe, ALWAYS));
                let is_library = !caller.libraries.is_empty();
                for &other in mentioned(loaded, &facet, is_library).flat_map(|name| program.ids(name)) {
                    if reflected.contains(&other) || program.libraries.contains_key(&other) {
                        graph.link(noted.item, other, ALWAYS);
                    }
                }
            }
            _ => {}
        }
    }
}

/// The classes that a facet leads on to. A library follows members' types too, as a mapper does, and keeps what it
/// found there under the first class.
fn mentioned<'l>(loaded: &'l Loaded, facet: &Facet, follows_types: bool) -> impl Iterator<Item = &'l str> {
    let class = &loaded.class;
    let fields = class.fields.iter().map(|field| (Facet::Fields, &field.name, &field.descriptor, &field.metadata));
    let methods = class.methods.iter().map(|method| {
        let facet = if &*method.name == "<init>" { Facet::Constructors } else { Facet::Methods };
        (facet, &method.name, &method.descriptor, &method.metadata)
    });
    let seen =
        fields.chain(methods).filter(|(kind, name, ..)| kind == facet || Facet::Named((*name).clone()) == *facet);
    let members = seen.flat_map(|(_, _, types, metadata)| {
        descriptor::classes(types).filter(|_| follows_types).chain(metadata.mentions.iter().map(|name| &**name))
    });
    let own = class.metadata.mentions.iter().filter(|_| *facet == Facet::Type).map(|name| &**name);
    members.chain(own).collect::<Vec<_>>().into_iter()
}

/// A window that ran part of a method without entering it was served by a thread that an earlier window started.
fn link_survivors(program: &Program, timeline: &Timeline, graph: &mut Graph) {
    for (number, window) in timeline.windows.iter().enumerate().filter(|(_, window)| window.scope.is_none()) {
        let mut previous = None;
        for probe in window.all.range(..program.probe_count()) {
            let Some(method) = program.method_at(probe).filter(|&method| previous.replace(method) != Some(method))
            else {
                continue;
            };
            let entry = program.probes(method).start;
            if probe == entry {
                continue;
            }
            let others = timeline.windows.iter().enumerate();
            let earlier = others.filter(|(_, other)| other.start <= window.end && other.own.contains(entry));
            let mut starters: Vec<_> = earlier.map(|(starter, other)| (other.start, starter)).collect();
            starters.sort_unstable();
            let this = graph.item(Key::Window(number));
            for &(_, starter) in starters.iter().rev().take(MAX_STARTERS) {
                graph.link_key(this, Key::Window(starter), ALWAYS);
            }
        }
    }
}

/// What ran between a container's tests counts for those of them that use any class or library which ran then. All of
/// them use a listener's class, but only some a server's, or that of a task whose result they wait for.
fn link_gaps(program: &Program, timeline: &Timeline, graph: &mut Graph) {
    let probes = |window: usize| timeline.windows[window].all.range(..program.probe_count());
    let libraries = |window: usize| probes(window).filter_map(|id| Some(program.libraries.get(&id)?.library));
    let of_framework = FxHashSet::from_iter(libraries(ROOT));
    let mut used = FxHashSet::default();
    for (&container, &gap) in &timeline.gaps {
        let owners = probes(gap).filter_map(|probe| Some(program.owner(program.method_at(probe)?).journal.id));
        let mut ways = BTreeSet::from_iter(owners);
        for library in libraries(gap).filter(|library| !of_framework.contains(library)) {
            ways.insert(graph.item(Key::LibraryUse(library)));
            used.insert(library);
        }
        let container = graph.item(Key::Window(container));
        for way in ways {
            let heir = graph.both(container, way);
            graph.link_key(heir, Key::Window(gap), ALWAYS);
        }
    }
    for class in program.libraries.values().filter(|class| used.contains(&class.library)) {
        graph.link_key(class.id, Key::LibraryUse(class.library), ALWAYS);
    }
}
