//! Which instructions or parameters can have produced each operand of a method's instructions.
//! Locals, casts and stack shuffles are seen through.

use crate::descriptor;
use crate::model::{Method, Op, access};
use crate::opcode::*;
use smallvec::SmallVec;
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Source {
    /// The receiver, if there is one, is parameter 0.
    Parameter(u16),
    Instruction(u16),
}

type Value = SmallVec<Source, 4>;

pub struct DataFlow {
    operands: Vec<Vec<Value>>,
}

/// A long or a double fills two slots, of which the first holds its sources.
#[derive(Clone)]
struct Frame {
    locals: Vec<Value>,
    stack: Vec<Value>,
}

impl DataFlow {
    pub fn of(method: &Method) -> Self {
        let body = &method.body;
        let mut flow = Self { operands: vec![vec![]; body.instructions.len()] };
        let mut entries: Vec<Option<Frame>> = vec![None; body.block_starts.len()];
        let mut pending = BTreeSet::new();
        if let Some(first) = entries.first_mut() {
            *first = Some(Frame::on_entry(method));
            pending.insert(0);
        }
        while let Some(block) = pending.pop_first() {
            let mut frame = entries[block as usize].clone().expect("a block is queued once it has a frame");
            let mut reach = |target: usize, locals: &[Value], stack: &[Value]| {
                let block = body.instructions[target].block;
                if merge(&mut entries[block as usize], locals, stack) {
                    pending.insert(block);
                }
            };
            let range = method.instructions_of(block);
            for index in range.clone() {
                for handler in body.handlers_at(index) {
                    reach(handler.target, &frame.locals, &[Value::new()]);
                }
                flow.operands[index] = frame.step(index, &body.instructions[index].op);
            }
            for target in body.successors(range.end - 1) {
                reach(target, &frame.locals, &frame.stack);
            }
        }
        flow
    }

    /// The sources of each operand of an instruction, in the order pushed.
    pub fn operands(&self, index: usize) -> impl ExactSizeIterator<Item = &[Source]> {
        self.operands[index].iter().map(|value| &value[..])
    }

    pub fn operand(&self, index: usize, position: usize) -> &[Source] {
        self.operands[index].get(position).map_or(&[], |value| value)
    }

    /// The instructions whose results go into an instruction's operands, directly or not.
    pub fn behind(&self, index: usize) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![index]);
        while let Some(index) = pending.pop() {
            for source in self.operands(index).flatten() {
                if let Source::Instruction(producer) = *source
                    && found.insert(producer.into())
                {
                    pending.push(producer.into());
                }
            }
        }
        found
    }

    /// Each instruction that takes a value from `source`, with the operand's position.
    pub fn consumers(&self, source: Source) -> impl Iterator<Item = (usize, usize)> {
        self.operands.iter().enumerate().flat_map(move |(index, operands)| {
            let positions = operands.iter().enumerate().filter(move |(_, value)| value.contains(&source));
            positions.map(move |(position, _)| (index, position))
        })
    }
}

fn merge(known: &mut Option<Frame>, locals: &[Value], stack: &[Value]) -> bool {
    let Some(known) = known else {
        *known = Some(Frame { locals: locals.to_vec(), stack: stack.to_vec() });
        return true;
    };
    let mut grew = false;
    for (value, other) in known.locals.iter_mut().zip(locals).chain(known.stack.iter_mut().zip(stack)) {
        for source in other {
            if let Err(position) = value.binary_search(source) {
                value.insert(position, *source);
                grew = true;
            }
        }
    }
    grew
}

impl Frame {
    fn on_entry(method: &Method) -> Self {
        let mut frame = Self { locals: vec![], stack: vec![] };
        for (number, slots) in argument_slots(!method.is(access::STATIC), &method.descriptor).into_iter().enumerate() {
            frame.push([Source::Parameter(number as u16)].into(), slots);
        }
        frame.locals = std::mem::take(&mut frame.stack);
        frame.locals.resize(method.body.max_locals.into(), Value::new());
        frame
    }

    fn push(&mut self, value: Value, slots: usize) {
        self.stack.extend([value, Value::new()].into_iter().take(slots));
    }

    fn pop(&mut self, slots: usize) -> Value {
        self.stack.drain(self.stack.len().saturating_sub(slots)..).next().unwrap_or_default()
    }

