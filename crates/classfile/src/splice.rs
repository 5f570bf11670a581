//! Inserts straight-line code into a method and moves everything that refers to an offset.

use crate::bytecode::switch_operands;
use crate::detours::{self, Approach};
use crate::file::Code;
use crate::opcode::*;
use crate::reader::Reader;
use crate::{Error, Result, frames};
use smallvec::SmallVec;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Place {
    /// Runs once per call, even if a loop jumps back to the first instruction.
    Entry,
    /// Runs whenever control reaches the instruction with this index.
    Before(usize),
    /// Runs when control leaves an instruction by one of its own [`Ways`](crate::Ways).
    Leaving { from: usize, way: usize },
}

/// Code with no branch that leaves the stack and the locals as it found them, so that frames only move.
#[derive(Clone)]
pub struct Insertion {
    pub place: Place,
    pub code: SmallVec<u8, 16>,
}

/// The most stack slots that an insertion may use.
const INSERTION_STACK: u16 = 4;

/// The new offsets.
pub(crate) struct Moved<'c> {
    code: &'c Code<'c>,
    /// Where a jump to each instruction lands, followed by the code's length.
    labels: Vec<usize>,
    /// Where each instruction itself stands.
    instructions: Vec<usize>,
    approaches: BTreeMap<usize, Approach>,
}

impl Moved<'_> {
    fn label(&self, old_offset: usize) -> Result<u16> {
        Ok(self.labels[self.code.index_or_end(old_offset)?] as u16)
    }

    pub fn instruction(&self, old_offset: usize) -> Result<u16> {
        Ok(self.instructions[self.code.index_of(old_offset)?] as u16)
    }

    /// Debug ranges that began with the method still do.
    fn debug_label(&self, old_offset: usize) -> Result<u16> {
        if old_offset == 0 { Ok(0) } else { self.label(old_offset) }
    }

    /// Where all that belongs to an instruction begins.
    fn start(&self, index: usize) -> usize {
        self.labels[index] - self.approaches.get(&index).map_or(0, |approach| approach.code.len())
    }

    /// Each redirected jump to an instruction, and where it lands.
    fn landings(&self, to: usize) -> impl Iterator<Item = (usize, usize)> {
        let landings = self.approaches.get(&to).into_iter().flat_map(|approach| &approach.landings);
        landings.map(move |&(from, offset)| (from, self.start(to) + offset))
    }

    /// Every place that needs the frame of an old offset, ascending.
    pub fn frame_offsets(&self, old_offset: usize) -> Result<impl Iterator<Item = usize>> {
        let index = self.code.index_or_end(old_offset)?;
        Ok(self.landings(index).map(|(_, offset)| offset).chain([self.labels[index]]))
    }

    fn distance(&self, from: usize, to: usize) -> i32 {
        let landing = self.landings(to).find(|landing| landing.0 == from);
        landing.map_or(self.labels[to], |landing| landing.1) as i32 - self.instructions[from] as i32
    }
}

/// The data of the new `Code` attribute. `insertions` are sorted by place.
pub(crate) fn splice(code: &Code, insertions: &[Insertion]) -> Result<Vec<u8>> {
    let moved = lay_out(code, insertions)?;
    let length = moved.labels[code.instructions.len()];
    let mut out = Vec::with_capacity(length * 2 + 64);
    out.extend(code.max_stack.checked_add(INSERTION_STACK).ok_or(Error::Overflow("stack"))?.to_be_bytes());
    out.extend(code.max_locals.to_be_bytes());
    out.extend((length as u32).to_be_bytes());
    let mut pending = insertions.iter().peekable();
    let mut insert = |place, out: &mut Vec<u8>| {
        while let Some(insertion) = pending.next_if(|insertion| insertion.place == place) {
            out.extend_from_slice(&insertion.code);
        }
    };
    insert(Place::Entry, &mut out);
    for index in 0..code.instructions.len() {
        out.extend(moved.approaches.get(&index).map_or(&[][..], |approach| &approach.code));
        insert(Place::Before(index), &mut out);
        write_instruction(&moved, index, &mut out)?;
    }
    out.extend((code.handlers.len() as u16).to_be_bytes());
    for handler in &code.handlers {
        for offset in [moved.start(handler.range.start), moved.start(handler.range.end), moved.labels[handler.target]] {
            out.extend((offset as u16).to_be_bytes());
        }
        out.extend(handler.catch_type.to_be_bytes());
    }
    write_attributes(&moved, &mut out)?;
    Ok(out)
}

