//! Work that is done once and seen by later requests: initialisers, start-up methods and caches.
//!
//! What one request stores for another, in memory or in a database, is not followed.

use super::{Graph, Node};
use crate::program::annotations::has;
use crate::program::{MemberId, simple_name};
use br_classfile::opcode::*;
use br_classfile::{DataFlow, Method, Op, Source, access, descriptor};
use rustc_hash::FxHashSet;
use std::ops::Range;

const CACHING: &[&str] = &["Cacheable", "CachePut", "Caching", "Cached", "CacheResult", "Cache"];
/// How the names of the library methods that change their receiver begin.
const MUTATORS: &str = "put add set remove clear compute merge offer poll take push pop register replace drain insert \
                        increment invalidate refresh load init update compareAndSet getAnd lazySet sort subscribe";

impl Graph<'_> {
    fn is_shared(&self, field: MemberId) -> bool {
        self.program.field(field).access & access::STATIC != 0 || self.is_bean[field.0]
    }

    pub(super) fn split_initialisers(&mut self) {
        let program = self.program;
        for id in program.methods() {
            let method = program.method(id);
            if &*method.name == "<clinit>" || (&*method.name == "<init>" && self.is_bean[id.0]) {
                let field = |range: Range<usize>| {
                    let put = method.body.instructions[range.end - 1].op.member()?;
                    Some((range, program.resolve_field(program.types[id.0].module, put)?))
                };
                self.stretches.insert(id, stretches(method).into_iter().filter_map(field).collect());
                self.startup.insert(id);
            }
        }
    }

    pub(super) fn add_state(&mut self) {
        let program = self.program;
        for method in program.methods() {
            let stored = self.stored_by(method);
            self.link_all(Node::Stores(method), stored.into_iter().map(Node::Field));
            let is_caching = has(program.annotations(method), CACHING)
                || (program.is_annotated(method.0, CACHING) && program.method(method).is(access::PUBLIC));
            if is_caching {
                self.cached.extend(program.overriders(method).chain([method]));
            } else if self.is_memoising(method) {
                self.cached.insert(method);
            }
        }
        for method in program.methods() {
            self.link_all(Node::Caller(method), self.effects(&Node::Method(method)).to_vec());
        }
        for method in self.run_at_startup() {
            self.link(Node::Method(method), Node::Stores(method));
        }
    }

    /// The start-up methods, and all that they can call.
    fn run_at_startup(&self) -> FxHashSet<MemberId> {
        let (mut found, mut pending) = (self.startup.clone(), Vec::from_iter(self.startup.iter().copied()));
        let mut seen_calls = FxHashSet::default();
        while let Some(method) = pending.pop() {
            let calls = self.callees.get(&method).into_iter().flatten().filter(|&&call| seen_calls.insert(call));
            let targets = calls.flat_map(|&call| self.effects(&Node::CallStores(call)));
            for node in targets.chain(self.effects(&Node::Stores(method))) {
                if let Node::Stores(callee) = *node
                    && found.insert(callee)
                {
                    pending.push(callee);
                }
            }
        }
        found
    }

    /// Whether a start-up method leaves any shared state behind.
    pub fn stores_nothing(&self, method: MemberId) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![Node::Stores(method)]);
        while let Some(node) = pending.pop().filter(|_| self.startup.contains(&method)) {
            if matches!(node, Node::Field(_)) {
                return false;
            }
            pending.extend(self.effects(&node).iter().filter(|&effect| seen.insert(effect)).cloned());
        }
        self.startup.contains(&method)
    }

    /// The shared field that an instruction reads or writes.
    fn shared_at(&self, method: MemberId, index: usize) -> Option<MemberId> {
        let Op::Field { field, .. } = &self.program.method(method).body.instructions[index].op else { return None };
        self.program.resolve_field(self.program.types[method.0].module, field).filter(|&it| self.is_shared(it))
    }

    /// The shared fields that a method sets, or whose objects it may change.
    fn stored_by(&self, id: MemberId) -> Vec<MemberId> {
        let (program, method) = (self.program, self.program.method(id));
        let (module, flow) = (program.types[id.0].module, std::cell::LazyCell::new(|| DataFlow::of(method)));
        let mut stored = vec![];
        for (index, instruction) in method.body.instructions.iter().enumerate() {
            let Some(field) = self.shared_at(id, index) else { continue };
            let held = &program.field(field).descriptor;
            let own = descriptor::class(held).and_then(|class| program.find(module, class));
            let is_changeable = (held.starts_with(['L', '['])
                && !held.starts_with("Ljava/lang/")
                && !held.contains("Log"))
                && own.is_none_or(|it| !self.is_bean[it] && !self.is_unimplemented(it) && !program.types[it].is_enum());
            let is_stored = match instruction.op {
                // What a stretch needs, it has an edge from.
                Op::Field { opcode: PUTSTATIC, .. } => self.node_at(id, index) == Node::Method(id),
                Op::Field { opcode: PUTFIELD, .. } => true,
                _ => is_changeable && is_changed(method, &flow, index, held.starts_with("Ljava/util/"), 0),
            };
            stored.extend(is_stored.then_some(field));
        }
        stored
    }

    /// Whether a method computes a shared value only when it is missing.
    fn is_memoising(&self, id: MemberId) -> bool {
        let method = self.program.method(id);
        let instructions = &method.body.instructions;
        if !(0..instructions.len()).any(|index| self.shared_at(id, index).is_some()) {
            return false;
        }
        let flow = std::cell::LazyCell::new(|| DataFlow::of(method));
        let fields_behind =
            |index| Vec::from_iter(flow.behind(index).into_iter().filter_map(|at| self.shared_at(id, at)));
        let fills = |index: usize, fields: &[MemberId]| match &instructions[index].op {
            Op::Field { opcode: PUTFIELD | PUTSTATIC, .. } => {
                self.shared_at(id, index).is_some_and(|it| fields.contains(&it))
            }
            Op::Invoke { method, .. } if matches!(&*method.name, "put" | "putIfAbsent" | "set") => {
                fields_behind(index).iter().any(|field| fields.contains(field))
            }
            _ => false,
        };
        instructions.iter().enumerate().any(|(index, instruction)| match &instruction.op {
            Op::Invoke { method, .. } => {
                let owner = simple_name(&method.owner);
                let is_lookup = &*method.name == "computeIfAbsent"
                    || (&*method.name == "get" && owner.ends_with("Cache") && !method.descriptor.starts_with("()"));
                is_lookup && !fields_behind(index).is_empty()
            }
            &Op::Jump { opcode, target } if is_conditional(opcode) && target > index => {
                let is_asking = |at: usize| {
                    instructions[at]
                        .op
                        .member()
                        .is_some_and(|it| matches!(&*it.name, "containsKey" | "isNull" | "nonNull"))
                };
                let returns_early = instructions[target - 1].op == Op::Plain(RETURN - 1);
                let missing = match opcode {
                    IFNONNULL => index..target,
                    IFNULL if returns_early => target..instructions.len(),
                    IFNULL => return false,
                    _ if index == 0 || !is_asking(index - 1) => return false,
                    _ => index..if returns_early { instructions.len() } else { target },
                };
                let fields = fields_behind(index);
                missing.into_iter().any(|at| !fields.is_empty() && fills(at, &fields))
            }
            _ => false,
        })
    }
}

