//! Where the parts of a class stand in its bytes, for those who patch them.

use crate::file::{ClassFile, Code, MemberInfo};
use std::ops::Range;

impl ClassFile<'_> {
    fn span_of(&self, part: &[u8]) -> Range<usize> {
        let start = part.as_ptr().addr() - self.bytes.as_ptr().addr();
        start..start + part.len()
    }

    /// An instruction of one of this class's methods, with its operands.
    pub fn instruction_span(&self, code: &Code, index: usize) -> Range<usize> {
        self.span_of(code.raw(index))
    }

    /// The index, tag and payload of each entry of the pool.
    pub fn constant_spans(&self) -> impl Iterator<Item = (u16, u8, Range<usize>)> {
        let span = |index| self.pool.entry(index).ok().map(|(tag, payload)| (index, tag, self.span_of(payload)));
        (0..=u16::MAX).take(self.pool.count()).filter_map(span)
    }

    /// Where each method starts, and then where the last one ends. Their count stands just before the first.
    pub fn method_bounds(&self) -> Vec<usize> {
        let end = |start: usize, member: &MemberInfo| member.attributes.last().map_or(start + 8, |last| last.span.end);
        let interfaces =
            usize::from(u16::from_be_bytes([self.bytes[self.pool.end + 6], self.bytes[self.pool.end + 7]]));
        let mut bounds = vec![self.fields.iter().fold(self.pool.end + 10 + 2 * interfaces, end) + 2];
        self.methods.iter().for_each(|method| bounds.push(end(bounds[bounds.len() - 1], method)));
        bounds
    }
}
