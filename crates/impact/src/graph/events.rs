//! From a listener of application events to the code that makes or publishes them.

use super::{Graph, Node};
use crate::program::annotations::{classes, find, is_one_of};
use crate::program::{MemberId, TypeId};
use br_classfile::{DataFlow, Op, Source, access, descriptor};

const LISTENERS: &[&str] = &["EventListener", "TransactionalEventListener", "ApplicationModuleListener", "Subscribe"];
const AT_STARTUP: &[&str] = &["org/springframework/context/event/", "org/springframework/boot/"];

/// A call that publishes an event, with the event's declared class.
struct Publication<'p> {
    node: Node,
    event: &'p str,
    /// Whether the event is made right there, so that it is of no subclass.
    is_exact: bool,
    owner: TypeId,
}

impl<'g> Graph<'g> {
    pub(super) fn add_events(&mut self) {
        let program = self.program;
        let publications: Vec<Publication> = program.methods().flat_map(|method| self.publications(method)).collect();
        for listener in program.methods() {
            for event in self.events_of(listener) {
                let (cause, module) = (Node::Method(listener), program.types[listener.0].module);
                self.called.insert(listener);
                let own = program.find(module, event);
                let is_any =
                    matches!(event, "java/lang/Object") || event.ends_with("ApplicationEvent") && own.is_none();
                if is_one_of(event, AT_STARTUP) || is_any {
                    self.startup.insert(listener);
                } else if own.is_none() && event.starts_with("org/springframework/") {
                    self.link(cause.clone(), Node::Service(module));
                }
                self.link_all(cause.clone(), own.into_iter().flat_map(|own| self.makers(own)).collect::<Vec<_>>());
                let is_heard = |it: &&Publication| {
                    let published = program.find(program.types[it.owner].module, it.event);
                    let is_below = published.zip(own).is_some_and(|(it, own)| program.types[it].supers.contains(&own));
                    is_any || it.event == event || is_below || (own.is_none() && published.is_none() && !it.is_exact)
                };
                self.link_all(cause, publications.iter().filter(is_heard).map(|it| it.node.clone()));
            }
        }
    }

    /// The constructors of an event's class, which those of its subclasses call.
    pub fn makers(&self, event: TypeId) -> Vec<Node> {
        let program = self.program;
        let all = program.types[event].subs.iter().flat_map(|&class| program.methods_of(class));
        all.filter(|&method| &*program.method(method).name == "<init>").map(Node::Caller).collect()
    }

    fn events_of(&self, id: MemberId) -> Vec<&'g str> {
        let (program, method) = (self.program, self.program.method(id));
        let annotation = find(program.annotations(id), LISTENERS);
        let is_override = &*method.name == "onApplicationEvent";
        if method.is(access::BRIDGE) || (annotation.is_none() && !is_override) {
            return vec![];
        }
        let named = annotation.map_or(vec![], |it| classes(it, &["value", "classes"]));
        let parameter = descriptor::parameters(&method.descriptor).next().and_then(descriptor::class);
        match parameter {
            _ if !named.is_empty() => named,
            Some(wrapper) if wrapper.ends_with("/PayloadApplicationEvent") => {
                let payload = descriptor::classes(program.signature(id)).nth(1);
                vec![payload.unwrap_or("java/lang/Object")]
            }
            parameter => parameter.into_iter().collect(),
        }
    }

    fn publications(&self, id: MemberId) -> Vec<Publication<'g>> {
        let method = self.program.method(id);
        let (flow, mut found) = (std::cell::LazyCell::new(|| DataFlow::of(method)), vec![]);
        for (index, instruction) in method.body.instructions.iter().enumerate() {
            let Some(callee) = instruction.op.member() else { continue };
            if !matches!(&*callee.name, "publishEvent" | "multicastEvent") && !callee.owner.ends_with("/EventBus") {
                continue;
            }
            // A method reference, and what a library returns, can be any event.
            let unknown = [Source::Instruction(index as u16)];
            let sources = Some(flow.operand(index, 1)).filter(|it| !it.is_empty()).unwrap_or(&unknown);
            for source in sources {
                let (declared, is_exact) = match *source {
                    Source::Instruction(at) => match &method.body.instructions[usize::from(at)].op {
                        Op::Type { name, .. } => (Some(&**name), true),
                        op => (op.member().and_then(|it| descriptor::class(descriptor::result(&it.descriptor))), false),
                    },
                    Source::Parameter(number) => {
                        let position = usize::from(number).checked_sub(usize::from(!method.is(access::STATIC)));
                        let parameter = position.and_then(|at| descriptor::parameters(&method.descriptor).nth(at));
                        (parameter.and_then(descriptor::class), false)
                    }
                };
                let event = declared.unwrap_or("java/lang/Object");
                found.push(Publication { node: Node::Caller(id), event, is_exact, owner: id.0 });
            }
        }
        found
    }
}