fn lay_out<'c>(code: &'c Code, insertions: &[Insertion]) -> Result<Moved<'c>> {
    let count = code.instructions.len();
    let (labels, instructions) = (Vec::with_capacity(count + 1), Vec::with_capacity(count));
    let mut moved = Moved { code, labels, instructions, approaches: detours::approaches(code, insertions)? };
    let mut pending = insertions.iter().peekable();
    let mut inserted = |place| {
        std::iter::from_fn(|| pending.next_if(|next| next.place == place)).map(|next| next.code.len()).sum::<usize>()
    };
    let mut offset = inserted(Place::Entry);
    for (index, instruction) in code.instructions.iter().enumerate() {
        offset += moved.approaches.get(&index).map_or(0, |approach| approach.code.len());
        moved.labels.push(offset);
        offset += inserted(Place::Before(index));
        moved.instructions.push(offset);
        let (old, length) = (usize::from(instruction.offset), usize::from(instruction.length));
        offset = match is_switch(instruction.opcode) {
            true => switch_operands(offset) + (old + length - switch_operands(old)),
            false => offset + length,
        };
    }
    moved.labels.push(offset);
    if offset > usize::from(u16::MAX) { Err(Error::Overflow("code")) } else { Ok(moved) }
}

fn write_instruction(moved: &Moved, index: usize, out: &mut Vec<u8>) -> Result<()> {
    let code = moved.code;
    let opcode = code.instructions[index].opcode;
    if let Some(target) = code.jump_target(index)? {
        let distance = moved.distance(index, target);
        out.push(opcode);
        match opcode {
            GOTO_W | JSR_W => out.extend(distance.to_be_bytes()),
            _ => out.extend(i16::try_from(distance).map_err(|_| Error::Overflow("jumps"))?.to_be_bytes()),
        }
    } else if is_switch(opcode) {
        let (switch, offset) = (code.switch(index)?, moved.instructions[index]);
        out.push(opcode);
        out.resize(out.len() + switch_operands(offset) - offset - 1, 0);
        out.extend(moved.distance(index, switch.default).to_be_bytes());
        let header = switch_operands(code.instructions[index].offset.into()) + 4;
        out.extend(&code.bytes[header..][..if opcode == TABLESWITCH { 8 } else { 4 }]);
        for (key, target) in switch.cases {
            if opcode == LOOKUPSWITCH {
                out.extend(key.to_be_bytes());
            }
            out.extend(moved.distance(index, target).to_be_bytes());
        }
    } else {
        out.extend_from_slice(code.raw(index));
    }
    Ok(())
}

/// Writes the attributes that the JVM reads. It ignores the rest, type annotations on code included, and no
/// reflection shows them, so they are left out rather than left with wrong offsets.
fn write_attributes(moved: &Moved, out: &mut Vec<u8>) -> Result<()> {
    let count_at = out.len();
    let mut count = 0u16;
    out.extend([0, 0]);
    for attribute in &moved.code.attributes {
        let data = match attribute.name {
            b"StackMapTable" => frames::relocate(attribute.data, moved)?,
            b"LineNumberTable" => lines(attribute.data, moved)?,
            b"LocalVariableTable" | b"LocalVariableTypeTable" => locals(attribute.data, moved)?,
            _ => continue,
        };
        out.extend(attribute.name_index.to_be_bytes());
        out.extend((data.len() as u32).to_be_bytes());
        out.extend(data);
        count += 1;
    }
    out[count_at..][..2].copy_from_slice(&count.to_be_bytes());
    Ok(())
}

fn lines(table: &[u8], moved: &Moved) -> Result<Vec<u8>> {
    let mut out = table.to_vec();
    for row in out.get_mut(2..).ok_or(Error::Truncated)?.as_chunks_mut::<4>().0 {
        // Some compilers start a line inside an instruction; it then takes effect at the next one.
        let old = Reader::new(row).u16()?;
        let index = moved.code.instructions.partition_point(|instruction| instruction.offset < old);
        let new = if old == 0 { 0 } else { moved.labels[index.min(moved.instructions.len() - 1)] as u16 };
        row[..2].copy_from_slice(&new.to_be_bytes());
    }
    Ok(out)
}

fn locals(table: &[u8], moved: &Moved) -> Result<Vec<u8>> {
    let mut out = table.to_vec();
    for row in out.get_mut(2..).ok_or(Error::Truncated)?.as_chunks_mut::<10>().0 {
        let mut reader = Reader::new(row);
        let (start, length) = (usize::from(reader.u16()?), usize::from(reader.u16()?));
        let (start, end) = (moved.debug_label(start)?, moved.debug_label(start + length)?);
        row[..2].copy_from_slice(&start.to_be_bytes());
        row[2..4].copy_from_slice(&(end - start).to_be_bytes());
    }
    Ok(out)
}
