//! The code that ran in one JVM, with its data flow and its call graph.

use super::calls::{Calls, Site};
use super::library_calls::only_runs_functions;
use crate::graph::Time;
use crate::program::{MethodId, Program};
use crate::timeline::Timeline;
use br_classfile::opcode::{GETSTATIC, IRETURN, RETURN};
use br_classfile::{DataFlow, Op, Source, access};
use std::sync::OnceLock;

pub struct Analysis<'a> {
    pub program: &'a Program,
    /// The methods that ran, in ascending order.
    pub methods: Vec<MethodId>,
    pub calls: Calls,
    first_hit: &'a [Option<Time>],
    flows: Vec<OnceLock<DataFlow>>,
}

impl<'a> Analysis<'a> {
    pub fn of(program: &'a Program, timeline: &'a Timeline) -> Self {
        let first_hit = &timeline.first_hit[..];
        let all = (0..program.method_count() as u32).map(MethodId);
        let methods: Vec<_> =
            all.filter(|&id| program.probes(id).any(|probe| first_hit[probe as usize].is_some())).collect();
        let calls = Calls::of(program, &methods, methods.iter().flat_map(|&method| sites(program, first_hit, method)));
        Self {
            program,
            methods,
            calls,
            first_hit,
            flows: (0..program.method_count()).map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn flow(&self, method: MethodId) -> &DataFlow {
        self.flows[method.0 as usize].get_or_init(|| DataFlow::of(self.program.method(method)))
    }

    pub fn op(&self, site: Site) -> &'a Op {
        &self.program.method(site.method).body.instructions[site.index].op
    }

    /// Whether any window ran the instruction.
    pub fn ran(&self, site: Site) -> bool {
        self.first_hit[self.program.probe(site.method, site.index) as usize].is_some()
    }

    pub fn is_static(&self, site: Site) -> bool {
        matches!(self.op(site), Op::Field { opcode: GETSTATIC, .. })
    }

    /// Whether no library can call a method: it is private, and the project only calls it, or gives it to an executor or
    /// to a loop of the JDK's. In a window where none of its callers ran, it was another thread's.
    pub fn is_hidden_from_libraries(&self, id: MethodId) -> bool {
        let keeps_it = |site: &Site| match self.op(*site) {
            Op::Dynamic { .. } => {
                let mut users = self.flow(site.method).consumers(Source::Instruction(site.index as u16));
                users.any(|(index, _)| self.op(Site { index, ..*site }).member().is_some_and(only_runs_functions))
            }
            _ => true,
        };
        let (callers, method) = (self.calls.callers(id), self.program.method(id));
        let invites_reflection = &*method.name == "<init>" || !method.metadata.annotations.is_empty();
        method.is(access::PRIVATE) && !invites_reflection && !callers.is_empty() && callers.iter().all(keeps_it)
    }

    /// Whether an instruction calls a fluent method on what a static field holds.
    pub fn returns_static_receiver(&self, call: Site) -> bool {
        let is_fluent = |&callee: &MethodId| {
            let mut returns = self.sites(callee).filter(|(_, op)| matches!(op, Op::Plain(IRETURN..=RETURN)));
            returns.all(|(site, _)| self.flow(callee).operand(site.index, 0) == [Source::Parameter(0)])
        };
        matches!(self.flow(call.method).operand(call.index, 0),
            &[Source::Instruction(receiver)] if self.is_static(Site { index: receiver.into(), ..call }))
            && self.calls.targets(call).is_some_and(|targets| !targets.foreign && targets.methods.iter().all(is_fluent))
    }

    /// The instructions of a method that any window ran.
    pub fn sites(&self, method: MethodId) -> impl Iterator<Item = (Site, &'a Op)> + use<'a> {
        sites(self.program, self.first_hit, method)
    }
}

fn sites<'a>(
    program: &'a Program,
    first_hit: &'a [Option<Time>],
    method: MethodId,
) -> impl Iterator<Item = (Site, &'a Op)> + Clone {
    let first = program.probes(method).start;
    let instructions = program.method(method).body.instructions.iter().enumerate();
    let ran = instructions.filter(move |(_, instruction)| first_hit[(first + instruction.block) as usize].is_some());
    ran.map(move |(index, instruction)| (Site { method, index }, &instruction.op))
}
