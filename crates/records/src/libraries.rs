//! Libraries are recorded by class, so their caches cannot be traced. A test that runs a library class that could
//! hold one inherits what that library has run and read so far.

mod set_up;

use crate::graph::{ALWAYS, Graph, Key};
use crate::linking::initialise;
use crate::program::Program;
use crate::timeline::Timeline;
use br_index::Input;
use br_index::journal::Observation;

pub fn link(program: &Program, timeline: &Timeline, graph: &mut Graph) {
    for class in program.libraries.values() {
        let state = graph.item(Key::LibraryState(class.library));
        initialise(graph, class.id, &[class.id]);
        class.supertypes.iter().for_each(|name| initialise(graph, class.id, program.ids(name)));
        for &needed in &class.needs {
            initialise(graph, class.id, program.ids_by_digest(needed));
        }
        let Some(since) = timeline.first_hit[class.id as usize] else { continue };
        if class.stateful {
            graph.link(class.id, state, ALWAYS);
        }
        graph.link(state, class.id, since);
        for &other in class.mentions.iter().flat_map(|&name| program.ids_by_digest(name)) {
            if let Some(ran) = timeline.first_hit[other as usize] {
                graph.link(state, other, since.max(ran));
            }
        }
    }
    for noted in &timeline.notes {
        let is_kept = |key: &&Key| matches!(key, Key::Note(_, caller) if !caller.libraries.is_empty());
        let Some(Key::Note(observation, caller)) = graph.key(noted.item).filter(is_kept).cloned() else { continue };
        let classes = caller.libraries.iter().filter_map(|id| program.libraries.get(id));
        // What Spring reads for a context it keeps in that context, whose scope has it already.
        let keepers = classes.filter(|class| !(noted.in_context && class.name.starts_with("org/springframework/")));
        let kept = match &observation {
            // A peer makes a test run always, so it is left only to the users of the classes that could keep its answer.
            Observation::Met(_) => {
                keepers.filter(|class| class.stateful).for_each(|class| graph.link(class.id, noted.item, noted.time));
                continue;
            }
            // That a class exists is the library's to remember. Its state counts only for those who go on to use it.
            Observation::Read(Input::ClassLookup(name), _) => {
                let fact = graph.item(Key::FactOf(noted.item));
                program.library(name).inspect(|found| graph.link_key(fact, Key::FactOf(found.id), ALWAYS));
                fact
            }
            Observation::Read(..) => noted.item,
            _ => continue,
        };
        for class in keepers {
            let state = graph.item(Key::LibraryState(class.library));
            graph.link(state, kept, noted.time);
        }
    }
    set_up::link(program, timeline, graph);
}
