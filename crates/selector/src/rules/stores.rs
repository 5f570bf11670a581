//! Changed code that stores to static state also selects the tests that read that state, though they never ran it.

use super::Trigger;
use super::flow_walk::Walk;
use crate::catalog::Catalog;
use crate::reason::{self, Cause, Reason};
use br_classfile::opcode::*;
use br_classfile::{Class, DataFlow, Member, Method, Op, Source, string_constant};
use br_index::{Fact, Input};
use br_records::library_calls;
use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// How many calls deep a new or removed call is searched for stores.
const HOPS: u32 = 2;

pub struct EditedBody {
    /// The old class's position in the index.
    pub position: usize,
    pub new: Arc<Class>,
    /// The method's number in the old class and in the new.
    pub numbers: (usize, usize),
    pub walk: Walk,
}

/// The state that changed code can write.
pub struct Stores<'s, 'c> {
    catalog: &'s Catalog<'c>,
    fields: FxHashMap<Member, String>,
    /// The string constants of methods that set a system property.
    property_keys: FxHashMap<u64, String>,
    /// Set when a default of the whole JVM is changed.
    pub everything: Option<Reason>,
    searched: FxHashSet<(Member, u32)>,
    edits: FxHashSet<(usize, (usize, usize))>,
}

impl<'s, 'c> Stores<'s, 'c> {
    pub fn new(catalog: &'s Catalog<'c>) -> Self {
        let (fields, property_keys, everything, searched, edits) = Default::default();
        Self { catalog, fields, property_keys, everything, searched, edits }
    }

    pub fn add_edit(&mut self, edit: &EditedBody) {
        let EditedBody { position, new, numbers, walk } = edit;
        let Some(old) = self.catalog.at(*position).filter(|_| self.edits.insert((*position, *numbers))) else { return };
        let (before, after) = (&old.class.methods[numbers.0], &new.methods[numbers.1]);
        let origin = reason::member(&new.name, &after.name);
        for (method, matched, other) in [(before, &walk.matched_old, after), (after, &walk.matched_new, before)] {
            // The walk stops at the first difference, so much that is unmatched is still there. Such a call counts
            // only on a line that is in doubt.
            let count =
                |method: &Method, op: &Op| method.body.instructions.iter().filter(|each| each.op == *op).count();
            let instructions = &method.body.instructions;
            let is_moved = |op: &Op| {
                matches!(op, Op::Jump { .. } | Op::Switch { .. } | Op::Local { .. })
                    || count(method, op) <= count(other, op)
            };
            let unmatched = (0..instructions.len()).filter(|&at| !matched.contains(at as u32));
            let lines: FxHashSet<u16> = unmatched
                .clone()
                .filter(|&at| !is_moved(&instructions[at].op))
                .map(|at| instructions[at].line)
                .collect();
            let is_small = unmatched.clone().count() <= 32;
            let hops = |at: usize| if is_small || lines.contains(&instructions[at].line) { HOPS } else { 0 };
            self.search(new, method, unmatched.map(|at| (at, hops(at))), false, &origin);
        }
    }

    pub fn add_new_method(&mut self, class: &Class, method: &Method) {
        let all = (0..method.body.instructions.len()).map(|at| (at, HOPS));
        self.search(class, method, all, false, &reason::member(&class.name, &method.name));
    }

    fn search(
        &mut self,
        class: &Class,
        method: &Method,
        sites: impl Iterator<Item = (usize, u32)>,
        is_callee: bool,
        origin: &str,
    ) {
        let flow = DataFlow::of(method);
        let ops = || method.body.instructions.iter().map(|instruction| &instruction.op);
        // A callee that looks before it stores is filling a cache, which its readers would do for themselves.
        let fills = |field: &Member| {
            let reads = |op: &&Op| matches!(op, Op::Field { opcode: GETSTATIC, field: other } if **other == *field);
            let is_branch = |op: &Op| matches!(op, Op::Jump { opcode, .. } if is_conditional(*opcode));
            is_callee && ops().filter(reads).any(|_| true) && ops().any(is_branch)
        };
        for (at, hops) in sites {
            let written = match &method.body.instructions[at].op {
                Op::Field { opcode: PUTSTATIC, field } if &*method.name == "<clinit>" && field.owner == class.name => {
                    vec![]
                }
                Op::Field { opcode: PUTSTATIC, field } => vec![(**field).clone()],
                Op::Field { opcode: PUTFIELD, .. } | Op::Plain(IASTORE..=SASTORE) => {
                    self.roots(method, &flow, at, 0, 0)
                }
                Op::Dynamic { target: Some(target), .. } => {
                    self.follow(target, hops, origin);
                    vec![]
                }
                Op::Invoke { opcode, method: callee } => {
                    self.global_setter(method, callee, origin);
                    self.follow(callee, hops, origin);
                    let is_cache = library_calls::loads_on_demand(callee) || library_calls::takes(callee);
                    let changed = library_calls::changed_operand(*opcode, callee).filter(|_| !(is_callee && is_cache));
                    changed.map_or(vec![], |position| self.roots(method, &flow, at, position, 0))
                }
                _ => vec![],
            };
            self.fields.extend(written.into_iter().filter(|field| !fills(field)).map(|field| (field, origin.into())));
        }
    }

