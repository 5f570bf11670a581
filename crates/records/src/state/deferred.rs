//! Callbacks whose results a library keeps: the initial value of a thread-local, a lazy value, a cache's loader, a
//! mapper's naming strategy. The store happens inside the library, where no publisher can be seen.

use super::calls::Site;
use super::origins::{CellId, Tracer};
use super::{Analysis, library_calls};
use crate::program::MethodId;
use br_classfile::opcode::*;
use br_classfile::{Op, Source, descriptor};
use rustc_hash::FxHashSet;

/// How many constructors and factories a callback is followed up through.
const MAX_CALLERS: u32 = 3;

/// Each cell that holds a library's object, with a callback that the object was given.
pub fn callbacks(analysis: &Analysis, tracer: &mut Tracer) -> Vec<(CellId, MethodId)> {
    let mut found = vec![];
    for (site, op) in analysis.methods.iter().flat_map(|&method| analysis.sites(method)) {
        let mut search = Search { analysis, seen: FxHashSet::default(), callbacks: vec![] };
        let operands = analysis.flow(site.method).operands(site.index);
        let cells: Vec<CellId> = match op {
            Op::Field { opcode: PUTSTATIC | PUTFIELD, field } if library_calls::is_mutable(&field.descriptor) => {
                operands.last().into_iter().flatten().for_each(|&value| search.visit(site.method, value, false, 0));
                vec![tracer.field(field)]
            }
            Op::Invoke { opcode, method }
                if search.is_keeper(site) && !library_calls::is_jdk(&method.owner) && *opcode != INVOKESTATIC =>
            {
                if library_calls::changed_operand(*opcode, method).is_some() && !library_calls::loads_on_demand(method)
                {
                    operands.skip(1).flatten().for_each(|&value| search.visit(site.method, value, true, 0));
                }
                tracer.operand(site, 0).into_iter().filter_map(|origin| origin.cell).collect()
            }
            _ => continue,
        };
        found.extend(cells.into_iter().flat_map(|cell| search.callbacks.iter().map(move |&callback| (cell, callback))));
    }
    found.sort_unstable();
    found.dedup();
    found
}

struct Search<'a> {
    analysis: &'a Analysis<'a>,
    seen: FxHashSet<(MethodId, Source, bool)>,
    callbacks: Vec<MethodId>,
}

impl Search<'_> {
    fn is_keeper(&self, site: Site) -> bool {
        let is_foreign = self.analysis.calls.targets(site).is_some_and(|targets| targets.foreign);
        matches!(self.analysis.op(site), Op::Invoke { method, .. } if is_foreign && !library_calls::keeps_no_results(method))
    }

    /// `is_held` says whether the value was handed to a library on its way to the cell.
    fn visit(&mut self, method: MethodId, source: Source, is_held: bool, level: u32) {
        let analysis = self.analysis;
        if level > MAX_CALLERS || !self.seen.insert((method, source, is_held)) {
            return;
        }
        let site = match source {
            Source::Instruction(index) => Site { method, index: index.into() },
            Source::Parameter(number) => {
                for &caller in analysis.calls.callers(method).iter().filter(|_| is_held) {
                    let given = analysis.flow(caller.method).operand(caller.index, number.into());
                    given.iter().for_each(|&source| self.visit(caller.method, source, true, level + 1));
                }
                return;
            }
        };
        let flow = analysis.flow(method);
        match analysis.op(site) {
            Op::Dynamic { .. } if is_held => {
                self.callbacks.extend(analysis.calls.targets(site).into_iter().flat_map(|t| &t.methods))
            }
            // Kotlin keeps a lambda that captures nothing in a static field of its own class.
            Op::Field { opcode: GETSTATIC, field }
                if is_held && descriptor::class(&field.descriptor) == Some(&field.owner) =>
            {
                self.callbacks.extend(analysis.program.callbacks_of(&field.owner));
            }
            Op::Type { opcode: NEW, name, .. } => {
                let mut foreign =
                    analysis.program.named(name).into_iter().flat_map(|loaded| &loaded.foreign_supertypes);
                let extends_keeper = foreign.any(|above| {
                    ["ThreadLocal", "ClassValue", "Lazy", "Initializer"].iter().any(|w| above.contains(w))
                });
                if is_held || extends_keeper {
                    self.callbacks.extend(analysis.program.callbacks_of(name));
                }
            }
            Op::Invoke { .. } if self.is_keeper(site) => {
                flow.operands(site.index).flatten().for_each(|&source| self.visit(method, source, true, level));
            }
            Op::Invoke { .. } => {
                for &factory in analysis.calls.targets(site).into_iter().flat_map(|targets| &targets.methods) {
                    for (exit, _) in analysis.sites(factory).filter(|(_, op)| matches!(op, Op::Plain(IRETURN..RETURN)))
                    {
                        let returned = analysis.flow(factory).operand(exit.index, 0);
                        returned.iter().for_each(|&source| self.visit(factory, source, is_held, level + 1));
                    }
                }
            }
            _ => return,
        }
        // The object's constructor and setters.
        for (index, _) in flow.consumers(source).filter(|&(index, position)| position == 0 && index != site.index) {
            let consumer = Site { method, index };
            let configures = matches!(analysis.op(consumer), Op::Invoke { opcode, method }
                if &*method.name == "<init>" || library_calls::changed_operand(*opcode, method).is_some());
            if configures && self.is_keeper(consumer) {
                flow.operands(index).skip(1).flatten().for_each(|&source| self.visit(method, source, true, level));
            }
        }
    }
}