    /// Applies an instruction and returns its operands.
    fn step(&mut self, index: usize, op: &Op) -> Vec<Value> {
        let depth = self.stack.len();
        match *op {
            Op::Local { opcode, slot } => {
                let slots = if matches!(opcode, LLOAD | DLOAD | LSTORE | DSTORE) { 2 } else { 1 };
                match (opcode, self.locals.get(usize::from(slot))) {
                    (ILOAD..=ALOAD, Some(value)) => self.push(value.clone(), slots),
                    (ISTORE..=ASTORE, Some(_)) => self.locals[usize::from(slot)] = self.pop(slots),
                    _ => {}
                }
            }
            Op::Plain(opcode @ DUP..=DUP2_X2) => {
                let (copied, below) = (usize::from(opcode >= DUP2) + 1, usize::from((opcode - DUP) % 3));
                if let Some(at) = depth.checked_sub(copied + below) {
                    self.stack.splice(at..at, self.stack[depth - copied..].to_vec());
                }
            }
            Op::Plain(SWAP) if depth >= 2 => self.stack.swap(depth - 1, depth - 2),
            Op::Type { opcode: CHECKCAST, .. } | Op::Increment { .. } => {}
            _ => {
                let (taken, result) = effect(op);
                let mut operands: Vec<Value> = taken.iter().rev().map(|&slots| self.pop(slots)).collect();
                operands.reverse();
                self.push([Source::Instruction(index as u16)].into(), result);
                return operands;
            }
        }
        vec![]
    }
}

type Slots = SmallVec<usize, 4>;

fn argument_slots(has_receiver: bool, method: &str) -> Slots {
    has_receiver.then_some(1).into_iter().chain(descriptor::parameters(method).map(descriptor::slots)).collect()
}

/// The slots of each operand, and of the result.
fn effect(op: &Op) -> (Slots, usize) {
    let call =
        |receiver, method: &str| (argument_slots(receiver, method), descriptor::slots(descriptor::result(method)));
    match op {
        Op::Constant { slots, .. } => ([].into(), usize::from(*slots)),
        Op::Type { opcode: NEW | LDC, .. } | Op::Jump { opcode: JSR, .. } => ([].into(), 1),
        Op::Type { dimensions, .. } => (std::iter::repeat_n(1, usize::from(*dimensions)).collect(), 1),
        Op::Field { opcode, field } => match (*opcode, descriptor::slots(&field.descriptor)) {
            (GETSTATIC, slots) => ([].into(), slots),
            (PUTSTATIC, slots) => ([slots].into(), 0),
            (GETFIELD, slots) => ([1].into(), slots),
            (_, slots) => ([1, slots].into(), 0),
        },
        Op::Invoke { opcode, method } => call(*opcode != INVOKESTATIC, &method.descriptor),
        Op::Dynamic { site, .. } => call(false, &site.descriptor),
        Op::Jump { opcode: IFEQ..=IFLE | IFNULL | IFNONNULL, .. } | Op::Switch { .. } => ([1].into(), 0),
        Op::Jump { opcode: GOTO, .. } | Op::Local { .. } | Op::Increment { .. } => ([].into(), 0),
        Op::Jump { .. } => ([1, 1].into(), 0),
        Op::Plain(opcode) => plain_effect(*opcode),
    }
}

fn plain_effect(opcode: u8) -> (Slots, usize) {
    // Typed families run int, long, float, double; arrays go on with reference, byte, char, short.
    let typed = |first: u8| if matches!(opcode - first, 1 | 3) { 2 } else { 1 };
    let alternating = 1 + usize::from(opcode % 2);
    match opcode {
        ACONST_NULL | 11..=13 => ([].into(), 1),
        9 | 10 | 14 | 15 => ([].into(), 2),
        IALOAD..=SALOAD => ([1, 1].into(), typed(IALOAD)),
        IASTORE..=SASTORE => ([1, 1, typed(IASTORE)].into(), 0),
        POP | ATHROW | MONITORENTER | MONITOREXIT => ([1].into(), 0),
        POP2 => ([2].into(), 0),
        // Arithmetic and bitwise operators, negation, shifts.
        96..=115 | 126..=131 => ([alternating; 2].into(), alternating),
        116..=119 => ([alternating].into(), alternating),
        120..=125 => ([alternating, 1].into(), alternating),
        // Conversions, then comparisons.
        133 | 135 | 140 | 141 => ([1].into(), 2),
        134 | 139 | 145..=147 | ARRAYLENGTH => ([1].into(), 1),
        136 | 137 | 142 | 144 => ([2].into(), 1),
        138 | 143 => ([2].into(), 2),
        149 | 150 => ([1, 1].into(), 1),
        148 | 151 | 152 => ([2, 2].into(), 1),
        IRETURN..RETURN => ([typed(IRETURN)].into(), 0),
        _ => ([].into(), 0),
    }
}
