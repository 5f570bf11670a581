//! The work that one window did to produce a value: the part of its record that a later reader inherits.

use super::State;
use super::calls::Site;
use super::effects::{Manner, Store};
use super::origins::CellId;
use super::sharing::CallPaths;
use super::trail::{Asker, Foreign, Trail};
use crate::graph::Item;
use crate::program::MethodId;
use br_classfile::opcode::*;
use br_classfile::{Op, Source};
use roaring::RoaringBitmap;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// Whether to follow a cache's key into the callers that computed it.
#[derive(Clone, Copy)]
pub enum Keys<'k> {
    Followed,
    /// The cells that make up the cache.
    Skipped(&'k BTreeSet<CellId>),
}

pub struct Work<'w> {
    state: &'w State<'w>,
    trail: &'w Trail<'w>,
    /// The methods whose blocks count.
    methods: FxHashSet<MethodId>,
    /// Those whose callees count too.
    descended: FxHashSet<MethodId>,
    sliced: FxHashSet<(MethodId, Source)>,
    /// The blocks whose conditions count already.
    guarded: FxHashSet<u32>,
    pending: Vec<(MethodId, Source)>,
    /// The parameters that the value came in through, which `with_callers` goes on from.
    entrances: Vec<(MethodId, u16)>,
    foreign: Foreign,
    /// The value came from a caller that cannot be seen.
    is_unbounded: bool,
}

impl<'w> Work<'w> {
    pub fn new(trail: &'w Trail<'w>) -> Self {
        let (methods, descended, sliced, guarded, pending, entrances, foreign, is_unbounded) = Default::default();
        Self {
            state: trail.state,
            trail,
            methods,
            descended,
            sliced,
            guarded,
            pending,
            entrances,
            foreign,
            is_unbounded,
        }
    }

    /// Adds methods and all that the window ran below them.
    pub fn below(&mut self, methods: impl IntoIterator<Item = MethodId>) {
        let is_new = |method: &MethodId| !self.descended.contains(method) && self.trail.entered(*method);
        let mut pending: Vec<MethodId> = methods.into_iter().filter(is_new).collect();
        while let Some(method) = pending.pop() {
            if self.descended.insert(method) {
                self.methods.insert(method);
                let callees = self.trail.callees_in(method);
                self.foreign |= callees.foreign;
                pending.extend(&callees.methods);
            }
        }
    }

    /// Adds what the window ran below an instruction.
    fn below_site(&mut self, site: Site) {
        if matches!(self.state.analysis.op(site), Op::Invoke { .. } | Op::Dynamic { .. } | Op::Type { .. }) {
            let callees = self.trail.callees_at(site);
            self.foreign |= callees.foreign;
            self.below(callees.methods.iter().copied());
        }
    }

    /// Adds what the window ran in some blocks of a method, and below them.
    pub fn region(&mut self, method: MethodId, blocks: &RoaringBitmap) {
        self.methods.insert(method);
        let instructions = &self.state.analysis.program.method(method).body.instructions;
        for (site, _) in
            self.state.analysis.sites(method).filter(|(site, _)| blocks.contains(instructions[site.index].block))
        {
            self.below_site(site);
        }
    }

    /// Adds what computed a store's value and decided that it should happen, within its method and below.
    pub fn value(&mut self, store: &Store) {
        self.operands(store.site, store.target_operand);
        if matches!(self.state.analysis.op(store.site), Op::Dynamic { .. }) {
            self.fillers(store.site.method, Source::Instruction(store.site.index as u16));
        }
        self.conditions(store.site);
        self.below_site(store.site);
        self.slice();
    }

    /// Adds a store's value and goes on into the callers that passed it in, within `paths` where a method has an
    /// entry. Returns the probe of a look-up whose key was skipped.
    pub fn with_callers(&mut self, store: &Store, paths: &CallPaths, keys: Keys) -> Option<u32> {
        let analysis = self.state.analysis;
        self.value(store);
        let (mut chain, mut check) = (vec![store.site], None);
        while let Some((method, number)) = self.entrances.pop() {
            let mut look_ups = chain.iter().filter(|site| site.method == method);
            if let Keys::Skipped(cells) = keys
                && let Some(probe) = look_ups.find_map(|&site| self.look_up_by(number, site, store, cells))
            {
                check = Some(probe);
                continue;
            }
            let callers = paths.get(&method).map_or(analysis.calls.callers(method), |sites| sites);
            let callers: Vec<Site> = callers.iter().copied().filter(|&site| self.trail.ran(site)).collect();
            // The framework hands a test its instance and arguments, and what made them is the test's own record.
            self.is_unbounded |= callers.is_empty();
            for site in callers {
                match analysis.flow(site.method).operands(site.index).nth(number.into()) {
                    Some(sources) => self.pending.extend(sources.iter().map(|&source| (site.method, source))),
                    // A lambda's own parameter comes from whoever was given the lambda, or called it.
                    None => {
                        self.pending.push((site.method, Source::Instruction(site.index as u16)));
                        for &caller in analysis.calls.lambda_callers(method) {
                            if self.trail.ran(caller) {
                                self.operands(caller, None);
                            }
                        }
                    }
                }
                self.conditions(site);
                chain.push(site);
            }
            self.slice();
        }
        check
    }

