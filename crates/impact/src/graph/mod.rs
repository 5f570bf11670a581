//! What a change to one thing can affect. Edges lead from a cause to its effects, so from a callee to its callers.

mod beans;
mod calls;
mod data;
mod database;
mod events;
mod frameworks;
mod state;
mod walk;

pub use beans::is_service_wide;
pub use data::is_accessor;
pub use walk::Seed;

use crate::entry::Entry;
use crate::program::{MemberId, ModuleId, Program, TypeId};
use br_classfile::Name;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Node {
    Method(MemberId),
    Field(MemberId),
    /// A method that calls a changed one, but gets nothing back from it that it could store.
    Caller(MemberId),

    /// All the calls that name one method.
    Call(usize),
    /// The shared state that a method, or one that it calls, stores.
    Stores(MemberId),
    CallStores(usize),
    /// All of a class.
    Class(TypeId),
    /// Whoever calls a class's instances.
    Users(TypeId),
    /// Whoever makes or hands out a class's instances, on which a library may call anything.
    Instance(TypeId),
    /// Wherever a library makes or reads a class's instances for the project.
    Shape(TypeId),
    /// Wherever a class is named as a value or as an annotation.
    Named(TypeId),
    /// A part of a MyBatis mapper, by its full id, or a file with a query, by its path.
    Statement(Name),
    Table(Name),
    /// The statements that delete or update a table's rows.
    Rows(Name),
    /// Every endpoint that can run beside a module.
    Service(ModuleId),
    Endpoint(usize),
}

pub struct Graph<'g> {
    pub program: &'g Program,
    pub entries: &'g [Entry],
    edges: FxHashMap<Node, Vec<Node>>,
    /// By type: whether its instances outlive requests.
    is_bean: Vec<bool>,
    /// The methods that run once, before the requests that see their work.
    startup: FxHashSet<MemberId>,
    /// The methods whose results a later request may get without running them.
    cached: FxHashSet<MemberId>,
    /// The stretches of an initialiser that do nothing but set one field.
    stretches: FxHashMap<MemberId, Vec<(Range<usize>, MemberId)>>,
    /// The methods that the project's code calls.
    called: FxHashSet<MemberId>,
    /// The instructions that make a route's handler. It is an endpoint of its own, and leaves the other routes alone.
    routes: FxHashSet<(MemberId, usize)>,
    /// The calls that each method makes.
    callees: FxHashMap<MemberId, Vec<usize>>,
    /// The calls that a lambda or a method reference stands for.
    deferred: FxHashSet<usize>,
}

impl<'g> Graph<'g> {
    pub fn new(program: &'g Program, entries: &'g [Entry]) -> Self {
        let (edges, startup, cached, stretches, called, callees, deferred) = Default::default();
        let is_bean = beans::find(program, entries);
        let routes = entries.iter().filter_map(|entry| Some(entry.route.as_ref()?.site)).collect();
        let mut graph =
            Self { program, entries, edges, is_bean, startup, cached, stretches, called, routes, callees, deferred };
        graph.split_initialisers();
        graph.add_calls();
        graph.add_endpoints();
        graph.add_data();
        graph.add_database();
        graph.add_events();
        graph.add_frameworks();
        graph.add_state();
        for effects in graph.edges.values_mut() {
            effects.sort_unstable();
            effects.dedup();
        }
        graph
    }

    fn link(&mut self, cause: Node, effect: Node) {
        self.edges.entry(cause).or_default().push(effect);
    }

    fn link_all(&mut self, cause: Node, effects: impl IntoIterator<Item = Node>) {
        self.edges.entry(cause).or_default().extend(effects);
    }

    fn effects(&self, cause: &Node) -> &[Node] {
        self.edges.get(cause).map_or(&[], |effects| effects)
    }

    /// What an instruction belongs to.
    pub fn node_at(&self, method: MemberId, index: usize) -> Node {
        let mut stretches = self.stretches.get(&method).into_iter().flatten();
        stretches.find(|(range, _)| range.contains(&index)).map_or(Node::Method(method), |it| Node::Field(it.1))
    }

    pub fn is_bean(&self, class: TypeId) -> bool {
        self.is_bean[class]
    }

    fn add_endpoints(&mut self) {
        let program = self.program;
        for (position, entry) in self.entries.iter().enumerate() {
            let endpoint = Node::Endpoint(position);
            let declarer = entry.route.as_ref().map_or(Node::Users(entry.bean), |route| Node::Method(route.router));
            let services =
                program.modules[program.types[entry.bean].module].service.iter().map(|&it| Node::Service(it));
            for cause in [Node::Method(entry.handler), declarer].into_iter().chain(services) {
                self.link(cause, endpoint.clone());
            }
        }
    }
}
