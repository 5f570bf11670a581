//! What one window leaves for later tests, and who inherits it.

use super::calls::Site;
use super::effects::{Manner, Store};
use super::origins::{Base, CellId};
use super::sharing::{CallPaths, Publication, Route, Routes, Sharing};
use super::trail::Trail;
use super::work::{Keys, Work};
use super::{State, library_calls};
use crate::graph::{Graph, Item};
use crate::program::MethodId;
use crate::timeline::Window;
use br_index::journal::Scope;
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Heir {
    /// Whoever reads the cell and can reach the object that was written.
    Reader(Route),
    /// Such a reader that read with its own code, and not just in work that it inherited.
    OwnReader { route: Route, unless_ran: Option<u32> },
    /// Such a reader that ran a block.
    Checker(Route, u32),
    /// Whoever runs a block, if any, and reads a field, and may have a shared holder of that field.
    Sharer(CellId, Option<u32>),
    /// Whoever runs a block, or uses a class.
    Runner(u32),
}

pub struct Legacy {
    pub heirs: Vec<Heir>,
    /// `None` for the producer's whole record.
    pub items: Option<Vec<Item>>,
    /// Whether this is the work behind an entry that the heirs would not have made. They then see all that it read.
    pub is_entry: bool,
    /// Whether the producer stored without looking first, so that this filled no cache.
    pub is_unasked: bool,
}

/// Something that was stored without a look at what was there.
pub struct Feed {
    pub heir: Heir,
    /// Whether it is a computed entry, one among others.
    pub is_entry: bool,
    /// Its cell, if it is a setting.
    pub setting: Option<CellId>,
}

pub struct Producer<'p> {
    state: &'p State<'p>,
    trail: Trail<'p>,
    window: &'p Window,
    pub written: Routes,
    pub fed: Vec<Feed>,
    pub legacies: Vec<Legacy>,
}

impl<'p> Producer<'p> {
    pub fn analyse(state: &'p State<'p>, graph: &'p Graph, window: &'p Window, sharing: &Sharing) -> Self {
        let trail = Trail::new(state, graph, window);
        let mut producer = Self { state, trail, window, written: Routes::new(), fed: vec![], legacies: vec![] };
        for Publication { store, routes, paths } in &sharing.stores {
            let routes: Routes = routes.iter().copied().filter(|route| !producer.is_initialising(route.root)).collect();
            if routes.is_empty() {
                producer.possible_memo(store)
            } else {
                producer.published(store, &routes, paths)
            }
            producer.written.extend(routes);
        }
        producer.branches_on_written_cells(&sharing.methods);
        producer.kept_by_libraries(&sharing.methods);
        producer
    }

    fn legacy(&self, heirs: impl IntoIterator<Item = Heir>, fill: impl FnOnce(&mut Work)) -> Legacy {
        let mut work = Work::new(&self.trail);
        fill(&mut work);
        Legacy { heirs: heirs.into_iter().collect(), items: work.items(), is_entry: false, is_unasked: false }
    }

    fn leave(&mut self, heirs: impl IntoIterator<Item = Heir>, fill: impl FnOnce(&mut Work)) {
        self.legacies.push(self.legacy(heirs, fill));
    }

    /// A class's users inherit its initialiser anyway.
    fn is_initialising(&self, root: CellId) -> bool {
        let owners = self.state.analysis.program.ids(&self.state.cells[root as usize].class);
        matches!(self.window.scope, Some(Scope::Initialiser(id)) if owners.contains(&id))
    }

    fn published(&mut self, store: &Store, routes: &Routes, paths: &CallPaths) {
        let of_value = self.legacy(routes.iter().copied().map(Heir::Reader), |work| work.value(store));
        if routes.iter().all(|route| self.state.is_pool_of(route.cell, self.window)) {
            return self.legacies.push(of_value);
        }
        let cells = routes.iter().map(|route| route.cell).collect();
        let own_readers = |unless_ran| routes.iter().map(move |&route| Heir::OwnReader { route, unless_ran });
        let mut check = None;
        // A test that overwrites the cell in the same way reads its own value.
        let is_checked = self.state.guards(store.site).any(|branch| !branch.cells.is_disjoint(&cells));
        let overwrites =
            (store.manner == Manner::Overwrite && !is_checked && !self.state.accumulates(store)).then_some(store.probe);
        let mut is_computed = false;
        let of_callers = self.legacy(own_readers(overwrites), |work| {
            check = work.with_callers(store, paths, Keys::Skipped(&cells));
            is_computed = work.spans_methods();
        });
        let is_counter = !is_computed
            && (self.state.accumulates(store) || library_calls::counts(self.state.analysis.op(store.site)));
        let is_unasked = !is_checked && check.is_none() && store.manner != Manner::OnDemand;
        let feeds = !is_counter && is_unasked;
        let is_entry = feeds && is_computed && library_calls::adds_entry(self.state.analysis.op(store.site));
        for (heir, route) in own_readers(overwrites).zip(routes).filter(|_| feeds) {
            self.fed.push(Feed { heir, is_entry, setting: self.is_setting(store, route).then_some(route.cell) });
        }
        self.legacies.extend([Legacy { is_unasked, ..of_value }, Legacy { is_entry, is_unasked, ..of_callers }]);
        // A test that makes the same look-up brings its own key. Any other reader may see the producer's.
        if check.is_some() {
            self.leave(own_readers(check), |work| _ = work.with_callers(store, paths, Keys::Followed));
        }
    }

