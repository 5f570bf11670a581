//! From a changed member of a source file to the compiled members that it affects.

use super::{Changes, at};
use crate::Step;
use crate::graph::{Node, is_accessor};
use crate::program::annotations::has;
use crate::program::{MemberId, ModuleId, TypeId};
use crate::source::diff::Change;
use crate::source::{Member, Outline, Role, in_parentheses, split, texts};
use br_classfile::access;
use std::collections::BTreeSet;

/// Annotations that only the compiler reads.
pub(super) const INERT: &[&str] =
    &["Override", "SuppressWarnings", "Deprecated", "SafeVarargs", "Nullable", "Suppress"];

/// A present source file.
pub(super) struct Source<'s> {
    pub path: &'s str,
    pub module: ModuleId,
    pub outline: &'s Outline<'s>,
    pub classes: Vec<TypeId>,
}

pub(super) fn is_constructor(member: &Member) -> bool {
    member.role == Role::Method
        && (member.name() == "constructor" || member.owner.rsplit('$').next() == Some(member.name()))
}

/// Whether a constructor has only gained or lost parameters, which leaves the fields of the others as they were.
fn keeps_parameters(old: &Member, new: &Member) -> bool {
    fn parameters<'t>(member: &Member<'t>) -> Vec<Vec<&'t str>> {
        split(in_parentheses(&member.head), ",").into_iter().map(texts).collect()
    }
    let annotations = |member: &Member| Vec::from_iter(member.annotations().iter().map(|it| texts(it.1).concat()));
    let (before, after) = (parameters(old), parameters(new));
    is_constructor(new)
        && annotations(old) == annotations(new)
        && before.len() != after.len()
        && (before.iter().all(|it| after.contains(it)) || after.iter().all(|it| before.contains(it)))
}

