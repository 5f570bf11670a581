//! Where JaCoCo puts its probes, which a file numbers and does not describe.
//!
//! One stands before each return and `throw`, on each way to an instruction that can be reached in several ways, and
//! on the way into a line that calls a method. The start of a `try` counts as a way to reach an instruction.
//! An instruction is covered if it leads to a probe that fired, with no other probe between them.

use crate::code::Code;
use br_classfile::opcode::{ATHROW, GOTO, is_return};
use br_classfile::{Body, Op, Trace, Ways};

#[derive(Clone, Copy)]
enum Probe {
    Before(usize),
    On { from: usize, way: usize },
}

fn place(body: &Body, ways: &Ways) -> Vec<Probe> {
    let mut entries = ways.entries.clone();
    body.handlers.iter().for_each(|handler| entries[handler.range.start] += 1);
    let (mut starts_calling_line, mut line_start) = (vec![false; entries.len()], None);
    for (index, instruction) in body.instructions.iter().enumerate() {
        line_start = if instruction.starts_line { Some(index) } else { line_start };
        if let (Op::Invoke { .. } | Op::Dynamic { .. }, Some(start)) = (&instruction.op, line_start) {
            starts_calling_line[start] = true;
        }
    }
    let mut probes = vec![];
    for (from, instruction) in body.instructions.iter().enumerate() {
        let mut jumps = ways.from(from);
        let falls = match instruction.op {
            Op::Plain(opcode) if is_return(opcode) || opcode == ATHROW => {
                probes.push(Probe::Before(from));
                None
            }
            Op::Switch { .. } | Op::Jump { opcode: GOTO, .. } => None,
            _ => jumps.next(),
        };
        let joins = |way: &usize| entries[ways.targets[*way]] > 1;
        let falls = falls.filter(|way| joins(way) || starts_calling_line[from + 1]);
        probes.extend(jumps.filter(joins).chain(falls).map(|way| Probe::On { from, way }));
    }
    probes
}

fn by_method<'c>(code: &'c Code) -> impl Iterator<Item = Vec<Probe>> + 'c {
    code.class.methods.iter().zip(&code.ways).map(|(method, ways)| place(&method.body, ways))
}

/// The probes that would have fired in these traces.
pub(crate) fn fired(code: &Code, traces: &[Trace]) -> Vec<bool> {
    let of_method = by_method(code).zip(traces).flat_map(|(probes, trace)| {
        probes.into_iter().map(|probe| match probe {
            Probe::Before(index) => trace.started[index] != 0,
            Probe::On { way, .. } => trace.taken[way] != 0,
        })
    });
    of_method.collect()
}

/// What ran of each method. `None` if the class has another number of probes.
pub(crate) fn traces(code: &Code, mut fired: &[bool]) -> Option<Vec<Trace>> {
    let mut traces = code.untouched();
    for ((probes, ways), trace) in by_method(code).zip(&code.ways).zip(&mut traces) {
        let fired = fired.split_off(..probes.len())?;
        // For each instruction, the way without a probe that leads to it. There is at most one.
        let mut before = vec![None; trace.started.len()];
        let mut is_probed = vec![false; trace.taken.len()];
        for probe in &probes {
            if let Probe::On { way, .. } = *probe {
                is_probed[way] = true;
            }
        }
        for from in 0..before.len() {
            ways.from(from)
                .filter(|&way| !is_probed[way])
                .for_each(|way| before[ways.targets[way]] = Some((from, way)));
        }
        for (&probe, _) in probes.iter().zip(fired).filter(|(_, fired)| **fired) {
            let mut at = match probe {
                Probe::Before(index) => index,
                Probe::On { from, way } => {
                    trace.taken[way] = 1;
                    from
                }
            };
            while std::mem::replace(&mut trace.started[at], 1) == 0
                && let Some((from, way)) = before[at]
            {
                (trace.taken[way], at) = (1, from);
            }
        }
    }
    fired.is_empty().then_some(traces)
}
