//! Finds a method's original instructions again after JaCoCo has instrumented it.
//!
//! JaCoCo adds a prologue that fetches its array into a new local, stores into that array, and reroutes some
//! jumps through such stores: `if c goto L` becomes `if !c goto M; store; goto L; M:`, and a switch gets one
//! `store; goto L` per shared target.

use crate::file::{ClassFile, Code};
use crate::opcode::*;
use crate::pool::tag;

pub(crate) fn has_jacoco(class: &ClassFile) -> bool {
    class.pool.has_text(b"$jacocoData") || class.pool.has_text(b"$jacocoInit")
}

/// For each instruction of `original`, its index in `rewritten`.
pub(crate) fn through_jacoco(original: &Code, class: &ClassFile, rewritten: &Code) -> Option<Vec<usize>> {
    let kept = without_probes(class, rewritten);
    let old: Vec<u8> = (0..original.instructions.len()).map(|index| family(original, index)).collect();
    let new: Vec<u8> = kept.iter().map(|&index| family(rewritten, index)).collect();
    let gotos = |families: &[u8]| families.iter().take_while(|&&family| family == GOTO).count();

    let mut positions = Vec::with_capacity(old.len());
    let mut next = 0;
    for (index, &wanted) in old.iter().enumerate() {
        if *new.get(next)? != wanted {
            return None;
        }
        positions.push(kept[next]);
        next += 1;
        if matches!(wanted, IFEQ | TABLESWITCH) {
            next += gotos(&new[next..]).checked_sub(gotos(&old[index + 1..]))?;
        }
    }
    (next == new.len()).then_some(positions)
}

/// The opcode, less the differences that a rewriter's choice of encoding makes.
fn family(code: &Code, index: usize) -> u8 {
    match code.local(index).map_or(code.instructions[index].opcode, |(opcode, _)| opcode) {
        opcode if is_conditional(opcode) => IFEQ,
        LOOKUPSWITCH => TABLESWITCH,
        LDC_W => LDC,
        GOTO_W => GOTO,
        WIDE => IINC,
        opcode => opcode,
    }
}

fn without_probes(class: &ClassFile, code: &Code) -> Vec<usize> {
    let count = code.instructions.len();
    let Some((mut index, array)) = prologue(class, code).or_else(|| interface_prologue(class, code)) else {
        return (0..count).collect();
    };
    let mut kept = Vec::with_capacity(count);
    while index < count {
        // No original instruction touches the new local, so a load of it starts a four-instruction probe.
        if code.local(index) == Some((ALOAD, array)) {
            index += 4;
        } else {
            kept.push(index);
            index += 1;
        }
    }
    kept
}

/// Before Java 11, an interface's static initialiser fetches the array by itself, and keeps it in a field too.
fn interface_prologue(class: &ClassFile, code: &Code) -> Option<(usize, u16)> {
    let store = code.instructions.iter().position(|instruction| instruction.opcode == PUTSTATIC)?;
    let is_jacocos = class.pool.reference(code.operands(store).u16().ok()?).ok()?.name == "$jacocoData";
    let (opcode, array) =
        code.instructions.get(store + 1).filter(|_| is_jacocos).and_then(|_| code.local(store + 1))?;
    (opcode == ASTORE).then_some((store + 2, array))
}

/// The length of JaCoCo's prologue, and the local that it fills.
fn prologue(class: &ClassFile, code: &Code) -> Option<(usize, u16)> {
    let operand = match *code.raw(0) {
        [LDC, index] => index.into(),
        [LDC_W | INVOKESTATIC, high, low] => u16::from_be_bytes([high, low]),
        _ => return None,
    };
    let name = match class.pool.entry(operand).ok()? {
        (tag::DYNAMIC, &[_, _, high, low]) => class.pool.name_and_type(u16::from_be_bytes([high, low])).ok()?.0,
        _ => class.pool.reference(operand).ok()?.name,
    };
    let store = (1..code.instructions.len().min(3)).find_map(|index| Some((index + 1, code.local(index)?)))?;
    (name.starts_with("$jacoco") && store.1.0 == ASTORE).then_some((store.0, store.1.1))
}