    fn follow(&mut self, callee: &Member, hops: u32, origin: &str) {
        if hops > 0
            && self.searched.insert((callee.clone(), hops))
            && let Some((class, number)) = self.resolve(callee)
        {
            let method = &class.methods[number];
            self.search(&class, method, (0..method.body.instructions.len()).map(|at| (at, hops - 1)), true, origin);
        }
    }

    /// The project's declaration of a method.
    fn resolve(&self, member: &Member) -> Option<(Arc<Class>, usize)> {
        let classes = std::iter::successors(self.catalog.current(&member.owner), |class| {
            self.catalog.current(class.supertypes.first()?)
        });
        let (class, number) = classes
            .take(64)
            .find_map(|class| Some((class.clone(), class.method(&member.name, &member.descriptor)?)))?;
        (!self.catalog.is_library(&class.name)).then_some((class, number))
    }

    /// The static fields that an operand is reached from, also through the project's getters.
    fn roots(&self, method: &Method, flow: &DataFlow, at: usize, position: usize, depth: u32) -> Vec<Member> {
        let producers = flow.operand(at, position).iter().filter(|_| depth < 6).filter_map(|source| match *source {
            Source::Instruction(producer) => Some(usize::from(producer)),
            Source::Parameter(_) => None,
        });
        let roots = producers.flat_map(|producer| match &method.body.instructions[producer].op {
            Op::Field { opcode: GETSTATIC, field } if library_calls::is_mutable(&field.descriptor) => {
                vec![(**field).clone()]
            }
            Op::Invoke { opcode: INVOKESTATIC, method: getter } if getter.descriptor.starts_with("()") => {
                let Some((class, number)) = self.resolve(getter) else { return vec![] };
                let (getter, flow) = (&class.methods[number], DataFlow::of(&class.methods[number]));
                let returns = (0..getter.body.instructions.len())
                    .filter(|&at| matches!(getter.body.instructions[at].op, Op::Plain(IRETURN..RETURN)));
                returns.flat_map(|exit| self.roots(getter, &flow, exit, 0, depth + 1)).collect()
            }
            Op::Invoke { opcode, method: callee } if callee.name.starts_with("get") && *opcode != INVOKESTATIC => {
                self.roots(method, flow, producer, 0, depth + 1)
            }
            Op::Field { opcode: GETFIELD, .. } | Op::Plain(AALOAD) => self.roots(method, flow, producer, 0, depth + 1),
            _ => vec![],
        });
        roots.collect()
    }

    fn global_setter(&mut self, method: &Method, callee: &Member, origin: &str) {
        match (&*callee.owner, &*callee.name) {
            ("java/lang/System", "setProperty" | "clearProperty") => {
                for instruction in &method.body.instructions {
                    if let Op::Constant { value, .. } = instruction.op {
                        self.property_keys.insert(value, origin.into());
                    }
                }
            }
            ("java/util/Locale" | "java/util/TimeZone", "setDefault") => {
                let text = format!("changed code in {origin} sets the default {}", reason::simple(&callee.owner));
                self.everything = Some(Cause::SharedState.because(text));
            }
            _ => {}
        }
    }

    pub fn triggers(&self) -> Vec<Trigger> {
        let mut fields: Vec<_> = self.fields.iter().collect();
        fields.sort_by_key(|(field, _)| (&field.owner, &field.name));
        let trigger = |(field, origin): (&Member, &String)| {
            let declares = |name: &br_classfile::Name| {
                self.catalog.current(name).is_some_and(|class| class.field(&field.name).is_some())
            };
            let owners = self.catalog.hierarchy(&field.owner).into_iter().filter(declares);
            let read = |owner| {
                self.catalog.references(&Member { owner, ..field.clone() }, |op| {
                    matches!(op, Op::Field { opcode: GETSTATIC, .. })
                })
            };
            let text = format!(
                "changed code in {origin} stores to {}, which this test read",
                reason::member(&field.owner, &field.name)
            );
            Trigger::new(
                owners.map(read).fold(RoaringBitmap::new(), |all, ids| all | ids),
                Cause::SharedState.because(text),
            )
        };
        fields.into_iter().map(trigger).collect()
    }

    /// The facts that are reads of a property which changed code may set.
    pub fn facts(&self) -> impl Iterator<Item = (u32, Reason)> {
        let facts = (0..).zip(&self.catalog.index.facts).filter(|_| !self.property_keys.is_empty());
        facts.filter_map(|(position, fact)| {
            let Fact::Input(Input::Property(key), _) = fact else { return None };
            let origin = self.property_keys.get(&string_constant(key))?;
            Some((
                position,
                Cause::SharedState
                    .because(format!("changed code in {origin} sets the property {key}, which this test read")),
            ))
        })
    }
}
