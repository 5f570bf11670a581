//! A `finally` block is copied to each way out of its `try`, and counts once.

use super::pattern::opcode;
use super::{Filtered, Subject};
use br_classfile::opcode::*;
use br_classfile::{Handler, Op};
use std::ops::Range;

pub(super) fn copies(subject: Subject, filtered: &mut Filtered) {
    for handler in subject.body.handlers.iter().filter(|handler| handler.catches.is_none()) {
        let Some(block) = block_in(subject, handler.target) else { continue };
        for start in ways_out(subject, handler) {
            let copy = start..start + block.len();
            let opcodes = |range: &Range<usize>| range.clone().map(|index| subject.op(index).map(opcode));
            if !opcodes(&block).eq(opcodes(&copy)) {
                continue;
            }
            block.clone().zip(copy.clone()).for_each(|(original, copy)| filtered.join(original, copy));
            filtered.hide(handler.target..block.start);
            filtered.hide(block.end..block.end + 2);
            filtered.hide(copy.end..copy.end + usize::from(subject.is(copy.end, GOTO)));
        }
    }
}

/// What a handler does between storing the exception and throwing it again.
fn block_in(subject: Subject, handler: usize) -> Option<Range<usize>> {
    let &Op::Local { opcode: ASTORE, slot } = subject.op(handler)? else { return None };
    let reload = Op::Local { opcode: ALOAD, slot };
    let end = (handler..subject.body.instructions.len()).find(|&index| subject.op(index) == Some(&reload))?;
    Some(handler + 1..end).filter(|block| !block.is_empty() && subject.is(end + 1, ATHROW))
}

/// The instructions at which control leaves all that a handler guards.
fn ways_out(subject: Subject, handler: &Handler) -> Vec<usize> {
    let handlers = &subject.body.handlers;
    let guarded = || handlers.iter().filter(|other| other.target == handler.target).map(|other| other.range.clone());
    let jumps = guarded().flatten().filter(|&at| !subject.is(at, LOOKUPSWITCH)).filter_map(|at| subject.target(at));
    let goes_on = |range: &Range<usize>| {
        let last = range.clone().next_back().and_then(|last| subject.op(last)).map(opcode);
        last.is_some_and(|last| falls_through(last) || last == LOOKUPSWITCH)
    };
    // An empty `catch` stores its exception, and is not guarded.
    let catches = handlers.iter().filter(|other| other.range == handler.range && other.target != handler.target);
    let all =
        jumps.chain(guarded().filter(goes_on).map(|range| range.end)).chain(catches.map(|other| other.target + 1));
    all.filter(|start| guarded().all(|range| !range.contains(start))).collect()
}
