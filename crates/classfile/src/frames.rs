//! Moves a `StackMapTable`. Frames are never recomputed, so no class hierarchy is needed.

use crate::reader::Reader;
use crate::splice::Moved;
use crate::{Error, Result};

const ONE_STACK_ITEM: u8 = 64;
pub(crate) const ONE_STACK_ITEM_EXTENDED: u8 = 247;
pub(crate) const SAME_EXTENDED: u8 = 251;
pub(crate) const FULL: u8 = 255;
pub(crate) const OBJECT: u8 = 7;
const UNINITIALIZED: u8 = 8;

/// A frame's kind, in its long form, and its delta.
pub(crate) fn header(reader: &mut Reader) -> Result<(u8, u16)> {
    Ok(match reader.u8()? {
        short @ 0..ONE_STACK_ITEM => (SAME_EXTENDED, short.into()),
        short @ ONE_STACK_ITEM..128 => (ONE_STACK_ITEM_EXTENDED, (short - ONE_STACK_ITEM).into()),
        kind @ ONE_STACK_ITEM_EXTENDED.. => (kind, reader.u16()?),
        kind => return Err(Error::Unknown("frame type", kind)),
    })
}

pub(crate) fn relocate(table: &[u8], moved: &Moved) -> Result<Vec<u8>> {
    let mut reader = Reader::new(table);
    let mut out = Vec::with_capacity(table.len() + 16);
    out.extend([0, 0]);
    // A frame's delta counts from one past the frame before it.
    let (mut old_base, mut new_base, mut count, mut types) = (0, 0, 0u16, vec![]);
    for _ in 0..reader.u16()? {
        let (mut kind, delta) = header(&mut reader)?;
        types.clear();
        match kind {
            ONE_STACK_ITEM_EXTENDED => copy_types(1, &mut reader, moved, &mut types)?,
            FULL => {
                for _locals_then_stack in 0..2 {
                    let count = reader.u16()?;
                    types.extend(count.to_be_bytes());
                    copy_types(count, &mut reader, moved, &mut types)?;
                }
            }
            _ => copy_types(kind.saturating_sub(SAME_EXTENDED).into(), &mut reader, moved, &mut types)?,
        }
        let old = old_base + usize::from(delta);
        old_base = old + 1;
        for new in moved.frame_offsets(old)? {
            let delta = (new - new_base) as u16;
            (new_base, count) = (new + 1, count + 1);
            match (kind, delta) {
                (SAME_EXTENDED, 0..64) => out.push(delta as u8),
                (ONE_STACK_ITEM_EXTENDED, 0..64) => out.push(ONE_STACK_ITEM + delta as u8),
                _ => out.extend([kind, (delta >> 8) as u8, delta as u8]),
            }
            out.extend(&types);
            // A frame that adds or drops locals has an empty stack, and is repeated by saying "the same".
            if !matches!(kind, ONE_STACK_ITEM_EXTENDED | FULL) {
                kind = SAME_EXTENDED;
                types.clear();
            }
        }
    }
    out[..2].copy_from_slice(&count.to_be_bytes());
    Ok(out)
}

fn copy_types(count: u16, reader: &mut Reader, moved: &Moved, out: &mut Vec<u8>) -> Result<()> {
    for _ in 0..count {
        let tag = reader.u8()?;
        out.push(tag);
        match tag {
            0..OBJECT => {}
            OBJECT => out.extend(reader.take(2)?),
            UNINITIALIZED => out.extend(moved.instruction(reader.u16()?.into())?.to_be_bytes()),
            _ => return Err(Error::Unknown("verification type", tag)),
        }
    }
    Ok(())
}
