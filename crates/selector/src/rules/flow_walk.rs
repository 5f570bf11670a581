//! Walks the old and the new flow graph of a method together, and notes where they part.
//!
//! The walk goes instruction by instruction, so it does not matter where either version's blocks are cut.

use br_classfile::opcode::GOTO;
use br_classfile::{Body, Class, Member, Op};
use roaring::RoaringBitmap;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

/// A run that went from the old block `from`, if given, into the old block `block` meets a difference there.
#[derive(PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Difference {
    /// In the new code.
    pub line: u16,
    pub block: u32,
    pub from: Option<u32>,
}

#[derive(Default)]
pub struct Walk {
    pub differences: BTreeSet<Difference>,
    /// The instructions of each version that have an equal counterpart.
    pub matched_old: RoaringBitmap,
    pub matched_new: RoaringBitmap,
    /// Those counterparts, `goto`s aside.
    pub pairs: Vec<(usize, usize)>,
    /// Each old block, with the new lines that its matched instructions are on.
    pub lines: BTreeSet<(u32, u16)>,
    /// The old and new bodies, by method number, of the lambdas that equal instructions create.
    pub lambdas: BTreeSet<(usize, usize)>,
}

struct Walker<'w> {
    classes: [&'w Class; 2],
    old: &'w Body,
    new: &'w Body,
    walk: Walk,
    /// An old and a new instruction, and the old block that led there.
    pending: Vec<(usize, usize, Option<u32>)>,
}

/// Compares `old`'s method number `methods.0` with `new`'s method number `methods.1`. Both have code.
pub fn walk(old: &Class, new: &Class, methods: (usize, usize)) -> Walk {
    let bodies = (&old.methods[methods.0].body, &new.methods[methods.1].body);
    let mut walker = Walker {
        classes: [old, new],
        old: bodies.0,
        new: bodies.1,
        walk: Walk::default(),
        pending: vec![(0, 0, None)],
    };
    let mut seen = FxHashSet::default();
    while let Some(step) = walker.pending.pop() {
        if seen.insert(step) {
            walker.step(step);
        }
    }
    walker.walk
}

impl Walker<'_> {
    fn step(&mut self, (old, new, from): (usize, usize, Option<u32>)) {
        let block = self.old.instructions[old].block;
        // A `goto` does nothing but connect, so each side passes its own without the other.
        if let Some(target) = goto(self.old, old) {
            self.walk.matched_old.insert(old as u32);
            return self.pending.push((target, new, Some(block)));
        }
        if let Some(target) = goto(self.new, new) {
            self.walk.matched_new.insert(new as u32);
            return self.pending.push((old, target, from));
        }
        let catches =
            |body: &'_ Body, at| body.handlers_at(at).map(|handler| handler.catches.clone()).collect::<Vec<_>>();
        let successors = self.successors(old, new).filter(|_| catches(self.old, old) == catches(self.new, new));
        let Some(successors) = successors else {
            self.walk.differences.insert(Difference { line: self.new.instructions[new].line, block, from });
            return;
        };
        self.walk.matched_old.insert(old as u32);
        self.walk.matched_new.insert(new as u32);
        self.walk.pairs.push((old, new));
        self.walk.lines.insert((block, self.new.instructions[new].line));
        for (old_next, new_next) in successors {
            let enters_block = self.old.block_starts[self.old.instructions[old_next].block as usize] == old_next;
            self.pending.push((old_next, new_next, if enters_block { Some(block) } else { from }));
        }
        let handlers = self.old.handlers_at(old).zip(self.new.handlers_at(new));
        self.pending.extend(handlers.map(|(old, new)| (old.target, new.target, Some(block))));
    }

    /// The pairs of instructions that follow two equal ones. `None` if they are not equal.
    fn successors(&mut self, old: usize, new: usize) -> Option<Vec<(usize, usize)>> {
        let is_equal = match (&self.old.instructions[old].op, &self.new.instructions[new].op) {
            (Op::Switch { cases: old_cases, default: old }, Op::Switch { cases: new_cases, default: new }) => {
                let mut cases: BTreeMap<i32, (usize, usize)> = BTreeMap::new();
                old_cases.iter().for_each(|&(key, target)| cases.entry(key).or_insert((*old, *new)).0 = target);
                new_cases.iter().for_each(|&(key, target)| cases.entry(key).or_insert((*old, *new)).1 = target);
                return Some(cases.into_values().chain([(*old, *new)]).collect());
            }
            (Op::Jump { opcode: old, .. }, Op::Jump { opcode: new, .. }) => old == new,
            (Op::Dynamic { site: old_site, target: Some(old) }, Op::Dynamic { site: new_site, target: Some(new) }) => {
                old_site == new_site && self.is_same_target(old, new)
            }
            (Op::Invoke { opcode: old_opcode, method: old }, Op::Invoke { opcode: new_opcode, method: new }) => {
                old_opcode == new_opcode && self.is_same_target(old, new)
            }
            (old, new) => old == new,
        };
        is_equal.then(|| self.old.successors(old).zip(self.new.successors(new)).collect())
    }

    /// Lambdas are numbered in source order, so they are paired by where they are used and compared by content.
    fn is_same_target(&mut self, old: &Member, new: &Member) -> bool {
        let lambda = |class: &Class, member: &Member| {
            let number = class.method(&member.name, &member.descriptor).filter(|_| member.owner == class.name)?;
            Some(number).filter(|&number| class.methods[number].is_lambda() && !class.methods[number].blocks.is_empty())
        };
        match (lambda(self.classes[0], old), lambda(self.classes[1], new)) {
            (Some(old_body), Some(new_body)) if old.descriptor == new.descriptor => {
                self.walk.lambdas.insert((old_body, new_body));
                true
            }
            (None, None) => old == new,
            _ => false,
        }
    }
}

/// Where a `goto` leads, unless it only ever leads to other `goto`s.
pub fn goto(body: &Body, at: usize) -> Option<usize> {
    let target = |&at: &usize| match body.instructions[at].op {
        Op::Jump { opcode: GOTO, target } => Some(target),
        _ => None,
    };
    let is_endless = || std::iter::successors(Some(at), target).nth(body.instructions.len()).is_some();
    target(&at).filter(|_| !is_endless())
}
