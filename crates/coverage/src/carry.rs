//! Moves the trace of an old version of a method to the current one, as far as their flow graphs agree.

use crate::code::Code;
use br_classfile::{Body, Method, Op, Trace, Ways};
use br_selector::lookup::{goto, walk_all};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// An old method and a new one that stands in its place, by their numbers.
pub(crate) struct Bridge {
    pub old: usize,
    pub new: usize,
    pub is_unchanged: bool,
    /// The instructions that are counterparts. `None` if each one is its own.
    pairs: Option<FxHashSet<(usize, usize)>>,
}

pub(crate) fn bridges(old: &Code, new: &Code) -> Vec<Bridge> {
    let same = |old, new| Bridge { old, new, is_unchanged: true, pairs: None };
    if old.bytes == new.bytes {
        return (0..old.ways.len()).map(|number| same(number, number)).collect();
    }
    let (old_ways, new_ways, old, new) = (&old.ways, &new.ways, &old.class, &new.class);
    let walked = walk_all(old, new).into_iter().map(|((from, to), walk)| {
        if walk.differences.is_empty() && old_ways[from] == new_ways[to] && walk.pairs.iter().all(|(a, b)| a == b) {
            return same(from, to);
        }
        let pairs = Some(walk.pairs.into_iter().collect());
        Bridge { old: from, new: to, is_unchanged: walk.differences.is_empty(), pairs }
    });
    let mut bridges: Vec<Bridge> = walked.collect();
    // The walk reaches neither a method with other modifiers, nor a lambda that is made after a difference.
    let (sources, targets): (BTreeSet<_>, BTreeSet<_>) = bridges.iter().map(|bridge| (bridge.old, bridge.new)).unzip();
    let stem = |method: &Method| match method.is_lambda() {
        true => method.name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned(),
        false => method.name.to_string(),
    };
    for (from, method) in old.methods.iter().enumerate().filter(|(from, _)| !sources.contains(from)) {
        let is_twin = |other: &Method| {
            other.descriptor == method.descriptor && stem(other) == stem(method) && has_same_code(method, other)
        };
        let mut twins = (0..new.methods.len()).filter(|to| !targets.contains(to) && is_twin(&new.methods[*to]));
        if let (Some(to), None) = (twins.next(), twins.next()) {
            bridges.push(same(from, to));
        }
    }
    bridges
}

fn has_same_code(old: &Method, new: &Method) -> bool {
    let (old, new) = (&old.body, &new.body);
    let handlers =
        |body: &Body| Vec::from_iter(body.handlers.iter().map(|h| (h.range.clone(), h.target, h.catches.clone())));
    old.instructions.iter().map(|at| &at.op).eq(new.instructions.iter().map(|at| &at.op))
        && handlers(old) == handlers(new)
}

impl Bridge {
    /// Follows each run from the start, because one old instruction can have a counterpart on each of two paths.
    pub fn carry(&self, old: &Code, new: &Code, trace: &Trace) -> Trace {
        let Some(pairs) = &self.pairs else { return trace.clone() };
        let (old_body, old_ways) = (&old.class.methods[self.old].body, &old.ways[self.old]);
        let (new_body, new_ways) = (&new.class.methods[self.new].body, &new.ways[self.new]);
        let mut carried = Trace::empty(new_ways);
        let (mut pending, mut seen) = (vec![(0, 0, u64::MAX)], FxHashMap::default());
        while let Some((from, to, runs)) = pending.pop() {
            let known: &mut u64 = seen.entry((from, to)).or_default();
            let runs = runs & trace.started[from] & !*known;
            if runs == 0 {
                continue;
            }
            *known |= runs;
            if let Some(target) = goto(old_body, from) {
                pending.push((target, to, runs));
            } else if let Some(target) = goto(new_body, to) {
                carried.started[to] |= runs;
                carried.taken[new_ways.from(to).start] |= runs;
                pending.push((from, target, runs));
            } else if pairs.contains(&(from, to)) {
                carried.started[to] |= runs;
                for old_way in old_ways.from(from) {
                    let way = counterpart((old_body, old_ways, from), old_way, (new_body, new_ways, to));
                    let runs = runs & trace.taken[old_way];
                    carried.taken[way] |= runs;
                    pending.push((old_ways.targets[old_way], new_ways.targets[way], runs));
                }
                let handlers = old_body.handlers_at(from).zip(new_body.handlers_at(to));
                pending.extend(handlers.map(|(old, new)| (old.target, new.target, runs)));
            }
        }
        carried
    }
}

type Instruction<'i> = (&'i Body, &'i Ways, usize);

/// The new way for an old one. Where a switch has split a way, nothing says which key was given, so one counts.
fn counterpart((old, old_ways, from): Instruction, way: usize, (new, new_ways, to): Instruction) -> usize {
    let default = new_ways.from(to).start;
    let (Op::Switch { cases: old_cases, .. }, Op::Switch { cases, .. }) =
        (&old.instructions[from].op, &new.instructions[to].op)
    else {
        return default + way - old_ways.from(from).start;
    };
    let key = old_cases.iter().find(|case| case.1 == old_ways.targets[way]).map(|case| case.0);
    let target = cases.iter().find(|case| Some(case.0) == key).map(|case| case.1);
    new_ways.from(to).find(|&way| Some(new_ways.targets[way]) == target).unwrap_or(default)
}
