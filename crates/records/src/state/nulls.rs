//! Code behind `if (parent != null)` never runs on an object whose final `parent` is null. Without this, a child that
//! asks a shared parent of its own class would seem to make the parent do all that the child does.

use super::Analysis;
use super::calls::Site;
use super::origins::{CellId, Tracer};
use crate::program::MethodId;
use crate::timeline::Window;
use br_classfile::opcode::*;
use br_classfile::{Member, Method, Op, Source, access};
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;

/// How many constructors and factories a value is followed up through.
const MAX_CALLERS: u32 = 4;

#[derive(Default)]
pub struct Nulls {
    /// By probe, the parameters that must have a field set for the block to run, with that field.
    needs: FxHashMap<u32, Vec<(u16, CellId)>>,
    /// Where each of those fields is assigned.
    assignments: FxHashMap<CellId, Vec<Site>>,
}

impl Nulls {
    pub fn of(analysis: &Analysis, tracer: &mut Tracer) -> Self {
        let (program, mut nulls) = (analysis.program, Self::default());
        let sites = || analysis.methods.iter().flat_map(|&method| analysis.sites(method));
        for (site, op) in sites().filter(|(_, op)| matches!(op, Op::Jump { opcode: IFNULL | IFNONNULL, .. })) {
            let Some((parameter, field)) = checked_field(analysis, site) else { continue };
            let (cell, method) = (tracer.field(field), program.method(site.method));
            let is_set = |next: usize| (next == site.index + 1) == matches!(op, Op::Jump { opcode: IFNULL, .. });
            let without = blocks_reached(method, |from, to| from != site.index || !is_set(to));
            for (_, probe) in (0..).zip(program.probes(site.method)).filter(|(block, _)| !without.contains(*block)) {
                nulls.needs.entry(probe).or_default().push((parameter, cell));
            }
            nulls.assignments.entry(cell).or_default();
        }
        for (site, op) in sites() {
            if let Op::Field { opcode: PUTFIELD, field } = op {
                nulls.assignments.entry(tracer.field(field)).and_modify(|known| known.push(site));
            }
        }
        nulls
    }

    /// The fields that a parameter must have set for a block to run.
    pub fn needed(&self, probe: u32, parameter: u16) -> impl Iterator<Item = CellId> {
        self.needs.get(&probe).into_iter().flatten().filter(move |need| need.0 == parameter).map(|need| need.1)
    }

    /// Whether a field is one of those, and is null in every object that a window made.
    pub fn stays_null(&self, analysis: &Analysis, cell: CellId, window: &Window) -> bool {
        self.assignments.get(&cell).is_some_and(|sites| are_null(analysis, window, sites, 1, 0))
    }
}

/// The parameter and its final field that a branch compares with null.
fn checked_field<'a>(analysis: &Analysis<'a>, branch: Site) -> Option<(u16, &'a Member)> {
    let flow = analysis.flow(branch.method);
    let &[Source::Instruction(index)] = flow.operand(branch.index, 0) else { return None };
    let Op::Field { opcode: GETFIELD, field } = analysis.op(Site { index: index.into(), ..branch }) else {
        return None;
    };
    let &[Source::Parameter(parameter)] = flow.operand(index.into(), 0) else { return None };
    let class = &analysis.program.field_owner(field)?.class;
    (class.fields[class.field(&field.name)?].access & access::FINAL != 0).then_some((parameter, field))
}

/// The blocks that can run if only some edges between instructions are taken. Any handler can.
fn blocks_reached(method: &Method, is_taken: impl Fn(usize, usize) -> bool) -> RoaringBitmap {
    let (body, mut seen) = (&method.body, RoaringBitmap::new());
    let mut pending: Vec<usize> = body.handlers.iter().map(|handler| handler.target).chain([0]).collect();
    while let Some(block) = pending.pop().map(|index| body.instructions[index].block) {
        if seen.insert(block) {
            let last = method.instructions_of(block).end - 1;
            pending.extend(body.successors(last).filter(|&next| is_taken(last, next)));
        }
    }
    seen
}

/// Whether a window ran any of these instructions, and each only ever with null as an operand.
fn are_null(analysis: &Analysis, window: &Window, sites: &[Site], position: usize, level: u32) -> bool {
    let has_run = |site: Site| window.all.contains(analysis.program.probe(site.method, site.index));
    let is_null = |method: MethodId, source: &Source| match *source {
        Source::Instruction(index) => {
            let producer = Site { method, index: index.into() };
            *analysis.op(producer) == Op::Plain(ACONST_NULL) || !has_run(producer)
        }
        Source::Parameter(number) => {
            level < MAX_CALLERS && are_null(analysis, window, analysis.calls.callers(method), number.into(), level + 1)
        }
    };
    let mut ran = sites.iter().filter(|&&site| has_run(site)).peekable();
    ran.peek().is_some()
        && ran.all(|site| {
            let sources = analysis.flow(site.method).operand(site.index, position);
            !sources.is_empty() && sources.iter().all(|source| is_null(site.method, source))
        })
}
