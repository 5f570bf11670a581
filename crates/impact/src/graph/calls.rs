//! Calls, by class hierarchy, and reads of fields.
//!
//! A lambda or an anonymous class belongs to the method that makes it, and is never the target of a call through
//! its interface. Nor does a call through one of the JDK's types lead anywhere: that would tie each `Runnable` and
//! each `toString` to every caller.

use super::{Graph, Node, beans};
use crate::Kind;
use crate::entry::http;
use crate::program::annotations::{find, texts};
use crate::program::{MemberId, TypeId};
use br_classfile::opcode::*;
use br_classfile::{Member, Name, Op, access, descriptor};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn is_platform(class: &str) -> bool {
    class.starts_with("java/") || class.starts_with("kotlin/") || class.starts_with('[')
}

/// As in `org/apache`.
fn vendor(class: &str) -> &str {
    class.match_indices('/').nth(1).map_or(class, |(at, _)| &class[..at])
}

#[derive(PartialEq, Eq, Hash, Clone, Copy)]
struct Call<'p> {
    callee: &'p Member,
    /// `None` for a library's class.
    owner: Option<TypeId>,
    is_virtual: bool,
    /// Whether a lambda or a method reference makes the call later.
    is_deferred: bool,
}

impl<'g> Graph<'g> {
    pub(super) fn add_calls(&mut self) {
        let program = self.program;

        let (mut numbers, mut calls) = (FxHashMap::default(), vec![]);
        for caller in program.methods() {
            let module = program.types[caller.0].module;
            for (index, instruction) in program.method(caller).body.instructions.iter().enumerate() {
                let (callee, is_virtual) = match &instruction.op {
                    Op::Invoke { opcode, method } => (method, matches!(*opcode, INVOKEVIRTUAL | INVOKEINTERFACE)),
                    Op::Dynamic { target: Some(target), .. } => (target, true),
                    Op::Field { opcode: GETFIELD | GETSTATIC, field } => {
                        if let Some(field) = program.resolve_field(module, field) {
                            self.link(Node::Field(field), self.node_at(caller, index));
                        }
                        continue;
                    }
                    _ => continue,
                };
                if is_platform(&callee.owner) {
                    continue;
                }
                let is_deferred = matches!(instruction.op, Op::Dynamic { .. });
                let call = Call { callee, owner: program.find(module, &callee.owner), is_virtual, is_deferred };
                let number = *numbers.entry(call).or_insert_with(|| (calls.len(), calls.push(call)).0);
                if !self.routes.contains(&(caller, index)) {
                    self.add_site(caller, index, call, number);
                }
                let is_outside =
                    !program.method(caller).is(access::BRIDGE) && (is_virtual || &*callee.name == "<init>");
                let is_static = matches!(instruction.op, Op::Invoke { opcode: INVOKESTATIC, .. });
                self.called.extend(program.resolve_call(module, callee).filter(|_| is_outside || is_static));
            }
        }
        let mut by_vendor = FxHashMap::<&str, Vec<TypeId>>::default();
        for (id, class) in program.types.iter().enumerate().filter(|(_, class)| !class.is_local()) {
            let vendors: FxHashSet<&str> = class.libraries.iter().map(|name| vendor(name)).collect();
            vendors.into_iter().for_each(|vendor| by_vendor.entry(vendor).or_default().push(id));
        }
        let mut remote = FxHashMap::<&str, Vec<usize>>::default();
        for (position, entry) in self.entries.iter().enumerate() {
            if matches!(entry.endpoint.kind, Kind::Dubbo | Kind::Http) {
                remote.entry(&entry.endpoint.handler.method).or_default().push(position);
            }
        }
        for (number, call) in calls.into_iter().enumerate() {
            let receivers = match call.owner {
                Some(owner) if call.is_virtual => &program.types[owner].subs[..],
                Some(ref owner) => std::slice::from_ref(owner),
                // A library's own hierarchy is not known, so any of its types may be above any other.
                None if call.is_virtual => by_vendor.get(vendor(&call.callee.owner)).map_or(&[][..], |all| all),
                None => &[],
            };
            receivers.iter().for_each(|&receiver| self.dispatch(number, call, receiver));
            for &position in remote.get(&*call.callee.name).into_iter().flatten() {
                if self.is_served_by(call, position) {
                    self.link(Node::Endpoint(position), Node::Call(number));
                }
            }
        }
        self.add_overrides();
        self.add_http_clients();
    }