impl Changes<'_> {
    /// The class of a name in the file. What stands at the top level of a Kotlin file can be in any of its classes.
    pub(super) fn owners(&self, source: &Source, nested: &str) -> Vec<TypeId> {
        let name = source.outline.qualified(nested);
        let own = source.classes.iter().find(|&&id| *self.graph.program.types[id].class.name == *name);
        let is_declared = |id: TypeId| {
            let mut types = source.outline.members.iter().filter(|member| member.role == Role::Type);
            types.any(|member| *self.graph.program.types[id].class.name == *source.outline.qualified(&member.class()))
        };
        let others = source.classes.iter().copied().filter(|&id| !nested.is_empty() || !is_declared(id));
        own.map_or_else(|| others.collect(), |&own| vec![own])
    }

    pub(super) fn add_change(&mut self, source: &Source, old_outline: &Outline, change: &Change) {
        let origin = [at(source.path, change.lines.first().map(|&line| line.into()))];
        match (change.old, change.new) {
            (Some(_), Some(new)) if change.is_in_body() => self.add_body(source, new, &change.lines, &origin, true),
            (Some(old), Some(new)) if keeps_parameters(old, new) && self.is_in_bean(source, new) => {
                let in_body = |line: &&u32| new.body.iter().skip(1).any(|token| token.line == **line);
                let nodes = self.on_lines(source, &|line| change.lines.iter().filter(in_body).any(|&it| it == line));
                self.add(&origin, false, nodes);
            }
            (None, Some(new)) if self.is_new_helper(source, old_outline, new) => {
                self.add(&origin, true, self.on_lines(source, &|line| new.lines().contains(&line)));
            }
            (old, new) => {
                new.into_iter().for_each(|new| self.add_declaration(source, new, &origin));
                old.into_iter().for_each(|old| self.add_loss(source, old_outline, old, new, &origin));
            }
        }
    }

    /// For lines whose text is the same, but means something else.
    pub(super) fn add_lines(&mut self, source: &Source, member: &Member, lines: &BTreeSet<u32>, origin: &[Step]) {
        if member.body.is_empty() || member.head.iter().any(|token| lines.contains(&token.line)) {
            self.add_declaration(source, member, origin);
        } else {
            self.add_body(source, member, lines, origin, false);
        }
    }

    fn is_in_bean(&self, source: &Source, member: &Member) -> bool {
        self.owners(source, &member.owner).iter().all(|&owner| self.graph.is_bean(owner))
    }

    /// Whether only calls that are new too can lead to an added method.
    fn is_new_helper(&self, source: &Source, old: &Outline, member: &Member) -> bool {
        let (program, methods) = (self.graph.program, self.methods_named(source, member));
        let is_plain = |&id: &MemberId| {
            let method = program.method(id);
            let mut inherited = program.types[id.0].supers[1..].iter().flat_map(|&it| program.methods_of(it));
            let is_for_library =
                is_accessor(&method.name) || (!method.is(access::STATIC) && self.graph.has_callbacks(id.0));
            !method.is(access::ABSTRACT)
                && (method.is(access::PRIVATE) || !is_for_library)
                && !inherited.any(|it| program.method(it).name == method.name)
        };
        member.role == Role::Method
            && member.annotations().iter().all(|(name, _)| INERT.contains(name) && *name != "Override")
            && old
                .members
                .iter()
                .any(|it| it.role == Role::Type && it.class() == member.owner || member.owner.is_empty())
            && !old.members.iter().any(|it| it.tokens().any(|token| token.text == member.name()))
            && !methods.is_empty()
            && methods.iter().all(is_plain)
    }

    fn on_lines(&self, source: &Source, is_meant: &dyn Fn(u32) -> bool) -> BTreeSet<Node> {
        let (program, mut nodes) = (self.graph.program, BTreeSet::new());
        for method in source.classes.iter().flat_map(|&class| program.methods_of(class)) {
            let instructions = program.method(method).body.instructions.iter().enumerate();
            let meant = instructions.filter(|(_, instruction)| is_meant(instruction.line.into()));
            nodes.extend(meant.map(|(index, _)| self.graph.node_at(method, index)));
        }
        nodes
    }

    fn methods_named(&self, source: &Source, member: &Member) -> Vec<MemberId> {
        let program = self.graph.program;
        let is_meant = |&id: &MemberId| {
            let name = &*program.method(id).name;
            // Kotlin adds a suffix to some names, and gives a property accessors.
            let plain = name.split(['$', '-']).next().unwrap_or(name);
            let property = plain.strip_prefix("get").or(plain.strip_prefix("set")).unwrap_or(plain);
            match member.role {
                Role::Initialiser => name.starts_with('<'),
                Role::Method if is_constructor(member) => name == "<init>",
                Role::Method => name == member.name() || plain == member.name(),
                _ => source.path.ends_with(".kt") && property.eq_ignore_ascii_case(member.name()),
            }
        };
        let owners = self.owners(source, &member.owner);
        owners.into_iter().flat_map(|owner| program.methods_of(owner)).filter(is_meant).collect()
    }

    /// The code on a member's lines, and the methods of its name that have no lines to tell them by.
    fn compiled(&self, source: &Source, member: &Member) -> BTreeSet<Node> {
        let (program, named) = (self.graph.program, self.methods_named(source, member));
        let mut nodes = self.on_lines(source, &|line| member.lines().contains(&line));
        let has_no_lines = |id: MemberId| program.method(id).body.instructions.iter().all(|it| it.line == 0);
        let is_lost = nodes.is_empty() && !named.iter().any(|&id| has_no_lines(id));
        nodes.extend(named.into_iter().filter(|&id| is_lost || has_no_lines(id)).map(Node::Method));
        if nodes.is_empty() && member.role != Role::Field {
            nodes.extend(self.owners(source, &member.owner).into_iter().map(Node::Class));
        }
        nodes
    }

    fn add_body(&mut self, source: &Source, member: &Member, lines: &BTreeSet<u32>, origin: &[Step], by_branch: bool) {
        let by_line: Vec<_> = lines.iter().map(|&wanted| self.on_lines(source, &|line| line == wanted)).collect();
        // A line with no code of its own belongs to some statement around it.
        let is_placed = !by_line.is_empty() && by_line.iter().all(|nodes| !nodes.is_empty());
        let nodes = if is_placed { by_line.into_iter().flatten().collect() } else { self.compiled(source, member) };
        self.add_edited(source, origin, by_branch, nodes);
    }

    fn add_edited(&mut self, source: &Source, origin: &[Step], by_branch: bool, nodes: BTreeSet<Node>) {
        let (graph, program) = (self.graph, self.graph.program);
        for node in &nodes {
            let &Node::Method(method) = node else { continue };
            let is_factory = has(program.annotations(method), &["Bean"]);
            let is_main = &*program.method(method).name == "main" && graph.is_bean(method.0);
            if (is_factory && !graph.is_router(method)) || is_main {
                self.add(origin, false, [Node::Service(source.module)]);
            } else if !is_factory && graph.stores_nothing(method) {
                self.add(origin, false, [Node::Class(method.0)]);
            }
        }
        self.add(origin, by_branch, nodes);
    }

    fn add_declaration(&mut self, source: &Source, member: &Member, origin: &[Step]) {
        let (program, owners) = (self.graph.program, self.owners(source, &member.class()));
        if member.role == Role::Type {
            return self.add(origin, false, owners.into_iter().map(Node::Class));
        }
        let mut nodes = self.compiled(source, member);
        let methods =
            Vec::from_iter(nodes.iter().filter_map(|it| if let Node::Method(id) = it { Some(*id) } else { None }));
        nodes.extend(methods.into_iter().flat_map(|method| program.overriders(method)).map(Node::Method));
        if member.role != Role::Method {
            // Kotlin keeps a companion's fields in the class around it.
            let outer = owners.iter().filter(|&&it| program.types[it].class.name.ends_with("$Companion"));
            let outer = outer.filter_map(|&it| program.find(source.module, program.types[it].class.outer.as_ref()?));
            let fields = owners.iter().copied().chain(outer).flat_map(|owner| program.fields_of(owner));
            let is_meant =
                |&id: &MemberId| member.names.contains(&program.field(id).name.trim_end_matches("$delegate"));
            nodes.extend(fields.filter(is_meant).map(Node::Field));
        }
        self.add_edited(source, origin, false, nodes);
    }
}
