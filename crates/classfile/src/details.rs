//! The probes that coverage needs beyond those of the blocks, and what all of a method's probes say together.
//!
//! There is one only where no other probe gives the answer: on a branch into a block that has other ways in, and
//! after an instruction that can throw. They are numbered after the class's blocks, and are part of the index format.

use crate::dataflow::{DataFlow, Source};
use crate::model::{Class, Method, Op, access};
use crate::opcode::*;
use crate::ways::Ways;
use std::cell::LazyCell;

/// How much a method's probes tell. Each level has the probes of those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Detail {
    Blocks,
    /// Each branch that was taken, and each line that was reached.
    Lines,
    /// Also whether the last call before a return or a join came back, without which JaCoCo does not count a line.
    Returns,
}

/// A way out of an instruction, of which the blocks do not show whether it was taken.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub from: usize,
    /// Among the instruction's own [`Ways`].
    pub way: usize,
    pub detail: Detail,
    /// `None` if the way was taken exactly when its block was left without an exception.
    pub probe: Option<u32>,
}

pub struct Details {
    /// By method, in the order of the code.
    pub sites: Vec<Vec<Site>>,
    /// The number of the class's probes, those of its blocks included.
    pub probe_count: u32,
}

/// What ran of a method. Each of a value's 64 bits is a run of its own.
#[derive(Clone)]
pub struct Trace {
    /// By instruction.
    pub started: Vec<u64>,
    /// By way.
    pub taken: Vec<u64>,
}

impl Details {
    pub fn of(class: &Class) -> Self {
        let mut probe_count = class.block_count();
        let sites = class.methods.iter().map(|method| sites(method, &mut probe_count)).collect();
        Self { sites, probe_count }
    }
}

fn sites(method: &Method, next_probe: &mut u32) -> Vec<Site> {
    let (body, ways, flow) = (&method.body, Ways::of(&method.body), LazyCell::new(|| DataFlow::of(method)));
    let mut sites = vec![];
    let mut add = |from, way, detail, has_probe: bool| {
        sites.push(Site { from, way, detail, probe: has_probe.then_some(*next_probe) });
        *next_probe += u32::from(has_probe);
    };
    for block in (0..method.blocks.len() as u32).map(|block| method.instructions_of(block)) {
        let (last, exits) = (block.end - 1, &ways.targets[ways.from(block.end - 1)]);
        let is_exit_seen = exits.len() > 1 || exits.iter().any(|&target| ways.entries[target] == 1);
        let mut throwers = block.filter(|&index| can_throw(method, index, || &flow)).peekable();
        while let Some(from) = throwers.next() {
            // Whatever stands up to the next one runs exactly if this one does not throw.
            let next = throwers.peek().copied();
            let mut certain = from + 1..=next.unwrap_or(last);
            let is_marked = |index: usize| {
                body.instructions[index].starts_line || body.handlers.iter().any(|handler| handler.range.start == index)
            };
            let has_probe = next.is_some() || !is_exit_seen;
            if certain.clone().any(|index| body.instructions[index].line != body.instructions[from].line) {
                add(from, 0, Detail::Lines, has_probe);
            } else if next.is_none() || certain.any(is_marked) {
                add(from, 0, Detail::Returns, has_probe);
            }
        }
        for (way, _) in exits.iter().enumerate().filter(|&(_, &target)| exits.len() > 1 && ways.entries[target] > 1) {
            add(last, way, Detail::Lines, true);
        }
    }
    sites
}

/// Whether an instruction that has a successor can throw. Errors of linkage and of memory are left out.
fn can_throw<'f>(method: &Method, index: usize, flow: impl Fn() -> &'f DataFlow) -> bool {
    const DIVISIONS: [u8; 4] = [108, 109, 112, 113];
    let instructions = &method.body.instructions;
    let before = index.checked_sub(1).map(|before| &instructions[before]);
    let before = before.filter(|before| before.block == instructions[index].block).map(|before| &before.op);
    let small_constant = match before {
        Some(&Op::Constant { value: value @ 0..0x8000, .. }) => Some(value),
        _ => None,
    };
    match &instructions[index].op {
        Op::Invoke { method, .. } => {
            !(&*method.name == "<init>" && matches!(&*method.owner, "java/lang/Object" | "java/lang/Enum"))
        }
        Op::Dynamic { target, .. } => target.is_none(),
        Op::Field { opcode: GETFIELD | PUTFIELD, .. } if method.is(access::STATIC) => true,
        Op::Field { opcode: GETFIELD, .. } if before == Some(&Op::Local { opcode: ALOAD, slot: 0 }) => false,
        Op::Field { opcode: GETFIELD | PUTFIELD, .. } => flow().operand(index, 0) != [Source::Parameter(0)],
        Op::Type { opcode: NEWARRAY | ANEWARRAY, .. } => small_constant.is_none(),
        Op::Type { opcode, .. } => matches!(*opcode, CHECKCAST | MULTIANEWARRAY),
        Op::Plain(opcode) if DIVISIONS.contains(opcode) => small_constant.is_none_or(|divisor| divisor == 0),
        Op::Plain(opcode) => matches!(*opcode, IALOAD..=SALOAD | IASTORE..=SASTORE | ARRAYLENGTH | MONITORENTER),
        _ => false,
    }
}

impl Trace {
    pub fn empty(ways: &Ways) -> Self {
        Self { started: vec![0; ways.entries.len()], taken: vec![0; ways.targets.len()] }
    }

    /// Reads the probes of a method, up to a level. Where they leave doubt, it takes it that nothing was thrown, and
    /// that a branch was taken if the blocks at both its ends ran.
    pub fn read(method: &Method, ways: &Ways, sites: &[Site], detail: Detail, hit: impl Fn(u32) -> u64) -> Self {
        let mut trace = Self::empty(ways);
        let probe_at = |from, way| {
            let site = &sites[sites.binary_search_by_key(&(from, way), |site| (site.from, site.way)).ok()?];
            (site.detail <= detail).then_some(site.probe)
        };
        for block in 0..method.blocks.len() as u32 {
            let (range, mut live) = (method.instructions_of(block), hit(method.blocks.start + block));
            let (last, exits) = (range.end - 1, ways.from(range.end - 1));
            let exit = |way: usize, live: u64| {
                let target = ways.targets[way];
                let entered = hit(method.blocks.start + method.body.instructions[target].block);
                match probe_at(last, way - exits.start).flatten() {
                    Some(probe) => hit(probe),
                    None if ways.entries[target] == 1 => entered,
                    None => entered & live,
                }
            };
            for index in range.start..last {
                trace.started[index] = live;
                live = match probe_at(index, 0) {
                    Some(Some(probe)) => hit(probe),
                    Some(None) => exits.clone().fold(0, |any, way| any | exit(way, live)),
                    None => live,
                };
                trace.taken[ways.from(index).start] = live;
            }
            trace.started[last] = live;
            exits.clone().for_each(|way| trace.taken[way] = exit(way, live));
        }
        trace
    }
}
