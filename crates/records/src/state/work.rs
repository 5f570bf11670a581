//! The work that one window did to produce a value: the part of its record that a later reader inherits.

use super::calls::Site;
use super::effects::Store;
use super::{State, library_calls};
use crate::graph::{Graph, Item, Key};
use crate::program::MethodId;
use crate::timeline::Window;
use br_classfile::opcode::*;
use br_classfile::{Op, Source, access, descriptor};
use br_index::outline;
use roaring::RoaringBitmap;
use rustc_hash::FxHashSet;

pub struct Work<'w> {
    state: &'w State<'w>,
    window: &'w Window,
    /// The methods whose blocks count.
    methods: FxHashSet<MethodId>,
    /// Those whose callees count too.
    descended: FxHashSet<MethodId>,
    sliced: FxHashSet<(MethodId, Source)>,
    pending: Vec<(MethodId, Source)>,
    /// The parameters that the value came in through, which `follow_callers` goes on from.
    entrances: Vec<(MethodId, u16)>,
    calls_foreign_code: bool,
    is_opaque: bool,
    /// The value came from a caller that cannot be seen.
    pub is_unbounded: bool,
}

impl<'w> Work<'w> {
    pub fn new(state: &'w State<'w>, window: &'w Window) -> Self {
        let (methods, descended, sliced, pending, entrances) = Default::default();
        let (calls_foreign_code, is_opaque, is_unbounded) = Default::default();
        Self {
            state,
            window,
            methods,
            descended,
            sliced,
            pending,
            entrances,
            calls_foreign_code,
            is_opaque,
            is_unbounded,
        }
    }

    fn ran(&self, site: Site) -> bool {
        self.window.all.contains(self.state.analysis.program.probe(site.method, site.index))
    }

    fn entered(&self, method: MethodId) -> bool {
        let probes = self.state.analysis.program.probes(method);
        !probes.is_empty() && self.window.all.contains(probes.start)
    }

    /// Adds methods and all that the window ran below them.
    pub fn below(&mut self, methods: impl IntoIterator<Item = MethodId>) {
        let mut pending: Vec<MethodId> = methods.into_iter().collect();
        while let Some(method) = pending.pop() {
            if self.entered(method) && self.descended.insert(method) {
                self.methods.insert(method);
                for (site, _) in self.state.analysis.sites(method) {
                    pending.extend(self.callees(site));
                }
            }
        }
    }

    fn callees(&mut self, site: Site) -> Vec<MethodId> {
        let analysis = self.state.analysis;
        let op = analysis.op(site);
        if !matches!(op, Op::Invoke { .. } | Op::Dynamic { .. } | Op::Type { opcode: NEW, .. }) || !self.ran(site) {
            return vec![];
        }
        if let Op::Type { name, .. } = op {
            return self.state.callbacks(name);
        }
        let targets = analysis.calls.targets(site);
        if targets.is_none_or(|targets| targets.foreign) {
            let member = op.member();
            let takes_objects =
                |types: &str| descriptor::parameters(types).any(|p| p.starts_with('L') && library_calls::is_mutable(p));
            self.calls_foreign_code |= member.is_none_or(|member| takes_objects(&member.descriptor));
            self.is_opaque |= member.is_some_and(library_calls::is_opaque);
        }
        let callees: Vec<_> = targets.into_iter().flat_map(|t| t.methods.iter().chain(&t.lambdas)).copied().collect();
        // A call that none of the project's methods answered went to a proxy.
        self.is_opaque |= matches!(op, Op::Invoke { .. })
            && targets.is_some_and(|targets| !targets.foreign)
            && !callees.iter().any(|&callee| self.entered(callee));
        callees
    }

    /// Adds what the window ran in some blocks of a method, and below them.
    pub fn region(&mut self, method: MethodId, blocks: &RoaringBitmap) {
        self.methods.insert(method);
        let instructions = &self.state.analysis.program.method(method).body.instructions;
        for (site, _) in
            self.state.analysis.sites(method).filter(|(site, _)| blocks.contains(instructions[site.index].block))
        {
            let callees = self.callees(site);
            self.below(callees);
        }
    }

    /// Adds what computed a store's value and decided that it should happen, within its method and below.
    pub fn value(&mut self, store: &Store) {
        self.operands(store.site, store.target_operand);
        self.conditions(store.site);
        let callees = self.callees(store.site);
        self.below(callees);
        self.slice();
    }

