//! The probes of an application's class.

use crate::instrument::with_operand;
use br_classfile::opcode::*;
use br_classfile::{ClassFile, Enclosure, Error, Insertion, Place, ProbeLayout, Result, Rewriter, probe_places};
use br_shim::{CALL, TRACE};

/// The new class, the methods that have one probe for all their blocks, and those that had room for none.
pub fn splice(
    class: &ClassFile,
    on_disk: &ClassFile,
    layout: &ProbeLayout,
    id: u32,
) -> Result<(Vec<u8>, Vec<u16>, Vec<u16>)> {
    let (mut rewriter, mut coarse, mut blind) = (Rewriter::new(class), vec![], vec![]);
    let hits = with_operand(GETFIELD, rewriter.field(CALL.name, "hits", "[B")?);
    let leave = with_operand(INVOKESTATIC, rewriter.method(TRACE.name, "leave", &format!("(L{};)V", CALL.name))?);
    for (number, method) in class.methods.iter().enumerate() {
        let (Some(original), Some(code)) = (on_disk.counterpart(method, number), class.code(method)?) else { continue };
        let blocks = &layout.methods[original];
        let name = if method.name == "<clinit>" { "initialise" } else { "enter" };
        let enter = [
            with_operand(LDC_W, rewriter.integer((id + 1 + blocks.start) as i32)?),
            with_operand(SIPUSH, blocks.len() as u16),
            with_operand(INVOKESTATIC, rewriter.method(TRACE.name, name, &format!("(II)L{};", CALL.name))?),
        ];
        let enclosure = Enclosure { class: CALL.name, enter: enter.as_flattened(), leave: &leave };
        let mut attempt = |probes: &[(u32, Place)]| {
            let probe = |&(block, place): &(u32, Place)| {
                let index = with_operand(SIPUSH, (block - blocks.start) as u16);
                Insertion {
                    place,
                    code: [&code.load_enclosed()[..], &hits, &index, &[ICONST_1, BASTORE]].concat().into(),
                }
            };
            match rewriter.enclose(number, &code, &enclosure, probes.iter().map(probe).collect()) {
                Err(Error::Overflow(_)) => Ok(false),
                result => result.map(|()| true),
            }
        };
        let places = probe_places(layout, (on_disk, original), (class, number))?;
        if !places.map_or(Ok(false), |places| attempt(&places.blocks))? {
            let lacking = if attempt(&[(blocks.start, Place::Entry)])? { &mut coarse } else { &mut blind };
            lacking.push(original as u16);
        }
    }
    Ok((rewriter.finish(), coarse, blind))
}
