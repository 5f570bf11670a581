//! What each method that ran does with state: what it stores, reads, passes on and branches on.

use super::calls::Site;
use super::origins::{Base, CellId, Origin, Origins, Tracer};
use super::{Analysis, is_branch, library_calls};
use crate::program::MethodId;
use br_classfile::opcode::*;
use br_classfile::{Op, Source};
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// Replaces what the cell held.
    Overwrite,
    /// Fills a gap through a callback, as `computeIfAbsent` does.
    OnDemand,
    Take,
    Other,
}

pub struct Store {
    pub site: Site,
    pub probe: u32,
    /// The object or container that changes. For a field, the cell is that field.
    pub target: Origins,
    /// The operand that is the target, and so no part of the stored value.
    pub target_operand: Option<usize>,
    pub manner: Manner,
}

/// A value that goes into a parameter of the project's methods, or into a field.
pub struct Pass {
    pub site: Site,
    pub probe: u32,
    pub position: u16,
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
    pub reads: Vec<(u32, CellId)>,
    pub passes: Vec<Pass>,
    pub branches: Vec<Branch>,
}

impl Effects {
    pub fn of(analysis: &Analysis, tracer: &mut Tracer, method: MethodId) -> Self {
        let mut effects = Self::default();
        let is_constructor = &*analysis.program.method(method).name == "<init>";
        for (site, op) in analysis.sites(method) {
            let probe = analysis.program.probe(method, site.index);
            let root = |cell| Origins::from([Origin { base: Base::Root(cell), cell: Some(cell) }]);
            let mut store = |target: Origins, target_operand, manner| {
                effects.stores.extend((!target.is_empty()).then_some(Store {
                    site,
                    probe,
                    target,
                    target_operand,
                    manner,
                }));
            };
            match op {
                Op::Field { opcode: GETSTATIC | GETFIELD, field } => effects.reads.push((probe, tracer.field(field))),
                Op::Field { opcode: PUTSTATIC, field } => store(root(tracer.field(field)), None, Manner::Overwrite),
                Op::Field { field, .. } => {
                    let cell = Some(tracer.field(field));
                    if !(is_constructor && analysis.flow(method).operand(site.index, 0) == [Source::Parameter(0)]) {
                        let bases = tracer.operand(site, 0).into_iter().map(|holder| holder.base).chain([Base::Local]);
                        store(bases.map(|base| Origin { base, cell }).collect(), Some(0), Manner::Overwrite);
                    }
                    let is_null = |source: &Source| {
                        matches!(*source, Source::Instruction(index)
                            if *analysis.op(Site { index: index.into(), ..site }) == Op::Plain(ACONST_NULL))
                    };
                    if library_calls::is_mutable(&field.descriptor)
                        && !analysis.flow(method).operand(site.index, 1).iter().all(is_null)
                    {
                        effects.passes.push(Pass {
                            site,
                            probe,
                            position: 1,
                            field: cell,
                            value: tracer.operand(site, 1),
                        });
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
                        effects.reads.extend((!library_calls::is_static_setter(callee)).then_some((probe, cell)));
                        if changed.is_some() || library_calls::is_static_setter(callee) {
                            store(root(cell), changed, manner);
                        }
                    } else if let Some(position) = changed {
                        store(tracer.operand(site, position), changed, manner);
                    }
                }
                _ if is_branch(op) => effects.branches.push(Branch { site, probe, cells: tracer.cells_behind(site) }),
                _ => {}
            }
            if analysis.calls.targets(site).is_some_and(|targets| !targets.methods.is_empty()) {
                for position in 0..analysis.flow(method).operands(site.index).len() {
                    let value = tracer.operand(site, position);
                    let pass = Pass { site, probe, position: position as u16, field: None, value };
                    effects.passes.extend((!pass.value.is_empty()).then_some(pass));
                }
            }
        }
        effects
    }
}