    fn add_site(&mut self, caller: MemberId, index: usize, call: Call, number: usize) {
        let (op, node) = (&self.program.method(caller).body.instructions[index].op, self.node_at(caller, index));
        let (is_void, mut parameters) =
            (call.callee.descriptor.ends_with(")V"), descriptor::parameters(&call.callee.descriptor));
        let is_plain = matches!(op, Op::Invoke { .. }) && &*call.callee.name != "<init>";
        let is_on_bean = call.owner.is_some_and(|owner| self.is_bean[owner])
            || matches!(op, Op::Invoke { opcode: INVOKESTATIC, .. });
        let gives_nothing =
            is_plain && is_void && is_on_bean && parameters.all(|it| it.len() == 1 || it == "Ljava/lang/String;");
        self.link(Node::Call(number), if gives_nothing { Node::Caller(caller) } else { node.clone() });
        // What another class stores when it is only asked for a value is not the caller's work.
        let only_asks =
            is_plain && !is_void && call.callee.descriptor.starts_with("()") && call.owner != Some(caller.0);
        if !only_asks {
            self.link(Node::Stores(caller), Node::CallStores(number));
            if matches!(node, Node::Field(_)) {
                self.link(node, Node::CallStores(number));
            }
        }
        self.callees.entry(caller).or_default().push(number);
        self.deferred.extend(call.is_deferred.then_some(number));
    }

    fn dispatch(&mut self, number: usize, call: Call, receiver: TypeId) {
        let (program, callee) = (self.program, call.callee);
        let class = &program.types[receiver];
        if class.is_local() && Some(receiver) != call.owner && !class.is_enum() {
            return;
        }
        let target = program.resolve(receiver, &callee.name, &callee.descriptor);
        let is_own = target.is_some_and(|it| program.method(it).is(access::PRIVATE | access::STATIC));
        if is_own && Some(receiver) != call.owner {
            return;
        }
        let is_known = call.owner.is_some() || class.libraries.contains(&callee.owner);
        if is_known && call.is_virtual {
            self.link(Node::Users(receiver), Node::Call(number));
        }
        let Some(target) = target else { return };
        self.link(Node::Method(target), Node::Call(number));
        self.link(Node::CallStores(number), Node::Stores(target));
        if is_known && call.is_virtual && (call.owner.is_some() || !beans::is_hook(program, receiver)) {
            self.called.extend([target, program.implementation(receiver, target)]);
        }
    }

    /// Whether a call is through the interface of an endpoint, and so may come from another service.
    fn is_served_by(&self, call: Call, position: usize) -> bool {
        let (program, bean) = (self.program, &self.program.types[self.entries[position].bean]);
        let is_above = |name: &Name| {
            bean.libraries.contains(name) || bean.supers[1..].iter().any(|&it| program.types[it].class.name == *name)
        };
        let own = program.method(self.entries[position].handler);
        let count = |descriptor| descriptor::parameters(descriptor).count();
        let is_overload = || bean.class.method(&own.name, &call.callee.descriptor).is_some();
        let is_same = own.descriptor == call.callee.descriptor
            || (count(&own.descriptor) == count(&call.callee.descriptor)
                && (!is_overload()
                    || bean.class.methods.iter().any(|it| it.is(access::BRIDGE) && it.name == own.name)));
        is_same
            && match call.owner.map(|owner| &program.types[owner]) {
                Some(owner) => {
                    owner.is(access::INTERFACE)
                        && owner.supers.iter().any(|&it| is_above(&program.types[it].class.name))
                }
                None => is_above(&call.callee.owner),
            }
    }

    /// An abstract method's annotations hold for its implementations.
    fn add_overrides(&mut self) {
        let program = self.program;
        for method in program.methods().filter(|&method| program.method(method).is(access::ABSTRACT)) {
            self.link_all(Node::Method(method), program.overriders(method).map(Node::Method));
        }
    }

    /// Feign clients and HTTP interfaces call the endpoints that their mappings name.
    fn add_http_clients(&mut self) {
        let program = self.program;
        let is_client = |&id: &TypeId| program.types[id].is(access::INTERFACE) && self.is_unimplemented(id);
        let is_feign = |&id: &TypeId| program.is_annotated(id, &["FeignClient"]) && !program.types[id].is_concrete();
        for client in Vec::from_iter((0..program.types.len()).filter(|id| is_client(id) || is_feign(id))) {
            let feign = find(&program.types[client].declared.annotations, &["FeignClient"]);
            let prefix = feign.and_then(|it| texts(it, &["path"]).pop()).unwrap_or_default().trim_matches('/');
            for (method, declarations) in program.instance_methods(client) {
                for name in http::names(program, client, &declarations) {
                    let name = name.replacen(" /", &format!(" /{prefix}/"), 1);
                    self.add_http_client(method, &name);
                }
            }
        }
    }

    fn add_http_client(&mut self, method: MemberId, name: &str) {
        let calls = self.effects(&Node::Method(method)).iter().filter(|it| matches!(it, Node::Call(_)));
        let calls: Vec<Node> = calls.cloned().collect();
        for (position, entry) in self.entries.iter().enumerate() {
            if entry.endpoint.kind == Kind::Http && http::may_call(name, &entry.endpoint.name) {
                self.link_all(Node::Endpoint(position), calls.clone());
            }
        }
    }

    /// Whether only a library's proxy can stand behind a type, as behind a mapper or a repository.
    pub(super) fn is_unimplemented(&self, class: TypeId) -> bool {
        !self.program.types[class].subs.iter().any(|&sub| self.program.types[sub].is_concrete())
    }
}
