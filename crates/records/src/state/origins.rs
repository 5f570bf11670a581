//! Traces a value back to the static field, parameter or new object that it is reachable from.

use super::calls::Site;
use super::{Analysis, library_calls};
use crate::program::MethodId;
use br_classfile::opcode::*;
use br_classfile::{Member, Name, Op, Source, descriptor};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Where state can wait between tests: a field, or a library's hidden state, by the class that guards it.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Cell {
    pub class: Name,
    pub field: Name,
}

/// A cell, by its position in the tracer's list.
pub type CellId = u32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Base {
    Root(CellId),
    Parameter(u16),
    Local,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Origin {
    pub base: Base,
    /// The last field on the way from the base to the value.
    pub cell: Option<CellId>,
}

pub type Origins = BTreeSet<Origin>;

/// The origin of what a static field holds.
pub fn root(cell: CellId) -> Origins {
    Origins::from([Origin { base: Base::Root(cell), cell: Some(cell) }])
}

/// Enough for any chain of getters, and it bounds the recursion.
const MAX_CALL_DEPTH: usize = 12;

pub struct Tracer<'a> {
    analysis: &'a Analysis<'a>,
    pub cells: IndexSet<Cell>,
    /// The cells that are captured values, with their lambdas.
    pub captures: FxHashMap<CellId, MethodId>,
    results: FxHashMap<MethodId, Origins>,
    result_cells: FxHashMap<MethodId, BTreeSet<CellId>>,
    visiting: FxHashSet<Site>,
    depth: usize,
}

