//! What each method that ran does with state: what it stores, reads, passes on and branches on.

use super::calls::Site;
use super::origins::{CellId, Origins, Tracer, root};
use super::{Analysis, is_branch, library_calls};
use crate::program::MethodId;
use br_classfile::opcode::*;
use br_classfile::{Member, Op, Source, access, descriptor, string_constant};
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// Replaces what the cell held.
    Overwrite,
    /// Fills a gap through a callback, as `computeIfAbsent` does.
    OnDemand,
    Take,
    /// Empties the cell, so that it fills nothing.
    Clear,
    Other,
}

pub struct Store {
    pub site: Site,
    pub probe: u32,
    /// The object or container that changes.
    pub target: Origins,
    /// The instance field of that object that is assigned, if any.
    pub field: Option<CellId>,
    /// The operand that is the target, and so no part of the stored value.
    pub target_operand: Option<usize>,
    pub manner: Manner,
    /// Whether the value can be an object with state of its own.
    pub stores_object: bool,
}

impl Store {
    /// The cells that it changes, as far as its own method shows.
    pub fn cells(&self) -> impl Iterator<Item = CellId> {
        self.target.iter().filter(|_| self.field.is_none()).filter_map(|origin| origin.cell).chain(self.field)
    }
}

/// A value that goes into a parameter of the project's methods, or into a field.
pub struct Pass {
    pub site: Site,
    pub probe: u32,
    pub parameters: Vec<(MethodId, u16)>,
    pub field: Option<CellId>,
    pub value: Origins,
}

pub struct Branch {
    pub site: Site,
    pub probe: u32,
    pub cells: BTreeSet<CellId>,
}

#[derive(Default)]
pub struct Effects {
    pub stores: Vec<Store>,
    /// The cells that each block names, by its probe.
    pub reads: Vec<(u32, CellId)>,
    pub writes: Vec<(u32, CellId)>,
    pub passes: Vec<Pass>,
    pub branches: Vec<Branch>,
}

impl Effects {
    pub fn of(analysis: &Analysis, tracer: &mut Tracer, method: MethodId) -> Self {
        let mut effects = Self::default();
        let is_constructor = &*analysis.program.method(method).name == "<init>";
        for (site, op) in analysis.sites(method) {
            let probe = analysis.program.probe(method, site.index);
            let stores_object = match op {
                Op::Field { field, .. } => library_calls::is_mutable(&field.descriptor),
                Op::Invoke { method, .. } => descriptor::parameters(&method.descriptor).any(library_calls::is_mutable),
                Op::Dynamic { .. } => true,
                _ => *op == Op::Plain(AASTORE),
            };
            let field = match op {
                Op::Field { opcode: PUTFIELD, field } => Some(tracer.field(field)),
                _ => None,
            };
            let mut store = |target: Origins, target_operand, manner| {
                effects.stores.extend((!target.is_empty() || field.is_some()).then_some(Store {
                    site,
                    probe,
                    target,
                    field,
                    target_operand,
                    manner,
                    stores_object,
                }));
            };
            if let Op::Field { opcode: PUTSTATIC | PUTFIELD, field } = op {
                effects.writes.push((probe, tracer.field(field)));
            }
            match op {
                Op::Field { opcode: GETSTATIC | GETFIELD, field } => effects.reads.push((probe, tracer.field(field))),
                Op::Field { opcode: PUTSTATIC, field } => store(root(tracer.field(field)), None, Manner::Overwrite),
                Op::Field { field, .. } => {
                    let flow = analysis.flow(method);
                    let is_null = flow.operand(site.index, 1).iter().all(|source| {
                        matches!(*source, Source::Instruction(index)
                            if *analysis.op(Site { index: index.into(), ..site }) == Op::Plain(ACONST_NULL))
                    });
                    if !(is_constructor && flow.operand(site.index, 0) == [Source::Parameter(0)]) {
                        store(
                            tracer.operand(site, 0),
                            Some(0),
                            if is_null { Manner::Clear } else { Manner::Overwrite },
                        );
                    }
                    if library_calls::is_mutable(&field.descriptor) && !is_null {
                        let (field, value) = (Some(tracer.field(field)), tracer.operand(site, 1));
                        effects.passes.push(Pass { site, probe, parameters: vec![], field, value });
                    }
                }
                Op::Plain(IASTORE..=SASTORE) => store(tracer.operand(site, 0), Some(0), Manner::Other),
                Op::Invoke { opcode, method: callee } if analysis.calls.targets(site).is_some_and(|t| t.foreign) => {
                    let manner = match () {
                        _ if library_calls::loads_on_demand(callee) => Manner::OnDemand,
                        _ if library_calls::takes(callee) => Manner::Take,
                        _ if library_calls::overwrites(callee) => Manner::Overwrite,
                        _ => Manner::Other,
                    };
                    let changed = library_calls::changed_operand(*opcode, callee);
                    if let Some(cell) = tracer.hidden(*opcode, callee) {
                        let accesses = if library_calls::is_static_setter(callee) {
                            &mut effects.writes
                        } else {
                            &mut effects.reads
                        };
                        accesses.push((probe, cell));
                        if changed.is_some() || library_calls::is_static_setter(callee) {
                            store(root(cell), changed, manner);
                        }
                    } else if let Some(position) = changed {
                        store(tracer.operand(site, position), changed, manner);
                    }
                }
                // `list::add` stores whatever it is later called with.
                Op::Dynamic { target: Some(callee), .. }
                    if analysis.calls.targets(site).is_some_and(|t| t.foreign)
                        && library_calls::changed_operand(INVOKEVIRTUAL, callee).is_some() =>
                {
                    store(tracer.operand(site, 0), Some(0), Manner::Other)
                }
                _ if is_branch(op) => effects.branches.push(Branch { site, probe, cells: tracer.cells_behind(site) }),
                _ => {}
            }
            effects.add_passes(analysis, tracer, site, probe);
            effects.add_handle_access(analysis, tracer, site, probe);
        }
        let entry = analysis.program.probes(method).start;
        effects
            .reads
            .extend((0..analysis.calls.captures(method)).map(|number| (entry, tracer.capture(method, number))));
        effects
    }