    /// A static field is a setting. So is a field below one that test code set, itself or by one call, unlike the
    /// working state of a shared object.
    fn is_setting(&self, store: &Store, route: &Route) -> bool {
        let (state, program) = (self.state, self.state.analysis.program);
        let is_test_code = |site: &Site| {
            state.timeline.test_classes.contains(&program.owner(site.method).journal.id)
                && self.window.own.contains(program.probe(site.method, site.index))
        };
        let mut sites = [&store.site].into_iter().chain(state.analysis.calls.callers(store.site.method));
        state.makers[route.root as usize].is_empty() && (route.root == route.cell || sites.any(is_test_code))
    }

    /// A test that finds a cell filled skips the code that fills it, and all else that this code does.
    fn branches_on_written_cells(&mut self, methods: &[MethodId]) {
        let state = self.state;
        let branches = methods.iter().flat_map(|&method| &state.effects(method).branches);
        for branch in branches.filter(|branch| self.window.own.contains(branch.probe)) {
            let routes = self.written.iter().filter(|route| branch.cells.contains(&route.cell));
            let heirs: Vec<_> = routes.map(|&route| Heir::Checker(route, branch.probe)).collect();
            if !heirs.is_empty() {
                self.leave(heirs, |work| work.region(branch.site.method, state.region(branch)));
            }
        }
    }

    /// A check-then-fill of a field whose holder the window may have made, but that could still be shared.
    fn possible_memo(&mut self, store: &Store) {
        let state = self.state;
        // An object that is still being constructed is nobody else's.
        let bases = || store.target.iter().map(|origin| origin.base).filter(|&base| base != Base::Local);
        if &*state.analysis.program.method(store.site.method).name == "<init>"
            && bases().min() == Some(Base::Parameter(0))
            && bases().max() == Some(Base::Parameter(0))
        {
            return;
        }
        let cells: BTreeSet<CellId> = store.cells().collect();
        for cell in
            cells.into_iter().filter(|&cell| state.may_be_shared[cell as usize] && store.manner != Manner::Clear)
        {
            if store.manner == Manner::OnDemand {
                self.leave([Heir::Sharer(cell, Some(store.probe))], |work| work.value(store));
            }
            for branch in state.guards(store.site).filter(|branch| state.checks_presence(branch, cell)) {
                self.leave([Heir::Sharer(cell, Some(branch.probe))], |work| {
                    work.region(branch.site.method, state.region(branch))
                });
            }
        }
    }

    fn kept_by_libraries(&mut self, methods: &[MethodId]) {
        let (state, program) = (self.state, self.state.analysis.program);
        for &(cell, callback) in state.deferred.iter().filter(|(_, callback)| methods.binary_search(callback).is_ok()) {
            self.leave([Heir::Sharer(cell, None)], |work| work.below([callback]));
        }
        for &id in methods {
            let (owner, callers) = (program.owner(id), state.analysis.calls.callers(id));
            let class = Heir::Runner(owner.journal.id);
            if state.cached_by_annotation.contains(&id) {
                let sites = callers.iter().map(|site| Heir::Runner(program.probe(site.method, site.index)));
                self.leave(sites.chain(callers.is_empty().then_some(class)), |work| work.below([id]));
            }
            // A library made one of its own extensions by reflection, and keeps it and what it answered.
            let is_plugin =
                |above: &br_classfile::Name| program.library(above).is_some() && !above.starts_with("org/junit/");
            if &*program.method(id).name == "<init>"
                && callers.is_empty()
                && !state.timeline.test_classes.contains(&owner.journal.id)
                && owner.foreign_supertypes.iter().any(is_plugin)
            {
                self.leave([class], |work| work.below(owner.methods().map(|(method, _)| method)));
            }
        }
    }
}
