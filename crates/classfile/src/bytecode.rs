//! Splits code into instructions and reads their operands.

use crate::file::Code;
use crate::opcode::*;
use crate::reader::Reader;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Decoded {
    pub offset: u16,
    pub length: u16,
    pub opcode: u8,
}

/// A switch's default and cases, as instruction indexes.
pub(crate) struct Switch {
    pub default: usize,
    pub cases: Vec<(i32, usize)>,
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Vec<Decoded>> {
    if bytes.is_empty() || bytes.len() > usize::from(u16::MAX) {
        return Err(Error::Malformed("code length"));
    }
    let mut instructions = Vec::with_capacity(bytes.len() / 2 + 1);
    let mut offset = 0;
    while let Some(&opcode) = bytes.get(offset) {
        let length = length(bytes, offset, opcode)?;
        if length > bytes.len() - offset {
            return Err(Error::Truncated);
        }
        instructions.push(Decoded { offset: offset as u16, length: length as u16, opcode });
        offset += length;
    }
    Ok(instructions)
}

/// Where the operands of a switch at `offset` begin.
pub(crate) fn switch_operands(offset: usize) -> usize {
    (offset + 4) & !3
}

fn length(bytes: &[u8], offset: usize, opcode: u8) -> Result<usize> {
    Ok(match opcode {
        BIPUSH | LDC | ILOAD..=ALOAD | ISTORE..=ASTORE | RET | NEWARRAY => 2,
        SIPUSH | LDC_W | LDC2_W | IINC | IFEQ..=JSR | GETSTATIC..=INVOKESTATIC => 3,
        NEW | ANEWARRAY | CHECKCAST | INSTANCEOF | IFNULL | IFNONNULL => 3,
        MULTIANEWARRAY => 4,
        INVOKEINTERFACE | INVOKEDYNAMIC | GOTO_W | JSR_W => 5,
        WIDE if bytes.get(offset + 1) == Some(&IINC) => 6,
        WIDE => 4,
        TABLESWITCH | LOOKUPSWITCH => {
            let mut reader = Reader::at(bytes, switch_operands(offset) + 4);
            let first = i64::from(reader.i32()?);
            let table = if opcode == TABLESWITCH { (i64::from(reader.i32()?) - first + 1) * 4 } else { first * 8 };
            reader.position - offset + usize::from(u16::try_from(table).map_err(|_| Error::Malformed("switch"))?)
        }
        0..JSR_W => 1,
        _ => return Err(Error::Unknown("opcode", opcode)),
    })
}

impl<'a> Code<'a> {
    pub(crate) fn raw(&self, index: usize) -> &'a [u8] {
        let Decoded { offset, length, .. } = self.instructions[index];
        &self.bytes[offset.into()..][..length.into()]
    }

    pub(crate) fn operands(&self, index: usize) -> Reader<'a> {
        Reader::at(self.raw(index), 1)
    }

    fn relative(&self, index: usize, distance: i32) -> Result<usize> {
        self.index_of(usize::from(self.instructions[index].offset).wrapping_add_signed(distance as isize))
    }

    /// Where the instruction jumps to, if it is a jump other than a switch.
    pub(crate) fn jump_target(&self, index: usize) -> Result<Option<usize>> {
        let distance = match self.instructions[index].opcode {
            IFEQ..=JSR | IFNULL | IFNONNULL => (self.operands(index).u16()? as i16).into(),
            GOTO_W | JSR_W => self.operands(index).i32()?,
            _ => return Ok(None),
        };
        self.relative(index, distance).map(Some)
    }

    pub(crate) fn switch(&self, index: usize) -> Result<Switch> {
        let Decoded { offset, opcode, .. } = self.instructions[index];
        let mut reader = Reader::at(self.bytes, switch_operands(offset.into()));
        let default = self.relative(index, reader.i32()?)?;
        let first = reader.i32()?;
        let cases = if opcode == TABLESWITCH {
            let keys = first..=reader.i32()?;
            keys.map(|key| Ok((key, self.relative(index, reader.i32()?)?))).collect::<Result<_>>()?
        } else {
            (0..first).map(|_| Ok((reader.i32()?, self.relative(index, reader.i32()?)?))).collect::<Result<_>>()?
        };
        Ok(Switch { default, cases })
    }

    /// The general opcode and the slot, if the instruction loads or stores a local in any of its encodings.
    pub(crate) fn local(&self, index: usize) -> Option<(u8, u16)> {
        match *self.raw(index) {
            [opcode @ (ILOAD..=ALOAD | ISTORE..=ASTORE | RET), slot] => Some((opcode, slot.into())),
            [short @ ILOAD_0..=ALOAD_3] => Some((ILOAD + (short - ILOAD_0) / 4, ((short - ILOAD_0) % 4).into())),
            [short @ ISTORE_0..=ASTORE_3] => Some((ISTORE + (short - ISTORE_0) / 4, ((short - ISTORE_0) % 4).into())),
            [WIDE, opcode, high, low] => Some((opcode, u16::from_be_bytes([high, low]))),
            _ => None,
        }
    }
}
