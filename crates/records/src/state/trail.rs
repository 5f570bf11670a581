//! What one window ran, in the forms that every [`Work`](super::work::Work) of that window asks for again.

use super::calls::Site;
use super::library_calls::{self, CallsBack};
use super::{State, methods_in};
use crate::graph::{Graph, Item, Key};
use crate::program::MethodId;
use crate::timeline::Window;
use br_classfile::Op;
use br_classfile::opcode::NEW;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

/// What code outside the project may have done.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Foreign {
    calls_back: CallsBack,
    pub is_opaque: bool,
}

/// Where the calls that ran, at one instruction or in one method, have led.
#[derive(Default)]
pub struct Callees {
    pub methods: Vec<MethodId>,
    pub foreign: Foreign,
}

pub struct Trail<'t> {
    pub state: &'t State<'t>,
    pub window: &'t Window,
    graph: &'t Graph,
    probes: OnceCell<FxHashSet<u32>>,
    at_sites: RefCell<FxHashMap<Site, Rc<Callees>>>,
    in_methods: RefCell<FxHashMap<MethodId, Rc<Callees>>>,
    called_back: RefCell<FxHashMap<Foreign, Rc<[MethodId]>>>,
    notes: OnceCell<Vec<(Item, Asker)>>,
    libraries: OnceCell<Vec<Item>>,
}

/// On whose behalf a note was taken.
pub enum Asker {
    /// One of these overloads.
    Project(Vec<MethodId>),
    Library,
}

impl std::ops::BitOrAssign for Foreign {
    fn bitor_assign(&mut self, other: Self) {
        self.calls_back |= other.calls_back;
        self.is_opaque |= other.is_opaque;
    }
}

impl<'t> Trail<'t> {
    pub fn new(state: &'t State<'t>, graph: &'t Graph, window: &'t Window) -> Self {
        let (probes, at_sites, in_methods, called_back, notes, libraries) = Default::default();
        Self { state, window, graph, probes, at_sites, in_methods, called_back, notes, libraries }
    }

    pub fn has(&self, probe: u32) -> bool {
        self.probes.get_or_init(|| self.window.all.iter().collect()).contains(&probe)
    }

    pub fn ran(&self, site: Site) -> bool {
        self.has(self.state.analysis.program.probe(site.method, site.index))
    }

    pub fn entered(&self, method: MethodId) -> bool {
        let probes = self.state.analysis.program.probes(method);
        !probes.is_empty() && self.has(probes.start)
    }

    pub fn callees_at(&self, site: Site) -> Rc<Callees> {
        self.at_sites.borrow_mut().entry(site).or_insert_with(|| Rc::new(self.resolve(site))).clone()
    }

    pub fn callees_in(&self, method: MethodId) -> Rc<Callees> {
        let all = || {
            let mut all = Callees::default();
            for callees in self.state.analysis.sites(method).map(|(site, _)| self.resolve(site)) {
                all.methods.extend(callees.methods);
                all.foreign |= callees.foreign;
            }
            all.methods.sort_unstable();
            all.methods.dedup();
            Rc::new(all)
        };
        self.in_methods.borrow_mut().entry(method).or_insert_with(all).clone()
    }

    fn resolve(&self, site: Site) -> Callees {
        let (analysis, mut callees) = (self.state.analysis, Callees::default());
        let op = analysis.op(site);
        if !matches!(op, Op::Invoke { .. } | Op::Dynamic { .. } | Op::Type { opcode: NEW, .. }) || !self.ran(site) {
            return callees;
        }
        let entered = |method: &&MethodId| self.entered(**method);
        if let Op::Type { name, .. } = op {
            callees.methods.extend(analysis.program.callbacks_of(name).iter().filter(entered));
            return callees;
        }
        let targets = analysis.calls.targets(site);
        if targets.is_none_or(|targets| targets.foreign) {
            callees.foreign.calls_back = op.member().map_or(CallsBack::TEXT, library_calls::calls_back);
            callees.foreign.is_opaque = op.member().is_some_and(library_calls::is_opaque);
        }
        if let Some(targets) = targets {
            let lambdas = self.state.functions.get(&site).unwrap_or(&targets.lambdas);
            callees.methods.extend(targets.methods.iter().chain(lambdas).filter(entered));
        }
        // A call that none of the project's methods answered went to a proxy, which is made by reflection.
        callees.foreign.is_opaque |= callees.methods.is_empty()
            && matches!(op, Op::Invoke { method, .. } if self.state.may_be_proxied.contains(&method.owner));
        callees
    }

    /// The methods that such foreign code may have called.
    pub fn called_back(&self, foreign: Foreign) -> Rc<[MethodId]> {
        let analysis = self.state.analysis;
        let may_be = |&id: &MethodId| {
            let name = &analysis.program.method(id).name;
            // The test framework calls a test class's methods, and a lambda belongs to the code that made it.
            foreign.calls_back.includes(name)
                || (foreign.is_opaque
                    && &**name != "<clinit>"
                    && !self.state.timeline.test_classes.contains(&analysis.program.owner(id).journal.id)
                    && !analysis.calls.callers(id).iter().any(|&site| self.ran(site))
                    && !analysis.is_hidden_from_libraries(id))
        };
        let find = || methods_in(analysis.program, &self.window.all).filter(may_be).collect();
        self.called_back.borrow_mut().entry(foreign).or_insert_with(find).clone()
    }

    pub fn libraries(&self) -> &[Item] {
        let program = self.state.analysis.program;
        let probes = self.window.all.range(..program.probe_count());
        self.libraries.get_or_init(|| probes.filter(|probe| program.libraries.contains_key(probe)).collect())
    }

    /// The notes and leftovers, but for the test framework's.
    pub fn notes(&self) -> &[(Item, Asker)] {
        let program = self.state.analysis.program;
        let asker = |item: Item| match self.graph.key(item)? {
            // Traffic to a server in this JVM, whose own code shows by its probes.
            Key::Leftover(_, caller) if *caller == Default::default() => None,
            Key::Note(_, caller) | Key::Leftover(_, caller) => match &caller.project {
                Some((class, name)) => {
                    let overloads = program.with_id(*class)?.methods().filter(|(_, method)| method.name == *name);
                    Some(Asker::Project(overloads.map(|(id, _)| id).collect()))
                }
                None => (!caller.framework).then_some(Asker::Library),
            },
            _ => None,
        };
        let items = self.window.all.range(program.probe_count()..);
        self.notes.get_or_init(|| items.filter_map(|item| Some((item, asker(item)?))).collect())
    }
}