/// Whether the object that an instruction yields, or one got from it, is changed.
fn is_changed(method: &Method, flow: &DataFlow, index: usize, is_collection: bool, depth: u32) -> bool {
    flow.consumers(Source::Instruction(index as u16)).any(|(user, operand)| match &method.body.instructions[user].op {
        Op::Invoke { opcode, method: callee } if operand == 0 && *opcode != INVOKESTATIC => {
            MUTATORS.split(' ').any(|prefix| callee.name.starts_with(prefix))
                || (depth < 4 && is_changed(method, flow, user, false, depth + 1))
        }
        Op::Invoke { method: callee, .. } => {
            is_collection && (!callee.owner.starts_with("java/") || &*callee.name == "addAll")
        }
        Op::Dynamic { target, .. } => is_collection && target.is_some(),
        Op::Plain(IASTORE..=SASTORE) | Op::Field { opcode: PUTFIELD, .. } => operand == 0,
        _ => false,
    })
}

/// The runs of instructions that compute one value, store it in a field and always run.
fn stretches(method: &Method) -> Vec<Range<usize>> {
    let instructions = &method.body.instructions;
    let (mut found, mut start, mut is_pure, mut unmade) = (vec![], 0, true, 0);
    let parameters: usize = descriptor::parameters(&method.descriptor).map(descriptor::slots).sum();
    let first_local = parameters + usize::from(!method.is(access::STATIC));
    for (index, instruction) in instructions.iter().enumerate() {
        match &instruction.op {
            Op::Type { opcode: NEW, .. } => unmade += 1,
            Op::Invoke { method, .. } if &*method.name == "<init>" && unmade > 0 => unmade -= 1,
            // A statement that is no store ends here.
            Op::Invoke { method, .. } if method.descriptor.ends_with(")V") => (start, is_pure) = (index + 1, false),
            Op::Local { opcode, slot } => is_pure &= *opcode <= ALOAD && usize::from(*slot) < first_local,
            Op::Plain(POP | POP2) | Op::Increment { .. } => is_pure = false,
            Op::Field { opcode: PUTFIELD | PUTSTATIC, .. } => {
                // `a = b = value` has one value for two fields.
                let is_chained = index > 0 && matches!(instructions[index - 1].op, Op::Plain(DUP..=DUP2_X2));
                found.extend((is_pure && !is_chained).then_some(start..index + 1));
                (start, is_pure) = (index + 1, !is_chained);
            }
            _ => {}
        }
        // After a call with no result, such as that of the superclass's constructor, a new line starts afresh.
        if start == index + 1 && instructions.get(start).is_some_and(|next| next.starts_line) {
            is_pure = true;
        }
    }
    let jumps = (0..instructions.len()).flat_map(|from| method.body.successors(from).map(move |to| (from, to)));
    let guarded = method.body.handlers.iter().map(|handler| (handler.range.start, handler.target));
    let spans: Vec<(usize, usize)> = jumps.filter(|&(from, to)| to != from + 1).chain(guarded).collect();
    let flow = std::cell::LazyCell::new(|| DataFlow::of(method));
    found.retain(|range| flow.behind(range.end - 1).first().is_none_or(|first| range.contains(first)));
    found.retain(|range| {
        spans.iter().all(|&(from, to)| {
            let (low, high) = (from.min(to), from.max(to));
            (range.contains(&low) && range.contains(&high)) || high <= range.start || low >= range.end
        })
    });
    found
}
