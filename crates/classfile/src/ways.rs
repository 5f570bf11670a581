//! The ways from each instruction of a method to the next, exceptions aside.

use crate::model::{Body, Op};
use crate::opcode::JSR;
use std::ops::Range;

/// Ways are numbered through the method. A condition has two, the one that falls through first. A switch has one for
/// each place that it leads to: its default first, and the others by their lowest key.
#[derive(PartialEq)]
pub struct Ways {
    /// The number of each instruction's first way, followed by the count of all.
    first: Vec<usize>,
    /// Where each way leads.
    pub targets: Vec<usize>,
    /// How many ways lead to each instruction. The method's start counts as one, and so does each handler.
    pub entries: Vec<u32>,
}

impl Ways {
    pub fn of(body: &Body) -> Self {
        let count = body.instructions.len();
        let (mut first, mut targets, mut entries) = (Vec::with_capacity(count + 1), vec![], vec![0; count]);
        for (index, instruction) in body.instructions.iter().enumerate() {
            first.push(targets.len());
            match instruction.op {
                Op::Switch { .. } => targets.extend(distinct(body.successors(index))),
                Op::Jump { opcode: JSR, .. } => targets.extend(body.successors(index).take(1)),
                _ => targets.extend(body.successors(index)),
            }
        }
        first.push(targets.len());
        let starts = (count > 0).then_some(0).into_iter().chain(body.handlers.iter().map(|handler| handler.target));
        starts.chain(targets.iter().copied()).for_each(|target| entries[target] += 1);
        Self { first, targets, entries }
    }

    /// The numbers of the ways out of an instruction.
    pub fn from(&self, index: usize) -> Range<usize> {
        self.first[index]..self.first[index + 1]
    }
}

pub(crate) fn distinct(targets: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    let mut seen = std::collections::BTreeSet::new();
    targets.filter(move |&target| seen.insert(target))
}
