//! Follows the edges from the changes to the endpoints, by the shortest ways.

use super::{Graph, Node};
use crate::program::{MemberId, ModuleId};
use crate::sql::ANY_TABLE;
use crate::{Affected, Step, StepKind};
use br_classfile::access;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Where a change enters the graph.
pub struct Seed {
    pub node: Node,
    /// The first steps of the paths from here.
    pub origin: Vec<Step>,
    /// Whether it is an edit inside a body.
    pub by_branch: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Visit<'v> {
    node: &'v Node,
    by_branch: bool,
    /// Whether the change gives this code no value, so that what it stores stays the same.
    is_spent: bool,
    /// The walk stays in the services of this module, until a table or a remote call leads into another.
    scope: Option<ModuleId>,
}

enum Parent {
    Seed(usize),
    Visit(usize),
}

impl Graph<'_> {
    pub fn affected(&self, seeds: &[Seed]) -> Vec<Affected> {
        let (mut visits, mut seen) = (Vec::<(Visit, Parent)>::new(), FxHashSet::default());
        for (position, seed) in seeds.iter().enumerate() {
            let visit = self.enter(&seed.node, seed.by_branch, None).filter(|&visit| seen.insert(visit));
            visits.extend(visit.map(|visit| (visit, Parent::Seed(position))));
        }
        let (mut best, mut next) = (BTreeMap::<_, (bool, usize)>::new(), 0);
        while let Some(&(Visit { node, by_branch, is_spent, mut scope }, _)) = visits.get(next) {
            if let Node::Endpoint(position) = node {
                let known = best.entry(&self.entries[*position].endpoint).or_insert((by_branch, next));
                *known = (*known).min((by_branch, next));
                scope = None;
            }
            for effect in self.effects(node).iter().filter(|effect| !(is_spent && matches!(effect, Node::Stores(_)))) {
                let is_spent = match effect {
                    Node::Caller(_) => true,
                    // A function can be stored, whatever it returns.
                    Node::Call(number) => is_spent && !self.deferred.contains(number),
                    Node::Method(_) => is_spent && matches!(node, Node::Call(_)),
                    _ => false,
                };
                let visit = self.enter(effect, by_branch, scope).map(|visit| Visit { is_spent, ..visit });
                let visit = visit.filter(|&visit| seen.insert(visit));
                visits.extend(visit.map(|visit| (visit, Parent::Visit(next))));
            }
            next += 1;
        }
        let path = |mut last: usize| {
            let mut steps = vec![];
            loop {
                steps.extend(self.step(visits[last].0.node));
                match visits[last].1 {
                    Parent::Visit(earlier) => last = earlier,
                    Parent::Seed(seed) => break steps.extend(seeds[seed].origin.iter().rev().cloned()),
                }
            }
            steps.reverse();
            steps.dedup();
            steps
        };
        let affected = |(endpoint, (by_branch, last)): (&crate::Endpoint, _)| Affected {
            endpoint: endpoint.clone(),
            path: path(last),
            by_branch,
            is_removed: false,
        };
        best.into_iter().map(affected).collect()
    }

    fn enter<'v>(&self, node: &'v Node, by_branch: bool, scope: Option<ModuleId>) -> Option<Visit<'v>> {
        let (module, is_exact) = match *node {
            Node::Method(id) | Node::Caller(id) => {
                (Some(id.0), !self.startup.contains(&id) && !self.cached.contains(&id))
            }
            Node::Field((class, _)) | Node::Stores((class, _)) | Node::Class(class) | Node::Users(class) => {
                (Some(class), false)
            }
            Node::Instance(class) | Node::Shape(class) | Node::Named(class) => (Some(class), true),
            Node::Endpoint(position) => (Some(self.entries[position].bean), true),
            Node::Call(_) | Node::Statement(_) => (None, true),
            Node::CallStores(_) | Node::Table(_) | Node::Rows(_) | Node::Service(_) => (None, false),
        };
        let module = if let Node::Service(module) = *node {
            Some(module)
        } else {
            module.map(|it| self.program.types[it].module)
        };
        let is_outside =
            scope.zip(module).is_some_and(|(it, module)| !self.program.modules[it].service.contains(&module));
        // Of two modules, the one in fewer services says more about where the code runs.
        let scope = scope.into_iter().chain(module).min_by_key(|&it| self.program.modules[it].service.len());
        (!is_outside).then_some(Visit { node, by_branch: by_branch && is_exact, is_spent: false, scope })
    }

    /// The nodes from which some endpoint can be reached.
    pub fn leading_to_endpoints(&self) -> FxHashSet<&Node> {
        let mut causes = FxHashMap::<&Node, Vec<&Node>>::default();
        for (cause, effects) in &self.edges {
            effects.iter().for_each(|effect| causes.entry(effect).or_default().push(cause));
        }
        let mut pending: Vec<&Node> = causes.keys().copied().filter(|it| matches!(it, Node::Endpoint(_))).collect();
        let mut found: FxHashSet<&Node> = pending.iter().copied().collect();
        while let Some(node) = pending.pop() {
            pending.extend(causes.get(node).into_iter().flatten().filter(|&&cause| found.insert(cause)));
        }
        found
    }

    fn step(&self, node: &Node) -> Option<Step> {
        let class = |id: usize| self.program.types[id].short_name();
        let (kind, name) = match node {
            Node::Method(id) | Node::Caller(id) if self.program.method(*id).is(access::BRIDGE) => return None,
            Node::Method(id) | Node::Caller(id) => (StepKind::Method, self.method_name(*id)),
            Node::Endpoint(position) => (StepKind::Method, self.method_name(self.entries[*position].handler)),
            Node::Field(id) => (StepKind::Field, format!("{}.{}", class(id.0), self.program.field(*id).name)),
            Node::Class(id) | Node::Users(id) | Node::Instance(id) | Node::Shape(id) | Node::Named(id) => {
                (StepKind::Class, class(*id))
            }
            Node::Statement(id) => {
                let start = id.rmatch_indices('.').nth(1).map_or(0, |(at, _)| at + 1);
                (StepKind::Statement, format!("SQL {}", &id[start..]))
            }
            Node::Table(name) | Node::Rows(name) if &**name == ANY_TABLE => (StepKind::Table, "any table".into()),
            Node::Table(name) | Node::Rows(name) => (StepKind::Table, format!("table {name}")),
            Node::Service(_) => (StepKind::Service, "the whole service".into()),
            Node::Call(_) | Node::Stores(_) | Node::CallStores(_) => return None,
        };
        Some(Step { kind, name })
    }

    /// A lambda goes by the name of the method that it is written in.
    fn method_name(&self, id: MemberId) -> String {
        let (class, method) = (self.program.types[id.0].short_name(), self.program.method(id));
        let mut parts = method.name.split('$').filter(|part| !method.is_lambda() || *part != "lambda");
        match parts.next().filter(|_| method.is_lambda()).unwrap_or(&method.name) {
            "<init>" | "new" => format!("new {class}"),
            "<clinit>" | "static" => format!("{class}'s static initialiser"),
            name => format!("{class}.{name}"),
        }
    }
}