impl<'a> Tracer<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        let (cells, captures, results, result_cells, visiting) = Default::default();
        Self { analysis, cells, captures, results, result_cells, visiting, depth: 0 }
    }

    pub fn field(&mut self, field: &Member) -> CellId {
        let class = self.analysis.program.field_owner(field).map_or(&field.owner, |loaded| &loaded.class.name);
        self.cells.insert_full(Cell { class: class.clone(), field: field.name.clone() }).0 as CellId
    }

    /// What a lambda captures is like a field of an object that the lambda's maker constructs.
    pub fn capture(&mut self, lambda: MethodId, number: u16) -> CellId {
        let program = self.analysis.program;
        let field = format!("{}#{number}", program.method(lambda).name).into();
        let cell = self.cells.insert_full(Cell { class: program.owner(lambda).class.name.clone(), field }).0 as CellId;
        self.captures.insert(cell, lambda);
        cell
    }

    /// The hidden state that a call reaches without going through a field.
    pub fn hidden(&mut self, opcode: u8, method: &Member) -> Option<CellId> {
        let is_accessor = library_calls::is_static_getter(method) || library_calls::is_static_setter(method);
        let has_state = || {
            library_calls::JDK_REGISTRIES.contains(&&*method.owner)
                || self.analysis.program.library(&method.owner).is_some_and(|class| class.stateful)
        };
        let is_hidden =
            library_calls::is_extension_store(method) || (opcode == INVOKESTATIC && is_accessor && has_state());
        is_hidden.then(|| self.cells.insert_full(Cell { class: method.owner.clone(), field: "".into() }).0 as CellId)
    }

    pub fn operand(&mut self, site: Site, position: usize) -> Origins {
        let mut origins = Origins::new();
        for source in self.analysis.flow(site.method).operand(site.index, position) {
            match *source {
                Source::Parameter(number) => {
                    origins.insert(Origin { base: Base::Parameter(number), cell: None });
                    if number < self.analysis.calls.captures(site.method) {
                        origins.insert(Origin { base: Base::Local, cell: Some(self.capture(site.method, number)) });
                    }
                }
                Source::Instruction(index) => {
                    let producer = Site { index: index.into(), ..site };
                    if self.analysis.ran(producer) && self.visiting.insert(producer) {
                        origins.extend(self.produced(producer));
                        self.visiting.remove(&producer);
                    }
                }
            }
        }
        origins
    }

    fn produced(&mut self, site: Site) -> Origins {
        match self.analysis.op(site) {
            Op::Field { field, .. } if !library_calls::is_mutable(&field.descriptor) => Origins::new(),
            Op::Field { opcode: GETSTATIC, field } => root(self.field(field)),
            Op::Field { field, .. } => {
                let (cell, holders) = (Some(self.field(field)), self.operand(site, 0));
                let bases = holders.into_iter().map(|holder| holder.base).chain([Base::Local]);
                bases.map(|base| Origin { base, cell }).collect()
            }
            Op::Plain(AALOAD) => self.operand(site, 0),
            // A stream or a writer that is built around another writes into it.
            Op::Type { opcode: NEW, name, .. }
                if name.starts_with("java/io/") && (name.ends_with("Writer") || name.ends_with("OutputStream")) =>
            {
                let users = self.analysis.flow(site.method).consumers(Source::Instruction(site.index as u16));
                let constructor = users.map(|(index, _)| Site { index, ..site }).next();
                constructor.map(|constructor| self.operand(constructor, 1)).unwrap_or_default()
            }
            Op::Invoke { method, .. } if !library_calls::is_mutable(descriptor::result(&method.descriptor)) => {
                Origins::new()
            }
            Op::Invoke { opcode, method } => {
                let Some(targets) = self.analysis.calls.targets(site) else { return Origins::new() };
                let mut origins = self.hidden(*opcode, method).map(root).unwrap_or_default();
                if targets.foreign && library_calls::shares_first_operand(*opcode, method) {
                    // A function makes its result, unless it is a static one that a library has wrapped to keep it.
                    let is_function = method.owner.starts_with("java/util/function/");
                    let is_static = |origin: &Origin| origin.cell.is_some_and(|cell| origin.base == Base::Root(cell));
                    origins
                        .extend(self.operand(site, 0).into_iter().filter(|origin| !is_function || is_static(origin)));
                }
                let returned: Origins = targets.methods.iter().flat_map(|&callee| self.result(callee)).collect();
                let mut arguments = FxHashMap::default();
                for origin in returned {
                    let Base::Parameter(number) = origin.base else {
                        origins.insert(origin);
                        continue;
                    };
                    let passed: &Origins = arguments.entry(number).or_insert_with(|| self.operand(site, number.into()));
                    origins.extend(
                        passed.iter().map(|given| Origin { base: given.base, cell: origin.cell.or(given.cell) }),
                    );
                }
                origins
            }
            _ => Origins::new(),
        }
    }

    /// Runs `each` on a method's return instructions, unless calls are nested too deep.
    fn returns(&mut self, method: MethodId, mut each: impl FnMut(&mut Self, Site)) {
        if self.depth < MAX_CALL_DEPTH {
            self.depth += 1;
            let analysis = self.analysis;
            let returns = analysis.sites(method).filter(|(_, op)| matches!(op, Op::Plain(IRETURN..RETURN)));
            returns.for_each(|(site, _)| each(self, site));
            self.depth -= 1;
        }
    }

    fn result(&mut self, method: MethodId) -> Origins {
        if !self.results.contains_key(&method) {
            // A recursive call sees nothing; what the method returns by other ways is enough.
            self.results.insert(method, Origins::new());
            let mut origins = Origins::new();
            self.returns(method, |tracer, site| origins.extend(tracer.operand(site, 0)));
            self.results.insert(method, origins);
        }
        self.results[&method].clone()
    }

    /// The cells whose contents go into an instruction's operands, by any computation.
    pub fn cells_behind(&mut self, site: Site) -> BTreeSet<CellId> {
        let (mut cells, mut seen, mut pending) = (BTreeSet::new(), FxHashSet::default(), vec![site.index]);
        while let Some(index) = pending.pop() {
            for source in self.analysis.flow(site.method).operands(index).flatten() {
                let index = match *source {
                    Source::Instruction(index) => index,
                    Source::Parameter(number) => {
                        if number < self.analysis.calls.captures(site.method) {
                            cells.insert(self.capture(site.method, number));
                        }
                        continue;
                    }
                };
                let producer = Site { index: index.into(), ..site };
                if !seen.insert(index) || !self.analysis.ran(producer) {
                    continue;
                }
                match self.analysis.op(producer) {
                    // The holder only says which object's field this is.
                    Op::Field { field, .. } => _ = cells.insert(self.field(field)),
                    Op::Invoke { method, .. } if library_calls::takes(method) => {}
                    Op::Invoke { opcode, method } => {
                        cells.extend(self.hidden(*opcode, method));
                        let Some(targets) = self.analysis.calls.targets(producer) else { continue };
                        for &callee in &targets.methods {
                            cells.extend(self.result_cells(callee));
                        }
                        // The receiver of the project's own method is a holder too.
                        pending.extend((targets.foreign || *opcode == INVOKESTATIC).then_some(producer.index));
                    }
                    _ => pending.push(producer.index),
                }
            }
        }
        cells
    }

    fn result_cells(&mut self, method: MethodId) -> BTreeSet<CellId> {
        if !self.result_cells.contains_key(&method) {
            self.result_cells.insert(method, BTreeSet::new());
            let mut cells = BTreeSet::new();
            let analysis = self.analysis;
            let is_predicate = analysis.program.method(method).descriptor.ends_with(")Z");
            self.returns(method, |tracer, site| {
                cells.extend(tracer.cells_behind(site));
                // `return value != null` compiles to a branch between two constants.
                for (branch, _) in analysis.sites(method).filter(|(_, op)| is_predicate && super::is_branch(op)) {
                    cells.extend(tracer.cells_behind(branch));
                }
            });
            self.result_cells.insert(method, cells);
        }
        self.result_cells[&method].clone()
    }
}