    /// Goes on into the callers that passed the value in.
    pub fn follow_callers(&mut self) {
        let analysis = self.state.analysis;
        while let Some((method, number)) = self.entrances.pop() {
            let mut is_called = false;
            for &site in analysis.calls.callers(method) {
                if !self.ran(site) {
                    continue;
                }
                is_called = true;
                let operand = analysis.flow(site.method).operands(site.index).nth(number.into());
                match operand {
                    Some(sources) => self.pending.extend(sources.iter().map(|&source| (site.method, source))),
                    // A lambda's own parameter comes from whoever was given the lambda, or called it.
                    None => {
                        self.pending.push((site.method, Source::Instruction(site.index as u16)));
                        let callers = analysis.calls.lambda_callers(method).iter();
                        callers.for_each(|&caller| {
                            if self.ran(caller) {
                                self.operands(caller, None)
                            }
                        });
                    }
                }
                self.conditions(site);
            }
            self.is_unbounded |= !is_called;
            self.slice();
        }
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
        let mut pending: Vec<usize> = self.state.guards(site).map(|branch| branch.site.index).collect();
        let mut seen = FxHashSet::default();
        while let Some(index) = pending.pop() {
            for source in analysis.flow(site.method).operands(index).flatten() {
                if let Source::Instruction(index) = *source
                    && seen.insert(index)
                {
                    let callees = self.callees(Site { index: index.into(), ..site });
                    self.below(callees);
                    pending.push(index.into());
                }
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
            if producer.is_some_and(|site| !self.ran(site)) || !self.sliced.insert((method, source)) {
                continue;
            }
            match (source, producer) {
                (Source::Parameter(number), _) => self.entrances.push((method, number)),
                (_, Some(site)) => {
                    // A field of an object that the window did not make has a record of its own writers.
                    let is_inherited =
                        matches!(analysis.op(site), Op::Field { .. }) && self.state.reads_foreign(site, self.window);
                    if is_inherited {
                        continue;
                    }
                    self.operands(site, None);
                    self.conditions(site);
                    let callees = self.callees(site);
                    self.below(callees);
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

    /// The blocks, library classes and notes of the window that belong to this work.
    pub fn items(&mut self, graph: &Graph) -> Vec<Item> {
        let (program, window) = (self.state.analysis.program, self.window);
        let mut done = (false, false);
        while done != (self.calls_foreign_code, self.is_opaque) {
            done = (self.calls_foreign_code, self.is_opaque);
            let called_back: Vec<_> =
                super::methods_in(program, &window.all).filter(|&m| self.may_be_called_back(m)).collect();
            self.below(called_back);
        }
        let mut items: Vec<Item> =
            self.methods.iter().flat_map(|&method| window.all.range(program.probes(method))).collect();
        let libraries = window.all.range(..program.probe_count()).filter(|probe| program.libraries.contains_key(probe));
        if self.is_opaque {
            items.extend(libraries);
        }
        items.extend(window.all.range(program.probe_count()..).filter(|&item| match graph.key(item) {
            Some(Key::Note(_, caller)) => match &caller.project {
                Some((class, name)) => program.with_id(*class).is_some_and(|loaded| {
                    loaded.methods().any(|(id, method)| method.name == *name && self.methods.contains(&id))
                }),
                None => self.is_opaque && !caller.framework,
            },
            // What the window inherited from a file or a thread cannot be placed.
            _ => true,
        }));
        items
    }

    /// Whether foreign code that this work called may have called a method.
    fn may_be_called_back(&self, id: MethodId) -> bool {
        let analysis = self.state.analysis;
        let method = analysis.program.method(id);
        let is_of_any_object = matches!(&*method.name, "equals" | "hashCode" | "toString" | "compareTo");
        let is_orphan = || !analysis.calls.callers(id).iter().any(|&site| self.ran(site));
        let is_fixture = || {
            let mut annotations = method.metadata.annotations.iter();
            outline::is_test(method)
                || annotations.any(|annotation| annotation.class.starts_with("org/junit/"))
                || self.state.test_classes.contains(&analysis.program.owner(id).journal.id) && &*method.name == "<init>"
        };
        match self.is_opaque {
            true => &*method.name != "<clinit>" && (is_of_any_object || is_orphan()) && !is_fixture(),
            false => self.calls_foreign_code && is_of_any_object && !method.is(access::STATIC) && is_orphan(),
        }
    }
}
