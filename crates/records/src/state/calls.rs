//! The call graph of the code that ran in one JVM.

use crate::program::{MethodId, Program};
use br_classfile::opcode::{INVOKEINTERFACE, INVOKEVIRTUAL};
use br_classfile::{Member, Name, Op, access, descriptor};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// An instruction of a method.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Site {
    pub method: MethodId,
    pub index: usize,
}

/// Where a call, or the making of a lambda, can lead.
#[derive(Default)]
pub struct Targets {
    /// These get the instruction's operands as their first parameters.
    pub methods: Vec<MethodId>,
    /// The bodies of lambdas that implement the called method.
    pub lambdas: Vec<MethodId>,
    /// Whether code outside the project can answer.
    pub foreign: bool,
}

pub struct Calls {
    targets: FxHashMap<Site, Arc<Targets>>,
    callers: FxHashMap<MethodId, Vec<Site>>,
    /// The sites that call a lambda's body through its interface.
    lambda_callers: FxHashMap<MethodId, Vec<Site>>,
    /// How many of a lambda body's first parameters are captured values.
    captures: FxHashMap<MethodId, u16>,
}

struct Resolver<'p> {
    program: &'p Program,
    by_signature: FxHashMap<(&'p str, &'p str), Vec<MethodId>>,
    /// By the name of the implemented method: the interface, and the lambda's target.
    lambdas: FxHashMap<&'p str, Vec<(&'p str, &'p Member)>>,
}

impl Calls {
    /// `sites` are the instructions that ran.
    pub fn of<'p>(
        program: &'p Program,
        methods: &[MethodId],
        sites: impl Iterator<Item = (Site, &'p Op)> + Clone,
    ) -> Self {
        let mut resolver = Resolver { program, by_signature: FxHashMap::default(), lambdas: FxHashMap::default() };
        for &id in methods {
            let method = program.method(id);
            resolver.by_signature.entry((&method.name, &method.descriptor)).or_default().push(id);
        }
        for (_, op) in sites.clone() {
            if let Op::Dynamic { site, target: Some(target) } = op {
                let interface = descriptor::class(descriptor::result(&site.descriptor)).unwrap_or_default();
                resolver.lambdas.entry(&site.name).or_default().push((interface, target));
            }
        }
        let (targets, callers, lambda_callers, captures) = Default::default();
        let mut calls = Self { targets, callers, lambda_callers, captures };
        let mut known: FxHashMap<&Op, Arc<Targets>> = FxHashMap::default();
        for (site, op) in sites.filter(|(_, op)| matches!(op, Op::Invoke { .. } | Op::Dynamic { target: Some(_), .. }))
        {
            let targets = known.entry(op).or_insert_with(|| Arc::new(resolver.targets(op)));
            targets.methods.iter().for_each(|&callee| calls.callers.entry(callee).or_default().push(site));
            targets.lambdas.iter().for_each(|&callee| calls.lambda_callers.entry(callee).or_default().push(site));
            if let Op::Dynamic { site, .. } = op {
                let bodies = targets.methods.iter().filter(|&&body| program.method(body).is_lambda());
                calls
                    .captures
                    .extend(bodies.map(|&body| (body, descriptor::parameters(&site.descriptor).count() as u16)));
            }
            calls.targets.insert(site, targets.clone());
        }
        calls
    }

    pub fn targets(&self, site: Site) -> Option<&Targets> {
        self.targets.get(&site).map(|targets| &**targets)
    }

    pub fn callers(&self, method: MethodId) -> &[Site] {
        self.callers.get(&method).map_or(&[], |sites| sites)
    }

    pub fn captures(&self, lambda: MethodId) -> u16 {
        self.captures.get(&lambda).copied().unwrap_or(0)
    }

    pub fn lambda_callers(&self, method: MethodId) -> &[Site] {
        self.lambda_callers.get(&method).map_or(&[], |sites| sites)
    }
}

impl Resolver<'_> {
    fn targets(&self, op: &Op) -> Targets {
        match op {
            Op::Invoke { opcode: INVOKEVIRTUAL | INVOKEINTERFACE, method } => {
                let implements = |interface: &str| {
                    *interface == *method.owner
                        || self.program.named(interface).is_some_and(|_| self.may_be(interface, &method.owner))
                };
                let lambdas = self.lambdas.get(&*method.name).into_iter().flatten();
                let lambdas = lambdas.filter(|(interface, _)| implements(interface));
                let mut lambdas: Vec<_> = lambdas.flat_map(|(_, target)| self.dispatch(target).methods).collect();
                lambdas.sort_unstable();
                lambdas.dedup();
                Targets { lambdas, ..self.dispatch(method) }
            }
            Op::Dynamic { target: Some(target), .. } => self.dispatch(target),
            _ => {
                let declared = op.member().and_then(|member| self.program.resolve(member));
                Targets { methods: Vec::from_iter(declared), lambdas: vec![], foreign: declared.is_none() }
            }
        }
    }

    fn dispatch(&self, member: &Member) -> Targets {
        let declared = self.program.resolve(member);
        let mut methods = Vec::from_iter(declared);
        let is_fixed = |id| self.program.method(id).is(access::PRIVATE | access::STATIC | access::FINAL);
        if !declared.is_some_and(is_fixed) && &*member.name != "<init>" {
            let candidates = self.by_signature.get(&(&*member.name, &*member.descriptor)).into_iter().flatten();
            methods.extend(candidates.filter(|&&id| {
                let class = &self.program.owner(id).class;
                let is_virtual = !self.program.method(id).is(access::PRIVATE | access::STATIC);
                Some(id) != declared && is_virtual && self.serves(&class.name, &member.owner)
            }));
        }
        Targets { methods, lambdas: vec![], foreign: declared.is_none() }
    }

    /// Whether an object of type `owner` can get its method from `class`, which a subclass may inherit it from.
    fn serves(&self, class: &Name, owner: &str) -> bool {
        let is_interface =
            |name| self.program.named(name).is_some_and(|loaded| loaded.class.access & access::INTERFACE != 0);
        self.may_be(class, owner)
            || (is_interface(owner)
                && self
                    .program
                    .classes
                    .iter()
                    .any(|sub| self.may_be(&sub.class.name, owner) && self.may_be(&sub.class.name, class)))
    }

    /// Whether a project class is `other` or a subtype of it.
    fn may_be(&self, class: &str, other: &str) -> bool {
        match self.program.named(other) {
            Some(_) => self.program.hierarchy(class).iter().any(|above| *above.class.name == *other),
            None => self
                .program
                .named(class)
                .is_some_and(|loaded| loaded.foreign_supertypes.iter().any(|above| **above == *other)),
        }
    }
}
