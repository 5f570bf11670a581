//! Counts the instructions and branches of each line.

use crate::code::Code;
use crate::filters::{self, Filtered};
use crate::report::{Counter, Line, MethodCoverage};
use anyhow::Result;
use br_classfile::Trace;
use std::collections::BTreeMap;

/// The methods that have code worth counting, with their numbers.
pub(crate) fn methods(code: &Code, traces: &[Trace]) -> Result<Vec<(usize, MethodCoverage)>> {
    let counted = filters::of_class(code)?.into_iter().zip(traces).enumerate();
    let counted = counted.map(|(number, (filtered, trace))| (number, method(code, number, &filtered, trace)));
    Ok(counted.filter(|(_, method)| !method.lines.is_empty()).collect())
}

fn method(code: &Code, number: usize, filtered: &Filtered, trace: &Trace) -> MethodCoverage {
    let (method, ways, mut trace) = (&code.class.methods[number], &code.ways[number], trace.clone());
    for copy in 0..trace.started.len() {
        let original = filtered.original(copy);
        trace.started[original] |= trace.started[copy];
        ways.from(original).zip(ways.from(copy)).for_each(|(all, way)| trace.taken[all] |= trace.taken[way]);
    }
    let (mut lines, mut decisions) = (BTreeMap::<u32, Line>::new(), Counter::default());
    for (index, instruction) in method.body.instructions.iter().enumerate().filter(|(at, _)| filtered.counts(*at)) {
        let is_taken = |way: usize| trace.taken[way] != 0;
        let (branches, has_run): (Counter, _) = match filtered.branches.get(&index) {
            Some(branches) => {
                let each = branches.iter().map(|ways| Counter::one(ways.iter().copied().any(is_taken)));
                let branches: Counter = each.sum();
                (branches, branches.covered > 0)
            }
            None => (ways.from(index).map(|way| Counter::one(is_taken(way))).sum(), trace.started[index] != 0),
        };
        let line = lines.entry(instruction.line.into()).or_default();
        line.instructions += Counter::one(has_run);
        if branches.total() > 1 {
            line.branches += branches;
            let covered = branches.covered.saturating_sub(1);
            decisions += Counter { covered, missed: branches.total() - 1 - covered };
        }
    }
    MethodCoverage { name: method.name.clone(), descriptor: method.descriptor.clone(), lines, decisions }
}
