//! What one window leaves for later tests, and who inherits it.

use super::effects::{Manner, Store};
use super::origins::CellId;
use super::sharing::Sharing;
use super::work::Work;
use super::{State, methods_in};
use crate::graph::{Graph, Item};
use crate::program::MethodId;
use crate::timeline::Window;
use br_index::journal::Scope;
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
pub enum Heir {
    /// Whoever reads the cell.
    Reader(CellId),
    /// Whoever runs the block, or uses the class.
    Runner(u32),
}

pub struct Legacy {
    pub heir: Heir,
    /// A window that ran this probe itself does not inherit.
    pub unless: Option<u32>,
    /// `None` for the producer's whole record.
    pub items: Option<Vec<Item>>,
}

pub struct Producer<'p> {
    state: &'p State<'p>,
    graph: &'p Graph,
    window: &'p Window,
    pub written: BTreeSet<CellId>,
    pub legacies: Vec<Legacy>,
}

impl<'p> Producer<'p> {
    pub fn analyse(state: &'p State<'p>, graph: &'p Graph, window: &'p Window) -> Self {
        let mut producer = Self { state, graph, window, written: BTreeSet::new(), legacies: vec![] };
        let methods: Vec<MethodId> = methods_in(state.analysis.program, &window.own).collect();
        let sharing = Sharing::of(state, window, &methods);
        for store in methods.iter().flat_map(|&method| &state.effects(method).stores) {
            if window.own.contains(store.probe) {
                let mut cells = sharing.cells(store.site.method, &store.target);
                cells.retain(|&cell| !producer.is_initialising(cell));
                if cells.is_empty() { producer.possible_memo(store) } else { producer.published(store, cells) }
            }
        }
        // A scope's readers inherit all of it, so only a test or container needs its parts told apart.
        if window.scope.is_none() {
            producer.branches_on_written_cells(&methods);
            producer.kept_by_libraries(&methods, &sharing);
        }
        producer
    }

    fn work(&self) -> Work<'p> {
        Work::new(self.state, self.window)
    }

    fn leave(&mut self, heirs: impl IntoIterator<Item = Heir>, unless: Option<u32>, work: &mut Work) {
        let items = (!work.is_unbounded && self.window.scope.is_none()).then(|| work.items(self.graph));
        self.legacies.extend(heirs.into_iter().map(|heir| Legacy { heir, unless, items: items.clone() }));
    }

    /// A class's users inherit its initialiser anyway.
    fn is_initialising(&self, cell: CellId) -> bool {
        let owners = self.state.analysis.program.ids(&self.state.cells[cell as usize].class);
        matches!(self.window.scope, Some(Scope::Initialiser(id)) if owners.contains(&id) || !self.state.makers[cell as usize].is_empty() && self.window.own.range(..).any(|probe| self.state.makers[cell as usize].contains(&probe)))
    }

    fn published(&mut self, store: &Store, cells: BTreeSet<CellId>) {
        let readers = || cells.iter().map(|&cell| Heir::Reader(cell));
        let mut work = self.work();
        work.value(store);
        self.leave(readers(), None, &mut work);

        // A test that overwrites the cell itself, or gives back what it took from a pool, reads its own value.
        let guards: Vec<_> = self.state.guards(store.site).filter(|branch| !branch.cells.is_empty()).collect();
        let is_checked = guards.iter().any(|branch| !branch.cells.is_disjoint(&cells));
        let is_pool = cells.iter().all(|cell| self.state.pools.contains(cell));
        let is_repeatable =
            is_pool || (store.manner == Manner::Overwrite && !is_checked && !self.state.accumulates(store));
        work.follow_callers();
        self.leave(readers(), is_repeatable.then_some(store.probe), &mut work);
        self.written.extend(&cells);
    }

    /// A test that finds a cell filled skips the code that fills it, and all else that this code does.
    fn branches_on_written_cells(&mut self, methods: &[MethodId]) {
        for branch in methods.iter().flat_map(|&method| &self.state.effects(method).branches) {
            if !branch.cells.is_disjoint(&self.written) && self.window.own.contains(branch.probe) {
                let mut work = self.work();
                work.region(branch.site.method, self.state.region(branch));
                self.leave([Heir::Runner(branch.probe)], None, &mut work);
            }
        }
    }

    /// A check-then-fill of a field whose holder the window may have made, but that could still be shared.
    fn possible_memo(&mut self, store: &Store) {
        let cells = store.target.iter().filter_map(|origin| origin.cell);
        for cell in cells
            .filter(|&cell| self.window.scope.is_none() && self.state.may_be_shared[cell as usize])
            .collect::<BTreeSet<_>>()
        {
            if store.manner == Manner::OnDemand {
                let mut work = self.work();
                work.value(store);
                self.leave([Heir::Runner(store.probe)], self.state.unless_made(cell), &mut work);
            }
            for branch in self.state.guards(store.site).filter(|branch| self.state.checks_presence(branch, cell)) {
                let mut work = self.work();
                work.region(branch.site.method, self.state.region(branch));
                self.leave([Heir::Runner(branch.probe)], self.state.unless_made(cell), &mut work);
            }
        }
    }

    fn kept_by_libraries(&mut self, methods: &[MethodId], sharing: &Sharing) {
        let (state, program) = (self.state, self.state.analysis.program);
        for &(cell, callback) in state.deferred.iter().filter(|(_, callback)| methods.binary_search(callback).is_ok()) {
            let is_static = state.makers[cell as usize].is_empty();
            if is_static || sharing.is_foreign(cell) || state.may_be_shared[cell as usize] {
                let mut work = self.work();
                work.below([callback]);
                self.leave([Heir::Reader(cell)], state.unless_made(cell).filter(|_| !is_static), &mut work);
            }
        }
        for &id in methods {
            let (owner, callers) = (program.owner(id), state.analysis.calls.callers(id));
            let class = Heir::Runner(owner.journal.id);
            if state.is_cached_by_annotation(id) {
                let mut work = self.work();
                work.below([id]);
                let sites = callers.iter().map(|site| Heir::Runner(program.probe(site.method, site.index)));
                self.leave(sites.chain(callers.is_empty().then_some(class)), None, &mut work);
            }
            // A library made one of its own extensions by reflection, and keeps it and what it answered.
            let is_plugin =
                |above: &br_classfile::Name| program.library(above).is_some() && !above.starts_with("org/junit/");
            if &*program.method(id).name == "<init>"
                && callers.is_empty()
                && !state.test_classes.contains(&owner.journal.id)
                && program.foreign_supertypes(&owner.class.name).any(is_plugin)
            {
                let mut work = self.work();
                work.below(owner.methods().map(|(method, _)| method));
                self.leave([class], None, &mut work);
            }
        }
    }
}
