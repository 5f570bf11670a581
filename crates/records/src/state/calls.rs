//! The call graph of the code that ran in one JVM.

use crate::program::{MethodId, Program};
use br_classfile::opcode::{INVOKEINTERFACE, INVOKEVIRTUAL};
use br_classfile::{Member, Op, access, descriptor};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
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
    /// The virtual methods that ran, by name and descriptor and then by class.
    by_signature: FxHashMap<(&'p str, &'p str), FxHashMap<&'p str, Vec<MethodId>>>,
    /// For each type, the project's classes that are it or its subtypes.
    subtypes: FxHashMap<&'p str, FxHashSet<&'p str>>,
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
        let (by_signature, subtypes, lambdas) = Default::default();
        let mut resolver = Resolver { program, by_signature, subtypes, lambdas };
        for &id in methods.iter().filter(|&&id| !program.method(id).is(access::PRIVATE | access::STATIC)) {
            let method = program.method(id);
            let by_class = resolver.by_signature.entry((&method.name, &method.descriptor)).or_default();
            by_class.entry(&program.owner(id).class.name).or_default().push(id);
        }
        for loaded in &program.classes {
            let above = program.hierarchy(&loaded.class.name).into_iter().map(|above| &above.class.name);
            for name in above.chain(&loaded.foreign_supertypes) {
                resolver.subtypes.entry(name).or_default().insert(&loaded.class.name);
            }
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
                let subtypes = self.subtypes.get(&*method.owner);
                let implements = |interface: &str| {
                    *interface == *method.owner || subtypes.is_some_and(|all| all.contains(interface))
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
        if !declared.is_some_and(is_fixed)
            && &*member.name != "<init>"
            && let Some(by_class) = self.by_signature.get(&(&*member.name, &*member.descriptor))
        {
            let servers = self.servers(&member.owner).filter_map(|class| by_class.get(class)).flatten();
            methods.extend(servers.filter(|&&id| Some(id) != declared).collect::<BTreeSet<_>>());
        }
        Targets { methods, lambdas: vec![], foreign: declared.is_none() }
    }

    /// The classes from which an object of a type can get a method. For an interface, a class that implements it may
    /// inherit the method from one that does not.
    fn servers(&self, owner: &str) -> impl Iterator<Item = &str> {
        let is_interface = self.program.named(owner).is_some_and(|loaded| loaded.class.access & access::INTERFACE != 0);
        self.subtypes.get(owner).into_iter().flatten().flat_map(move |&class| {
            let above = if is_interface { self.program.hierarchy(class) } else { vec![] };
            above.into_iter().map(|above| &*above.class.name).chain([class])
        })
    }
}
