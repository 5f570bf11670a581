//! Where basic blocks begin. Records name blocks by number, so these rules are part of the index format.

use crate::Result;
use crate::file::{ClassFile, Code};
use crate::opcode::*;

/// The index of each block's first instruction, ascending.
pub(crate) fn starts(class: &ClassFile, code: &Code) -> Result<Vec<usize>> {
    let mut starts = vec![0];
    starts.extend(code.handlers.iter().map(|handler| handler.target));
    for (index, instruction) in code.instructions.iter().enumerate() {
        let opcode = instruction.opcode;
        if let Some(target) = code.jump_target(index)? {
            starts.extend([target, index + 1]);
        } else if is_switch(opcode) {
            let switch = code.switch(index)?;
            starts.extend(switch.cases.iter().map(|case| case.1).chain([switch.default, index + 1]));
        } else if !falls_through(opcode) || may_park(class, code, index)? {
            starts.push(index + 1);
        }
    }
    starts.sort_unstable();
    starts.dedup();
    starts.pop_if(|last| *last == code.instructions.len());
    Ok(starts)
}

/// A thread can wait here while one test ends and the next begins, so what follows needs its own probe.
/// A call within the project needs none: the callee's own probe shows that the thread went on.
fn may_park(class: &ClassFile, code: &Code, index: usize) -> Result<bool> {
    const WAITING: [&str; 8] = [
        "java/util/concurrent/",
        "java/lang/Thread",
        "java/lang/Process",
        "java/lang/ref/ReferenceQueue",
        "java/io/",
        "java/net/",
        "java/nio/channels/",
        "java/util/Scanner",
    ];
    match code.instructions[index].opcode {
        MONITORENTER => Ok(true),
        INVOKEVIRTUAL | INVOKESTATIC | INVOKEINTERFACE => {
            let callee = class.pool.reference(code.operands(index).u16()?)?;
            Ok(if callee.owner.starts_with("java/") {
                callee.name == "wait" || WAITING.iter().any(|prefix| callee.owner.starts_with(prefix))
            } else {
                !callee.owner.split('/').take(2).eq(class.name.split('/').take(2))
            })
        }
        _ => Ok(false),
    }
}