    fn add_passes(&mut self, analysis: &Analysis, tracer: &mut Tracer, site: Site, probe: u32) {
        let Some(targets) = analysis.calls.targets(site) else { return };
        let flow = analysis.flow(site.method);
        for position in 0..flow.operands(site.index).len() as u16 {
            let direct = targets.methods.iter().map(|&callee| (callee, position));
            let lambdas = targets
                .lambdas
                .iter()
                .filter(|_| position > 0)
                .map(|&body| (body, analysis.calls.captures(body) + position - 1));
            let mut parameters: Vec<_> = direct.chain(lambdas).collect();
            // A container hands its elements to the lambdas that it is given.
            let given = flow.operands(site.index).skip(1).flatten().filter(|_| position == 0 && targets.foreign);
            for source in given {
                let Source::Instruction(index) = *source else { continue };
                let maker = Site { index: index.into(), ..site };
                let bodies = analysis.calls.targets(maker).filter(|_| matches!(analysis.op(maker), Op::Dynamic { .. }));
                let first = flow.operands(maker.index).len() as u16;
                parameters.extend(
                    bodies.into_iter().flat_map(|t| &t.methods).flat_map(|&body| [(body, first), (body, first + 1)]),
                );
            }
            let value = if parameters.is_empty() { Origins::new() } else { tracer.operand(site, position.into()) };
            self.passes.extend((!value.is_empty()).then_some(Pass { site, probe, parameters, field: None, value }));
        }
    }

    /// A `VarHandle` or a field updater reaches one of the fields that its class names in a string.
    fn add_handle_access(&mut self, analysis: &Analysis, tracer: &mut Tracer, site: Site, probe: u32) {
        let Op::Invoke { opcode, method } = analysis.op(site) else { return };
        if &*method.owner != "java/lang/invoke/VarHandle" && !method.owner.ends_with("FieldUpdater") {
            return;
        }
        let class = &analysis.program.owner(site.method).class;
        let ops = class.methods.iter().flat_map(|method| &method.body.instructions).map(|instruction| &instruction.op);
        let owners = ops
            .clone()
            .filter(|op| matches!(op, Op::Type { opcode: LDC, .. }))
            .filter_map(|op| analysis.program.named(op.class()?));
        let fields = owners.flat_map(|loaded| loaded.class.fields.iter().map(|field| (&loaded.class.name, field)));
        for (owner, field) in fields.filter(|(_, field)| {
            ops.clone().any(|op| *op == Op::Constant { value: string_constant(&field.name), slots: 1 })
        }) {
            let cell = tracer.field(&Member {
                owner: owner.clone(),
                name: field.name.clone(),
                descriptor: field.descriptor.clone(),
            });
            self.reads.push((probe, cell));
            if library_calls::changed_operand(*opcode, method).is_some() {
                let (target, field) = match field.access & access::STATIC {
                    0 => (tracer.operand(site, 1), Some(cell)),
                    _ => (root(cell), None),
                };
                self.stores.push(Store {
                    site,
                    probe,
                    target,
                    field,
                    target_operand: Some(0),
                    manner: Manner::Other,
                    stores_object: true,
                });
            }
        }
    }
}