    /// The probe of a look-up in one of `cells` that decides whether `site` runs, if the parameter is its key or
    /// holds the cell.
    fn look_up_by(&self, parameter: u16, site: Site, store: &Store, cells: &BTreeSet<CellId>) -> Option<u32> {
        let (analysis, parameter) = (self.state.analysis, Source::Parameter(parameter));
        let flow = analysis.flow(site.method);
        if site == store.site && store.manner == Manner::OnDemand && flow.operand(site.index, 1).contains(&parameter) {
            return Some(store.probe);
        }
        let mut checks = self.state.guards(site).filter(|branch| !branch.cells.is_disjoint(cells));
        let uses_parameter = |index: usize| {
            let user = Site { index, ..site };
            let counts = matches!(analysis.op(user), Op::Invoke { .. })
                || self.state.cell_read_at(user).is_some_and(|cell| cells.contains(&cell));
            counts && flow.operands(index).flatten().any(|&source| source == parameter)
        };
        checks.find(|branch| flow.behind(branch.site.index).into_iter().any(uses_parameter)).map(|branch| branch.probe)
    }

    pub fn spans_methods(&self) -> bool {
        self.methods.len() > 1 || self.foreign.is_opaque || self.is_unbounded
    }

    fn operands(&mut self, site: Site, except: Option<usize>) {
        self.methods.insert(site.method);
        let operands = self.state.analysis.flow(site.method).operands(site.index).enumerate();
        let sources = operands.filter(|(position, _)| Some(*position) != except).flat_map(|(_, sources)| sources);
        self.pending.extend(sources.map(|&source| (site.method, source)));
    }

    /// Adds the calls that fed the branches which control an instruction.
    fn conditions(&mut self, site: Site) {
        self.methods.insert(site.method);
        let analysis = self.state.analysis;
        if !self.guarded.insert(analysis.program.probe(site.method, site.index)) {
            return;
        }
        for branch in self.state.guards(site) {
            for index in analysis.flow(site.method).behind(branch.site.index) {
                self.below_site(Site { index, ..site });
            }
        }
    }

    fn slice(&mut self) {
        let analysis = self.state.analysis;
        while let Some((method, source)) = self.pending.pop() {
            let producer = match source {
                Source::Instruction(index) => Some(Site { method, index: index.into() }),
                Source::Parameter(_) => None,
            };
            if producer.is_some_and(|site| !self.trail.ran(site)) || !self.sliced.insert((method, source)) {
                continue;
            }
            match (source, producer) {
                (Source::Parameter(number), _) => self.entrances.push((method, number)),
                (_, Some(site)) => {
                    // A field of an object that the window did not make has a record of its own writers.
                    let is_foreign = self
                        .state
                        .cell_read_at(site)
                        .is_some_and(|cell| self.state.is_foreign(cell, self.trail.window));
                    if is_foreign || analysis.is_static(site) {
                        continue;
                    }
                    self.operands(site, None);
                    self.conditions(site);
                    self.below_site(site);
                    if analysis.returns_static_receiver(site) {
                        continue;
                    }
                }
                _ => {}
            }
            if self.state.may_be_filled(method, source) {
                self.fillers(method, source);
            }
        }
    }

    /// An object also gets its contents from the code that it is handed to, its constructor first of all.
    fn fillers(&mut self, method: MethodId, source: Source) {
        let analysis = self.state.analysis;
        for (index, position) in analysis.flow(method).consumers(source) {
            let site = Site { method, index };
            let fills = match analysis.op(site) {
                Op::Invoke { .. } | Op::Dynamic { .. } => true,
                Op::Field { opcode: PUTFIELD, .. } | Op::Plain(IASTORE..=SASTORE) => position == 0,
                // Its parts can be filled too.
                Op::Field { opcode: GETFIELD, .. } | Op::Plain(AALOAD) => true,
                _ => false,
            };
            if fills {
                self.pending.push((method, Source::Instruction(index as u16)));
            }
        }
    }

    /// The blocks, library classes and notes of the window that belong to this work. `None` if it has no bound.
    pub fn items(&mut self) -> Option<Vec<Item>> {
        if self.is_unbounded {
            return None;
        }
        let (program, trail, mut done) = (self.state.analysis.program, self.trail, Foreign::default());
        while done != self.foreign {
            done = self.foreign;
            self.below(trail.called_back(done).iter().copied());
        }
        let blocks = self.methods.iter().flat_map(|&method| program.probes(method)).filter(|&probe| trail.has(probe));
        let libraries = if self.foreign.is_opaque { trail.libraries() } else { &[] };
        let notes = trail.notes().iter().filter(|(_, asker)| match asker {
            Asker::Project(overloads) => overloads.iter().any(|id| self.methods.contains(id)),
            Asker::Library => self.foreign.is_opaque,
        });
        Some(blocks.chain(libraries.iter().copied()).chain(notes.map(|(item, _)| *item)).collect())
    }
}
