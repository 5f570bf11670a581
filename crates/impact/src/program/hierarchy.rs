//! Who extends whom, and which method a call ends in.

use super::{MemberId, ModuleId, Program, TypeId, annotations};
use br_classfile::opcode::INVOKESPECIAL;
use br_classfile::{Member, Op, access};
use std::collections::BTreeMap;

impl Program {
    /// Works out what follows from the classes' declarations.
    pub fn link(&mut self) {
        self.types.iter_mut().for_each(|each| each.subs.clear());
        for id in 0..self.types.len() {
            let (mut supers, mut libraries, mut next) = (vec![id], vec![], 0);
            while let Some(current) = supers.get(next).map(|&current| &self.types[current]) {
                for name in &current.class.supertypes {
                    match self.find(current.module, name) {
                        Some(found) if !supers.contains(&found) => supers.push(found),
                        None if !libraries.contains(name) => libraries.push(name.clone()),
                        _ => {}
                    }
                }
                next += 1;
            }
            supers.sort_by_key(|&other| other != id && self.types[other].is(access::INTERFACE));
            supers.iter().for_each(|&other| self.types[other].subs.push(id));
            (self.types[id].supers, self.types[id].libraries) = (supers, libraries);
        }
        annotations::compose_all(self);
    }

    /// The method that an instance of `class` has under a name and descriptor, with a body if any has one.
    pub fn resolve(&self, class: TypeId, name: &str, descriptor: &str) -> Option<MemberId> {
        let declared = |&owner: &TypeId| Some((owner, self.types[owner].class.method(name, descriptor)?));
        let candidates = self.types[class].supers.iter().filter_map(declared);
        // Of two interfaces' default methods, that of the subinterface wins.
        candidates.min_by_key(|&(owner, position)| {
            let owner = &self.types[owner];
            let rank = if owner.is(access::INTERFACE) { usize::MAX - owner.supers.len() } else { 0 };
            (owner.class.methods[position].is(access::ABSTRACT), rank)
        })
    }

    pub fn resolve_call(&self, module: ModuleId, callee: &Member) -> Option<MemberId> {
        self.resolve(self.find(module, &callee.owner)?, &callee.name, &callee.descriptor)
    }

    pub fn resolve_field(&self, module: ModuleId, field: &Member) -> Option<MemberId> {
        let supers = &self.types[self.find(module, &field.owner)?].supers;
        supers.iter().find_map(|&owner| Some((owner, self.types[owner].class.field(&field.name)?)))
    }

    /// What runs for a declared method on an instance of `class`, beyond any bridges.
    pub fn implementation(&self, class: TypeId, declared: MemberId) -> MemberId {
        let name = &self.method(declared).name;
        if self.method(declared).is(access::PRIVATE | access::STATIC) || name.starts_with('<') {
            return declared;
        }
        let bridged = |&bridge: &MemberId| {
            let method = Some(self.method(bridge)).filter(|method| method.is(access::BRIDGE))?;
            method.body.instructions.iter().find_map(|instruction| match &instruction.op {
                Op::Invoke { method, .. } if method.name != *name => None,
                Op::Invoke { opcode: INVOKESPECIAL, method } => self.resolve_call(self.types[class].module, method),
                Op::Invoke { method, .. } => self.resolve(class, name, &method.descriptor),
                _ => None,
            })
        };
        let first = self.resolve(class, name, &self.method(declared).descriptor);
        std::iter::successors(first, bridged).take(self.types[class].supers.len() + 2).last().unwrap_or(declared)
    }

    /// The instance methods of a class, inherited ones too, each with its declarations from the nearest on.
    pub fn instance_methods(&self, class: TypeId) -> BTreeMap<MemberId, Vec<MemberId>> {
        let mut methods = BTreeMap::<_, Vec<_>>::new();
        for declared in self.types[class].supers.iter().flat_map(|&owner| self.methods_of(owner)) {
            let method = self.method(declared);
            if !method.is(access::STATIC | access::SYNTHETIC | access::BRIDGE) && !method.name.starts_with('<') {
                methods.entry(self.implementation(class, declared)).or_default().push(declared);
            }
        }
        methods
    }

    /// The other methods that run in place of this one, in the subtypes of its class.
    pub fn overriders(&self, method: MemberId) -> impl Iterator<Item = MemberId> {
        let all = self.types[method.0].subs.iter().map(move |&sub| self.implementation(sub, method));
        all.filter(move |&other| other != method)
    }

    /// Whether a supertype in the project declares the method too.
    pub fn overrides(&self, method: MemberId) -> bool {
        let mut above = self.types[method.0].supers[1..].iter().flat_map(|&owner| self.methods_of(owner));
        above.any(|it| self.method(it).name == self.method(method).name && self.implementation(method.0, it) == method)
    }

    /// Whether the class, or a supertype in the project, has one of these annotations.
    pub fn is_annotated(&self, class: TypeId, names: &[&str]) -> bool {
        self.inherited_annotation(class, names).is_some()
    }

    pub fn inherited_annotation(&self, class: TypeId, names: &[&str]) -> Option<&br_classfile::Applied> {
        let mut supers = self.types[class].supers.iter();
        supers.find_map(|&owner| annotations::find(&self.types[owner].declared.annotations, names))
    }

    /// Whether the class has one of these library types above it.
    pub fn extends(&self, class: TypeId, names: &[&str]) -> bool {
        self.types[class].libraries.iter().any(|library| annotations::is_one_of(library, names))
    }
}
