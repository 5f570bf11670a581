//! The code that ran in one JVM, with its data flow and its call graph.

use super::calls::{Calls, Site};
use crate::graph::Time;
use crate::program::{MethodId, Program};
use crate::timeline::Timeline;
use br_classfile::opcode::{GETSTATIC, IRETURN, RETURN};
use br_classfile::{DataFlow, Op, Source};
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
