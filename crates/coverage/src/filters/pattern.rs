//! Patterns of instructions.

use super::Subject;
use br_classfile::Op;
use br_classfile::opcode::*;

#[derive(Clone, Copy)]
pub(super) enum Step<'s> {
    /// [`LDC`] stands for any constant, and [`LOOKUPSWITCH`] for any switch.
    Is(u8),
    /// Of the local that this letter stands for throughout a match.
    Load(char),
    Store(char),
    Call(&'s str),
    New(&'s str),
    Field(u8, &'s str),
}

/// The slot that each letter stands for.
#[derive(Clone, Default)]
pub(super) struct Locals(Vec<(char, u16)>);

impl Locals {
    pub fn forget(&mut self, letter: char) {
        self.0.retain(|known| known.0 != letter);
    }

    fn bind(&mut self, letter: char, slot: u16) -> bool {
        let known = self.0.iter().find(|known| known.0 == letter).map(|known| known.1);
        self.0.extend(known.is_none().then_some((letter, slot)));
        known.is_none_or(|known| known == slot)
    }
}

pub(super) fn opcode(op: &Op) -> u8 {
    match *op {
        Op::Plain(opcode) | Op::Local { opcode, .. } | Op::Type { opcode, .. } => opcode,
        Op::Field { opcode, .. } | Op::Invoke { opcode, .. } | Op::Jump { opcode, .. } => opcode,
        Op::Constant { .. } => LDC,
        Op::Increment { .. } => IINC,
        Op::Dynamic { .. } => INVOKEDYNAMIC,
        Op::Switch { .. } => LOOKUPSWITCH,
    }
}

impl<'s> Subject<'s> {
    pub(super) fn op(self, index: usize) -> Option<&'s Op> {
        Some(&self.body.instructions.get(index)?.op)
    }

    pub(super) fn is(self, index: usize, wanted: u8) -> bool {
        self.op(index).map(opcode) == Some(wanted)
    }

    /// The index after the steps, if they stand at `start`. `locals` learns from them only if so.
    pub(super) fn bind(self, start: usize, steps: &[Step], locals: &mut Locals) -> Option<usize> {
        let mut bound = locals.clone();
        let instructions = self.body.instructions.get(start..start + steps.len())?;
        let is_match = steps.iter().zip(instructions).all(|(step, instruction)| match (*step, &instruction.op) {
            (Step::Is(wanted), op) => opcode(op) == wanted,
            (Step::Load(letter), &Op::Local { opcode: ILOAD..=ALOAD, slot }) => bound.bind(letter, slot),
            (Step::Store(letter), &Op::Local { opcode: ISTORE..=ASTORE, slot }) => bound.bind(letter, slot),
            (Step::Call(name), Op::Invoke { method, .. }) => *method.name == *name,
            (Step::New(class), Op::Type { opcode: NEW, name, .. }) => **name == *class,
            (Step::Field(wanted, name), Op::Field { opcode, field }) => *opcode == wanted && *field.name == *name,
            _ => false,
        });
        is_match.then(|| {
            *locals = bound;
            start + steps.len()
        })
    }

    pub(super) fn after(self, start: usize, steps: &[Step]) -> Option<usize> {
        self.bind(start, steps, &mut Locals::default())
    }

    /// Whether the steps are the whole method.
    pub(super) fn is_just(self, steps: &[Step]) -> bool {
        self.after(0, steps) == Some(self.body.instructions.len())
    }

    /// Each place where the steps stand.
    pub(super) fn find(self, steps: &[Step]) -> impl Iterator<Item = std::ops::Range<usize>> {
        (0..self.body.instructions.len()).filter_map(move |start| Some(start..self.after(start, steps)?))
    }

    /// Where a jump, or a switch's default, leads.
    pub(super) fn target(self, index: usize) -> Option<usize> {
        match *self.op(index)? {
            Op::Jump { target, .. } | Op::Switch { default: target, .. } => Some(target),
            _ => None,
        }
    }

    /// Where the handlers for a class begin, or those for anything.
    pub(super) fn handlers(self, class: Option<&str>) -> impl Iterator<Item = usize> {
        self.body
            .handlers
            .iter()
            .filter(move |handler| handler.catches.as_deref() == class)
            .map(|handler| handler.target)
    }
}
