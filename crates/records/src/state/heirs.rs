//! Turns each kind of [`Heir`] into the item of the graph that just those windows reach.

use super::State;
use super::contents::Contents;
use super::origins::{Base, CellId};
use super::producer::Heir;
use super::sharing::{Route, Sharing};
use crate::graph::{ALWAYS, Access, Graph, Item, Key};
use crate::timeline::Window;
use br_index::journal::Scope;
use rustc_hash::FxHashMap;

pub struct Heirs<'h> {
    state: &'h State<'h>,
    contents: Contents<'h>,
    /// For an instance field, the static fields whose objects it is set to.
    aliased: FxHashMap<CellId, Vec<CellId>>,
    items: FxHashMap<Heir, Item>,
}

impl<'h> Heirs<'h> {
    pub fn new(state: &'h State<'h>, contents: Contents<'h>, graph: &mut Graph) -> Self {
        for &(probe, cell) in state.analysis.methods.iter().flat_map(|&method| &state.effects(method).reads) {
            graph.link_key(probe, Key::Cell(cell, Access::Read), ALWAYS);
        }
        // A library reads its own static state unseen, whenever its class runs.
        for (id, cell) in (0..).zip(&state.cells) {
            if let Some(class) = state.analysis.program.library(&cell.class).filter(|class| class.stateful) {
                for access in [Access::Read, Access::OwnRead] {
                    graph.link_key(class.id, Key::Cell(id, access), ALWAYS);
                }
            }
        }
        let mut aliased: FxHashMap<CellId, Vec<CellId>> = FxHashMap::default();
        for pass in state.analysis.methods.iter().flat_map(|&method| &state.effects(method).passes) {
            for origin in &pass.value {
                if let (Some(field), Base::Root(root)) = (pass.field, origin.base) {
                    aliased.entry(field).or_default().push(root);
                }
            }
        }
        Self { state, contents, aliased, items: FxHashMap::default() }
    }

    /// The accesses that a window makes with its own code.
    pub fn own_accesses(sharing: &Sharing) -> Vec<Key> {
        let borrowed = (&sharing.borrowed & &sharing.read).into_iter().map(|cell| Key::Cell(cell, Access::Borrowed));
        sharing.read.iter().map(|cell| Key::Cell(cell, Access::OwnRead)).chain(borrowed).collect()
    }

    pub fn item(&mut self, heir: Heir, graph: &mut Graph) -> Item {
        if let Some(&known) = self.items.get(&heir) {
            return known;
        }
        let item = match heir {
            Heir::Runner(probe) => probe,
            Heir::Reader(Route { root, cell }) => {
                let written = graph.item(Key::Cell(cell, Access::Through(root)));
                let (reach, read) = (self.holder(root, graph), graph.item(Key::Cell(cell, Access::Read)));
                // An object can have more than one way to it, and who made none of its kind has used one of them.
                for way in [graph.both(reach, read), graph.item(Key::Cell(cell, Access::Borrowed))] {
                    graph.link(way, written, ALWAYS);
                }
                written
            }
            Heir::OwnReader { route, unless_ran } => {
                let (reader, own) =
                    (self.item(Heir::Reader(route), graph), graph.item(Key::Cell(route.cell, Access::OwnRead)));
                let both = graph.both(reader, own);
                unless_ran.map_or(both, |probe| graph.unless(both, probe))
            }
            Heir::Checker(route, probe) => {
                let reader = self.item(Heir::Reader(route), graph);
                graph.both(reader, probe)
            }
            Heir::Sharer(cell, probe) => {
                let (holder, read) = (self.holder(cell, graph), graph.item(Key::Cell(cell, Access::Read)));
                graph.both(holder, probe.unwrap_or(read))
            }
        };
        self.items.insert(heir, item);
        item
    }

    /// What a window reaches if it may have a shared holder of a field: it made none itself, it reads a static field
    /// that leads to one or whose object the field can hold, or it inherits a context or a container that made one.
    fn holder(&mut self, cell: CellId, graph: &mut Graph) -> Item {
        if self.state.makers[cell as usize].is_empty() {
            return graph.item(Key::Cell(cell, Access::Read));
        }
        let key = Key::Cell(cell, Access::Holder);
        if let Some(known) = graph.find(&key) {
            return known;
        }
        let keeps_objects =
            |window: &Window| window.serves_others && !matches!(window.scope, Some(Scope::Initialiser(_)));
        let windows = self.state.made_in[cell as usize].iter();
        let windows = windows.filter(|&&number| keeps_objects(&self.state.timeline.windows[number]));
        let roots = self.aliased.get(&cell).into_iter().flatten().map(|&root| Key::Cell(root, Access::Read));
        let roots = roots.chain(self.contents.roots_of(cell).into_iter().map(|root| Key::Cell(root, Access::Read)));
        let holder = graph.item(key);
        for way in windows.map(|&number| Key::Window(number)).chain(roots).chain([Key::Cell(cell, Access::Borrowed)]) {
            let way = graph.item(way);
            graph.link(way, holder, ALWAYS);
        }
        holder
    }
}
