//! From a changed key of a YAML or properties file to the code that reads it.

use super::{Changes, File, at};
use crate::formats::difference;
use crate::formats::settings::{Setting, canonical, is_within, placeholders};
use crate::graph::Node;
use crate::program::annotations::{find, is_one_of, texts};
use crate::program::{Content, Declared, TypeId, simple_name};
use crate::{Step, StepKind};
use br_classfile::Applied;
use std::collections::BTreeSet;

/// Libraries read these, whoever else does.
const OF_LIBRARIES: &[&str] = &["spring", "server", "dubbo", "mybatis", "mybatisplus", "feign", "resilience4j"];

impl Changes<'_> {
    pub(super) fn add_settings(&mut self, file: &File, [old, new]: [&[Setting]; 2]) {
        let (removed, added) = difference(old, new, |it| (it.document, canonical(&it.key), &it.value));
        let keys: BTreeSet<&str> = removed.into_iter().chain(added).map(|setting| &*setting.key).collect();
        let is_springs = ["application", "bootstrap"].iter().any(|it| simple_name(file.path).starts_with(it));
        // Code that loads a file by its name gets all of it.
        let is_loaded = !keys.is_empty() && !is_springs && self.add_readers(file);
        for key in keys {
            let mut users = self.users_of_key(file, &canonical(key));
            users.retain(|node| !is_loaded || !matches!(node, Node::Service(_)));
            // The value may be a secret, so only the key is shown.
            self.add(&[at(file.path, None), Step { kind: StepKind::Setting, name: key.into() }], false, users);
        }
    }

    /// The readers of a key and of the keys whose values hold it. A key with no reader counts for the whole service.
    pub(super) fn users_of_key(&self, file: &File, first: &str) -> Vec<Node> {
        let program = self.graph.program;
        let (mut keys, mut nodes, mut next) = (vec![first.to_string()], vec![], 0);
        while let Some(key) = keys.get(next).cloned() {
            let refers = |text: &str| placeholders(text).any(|it| is_within(&key, &it));
            let is_read =
                |annotation: &Applied| texts(annotation, &[]).into_iter().any(refers) || is_condition(annotation, &key);
            let mut users = self.holders_of(file, &|it| it.all().any(is_read), &|text| {
                refers(text) || (key.contains('.') && canonical(text) == key)
            });
            users.extend(self.bound_to(file, &key));
            let (mut is_passed_on, mut is_in_xml) = (false, false);
            for resource in &program.resources {
                match &resource.content {
                    Content::Settings(all) => {
                        for holder in all.iter().filter(|it| refers(&it.value)).map(|it| canonical(&it.key)) {
                            is_passed_on = true;
                            keys.extend((!keys.contains(&holder)).then_some(holder));
                        }
                    }
                    Content::Xml(root) if !crate::sql::mybatis::is_mapper(root) => {
                        let mut attributes = root.descendants().into_iter().flat_map(|it| &it.attributes);
                        is_in_xml |= attributes.any(|(_, value)| refers(value));
                    }
                    _ => {}
                }
            }
            if (users.is_empty() && !is_passed_on) || is_in_xml || OF_LIBRARIES.iter().any(|it| is_within(&key, it)) {
                users.extend(self.services(file));
            }
            nodes.extend(users);
            next += 1;
        }
        nodes
    }

    fn types_beside(&self, file: &File) -> impl Iterator<Item = TypeId> {
        let (program, services) = (self.graph.program, self.services(file));
        let modules =
            services.into_iter().filter_map(|it| if let Node::Service(module) = it { Some(module) } else { None });
        let modules: BTreeSet<_> = modules.flat_map(|module| &program.modules[module].service).collect();
        (0..program.types.len()).filter(move |&id| modules.contains(&program.types[id].module))
    }

    /// The classes and members with such annotations, and the code with such a string, in the file's services.
    pub(super) fn holders_of(
        &self,
        file: &File,
        is_annotated: &dyn Fn(&Declared) -> bool,
        is_string: &dyn Fn(&str) -> bool,
    ) -> Vec<Node> {
        let (program, mut nodes) = (self.graph.program, vec![]);
        for id in self.types_beside(file) {
            let class = &program.types[id];
            nodes.extend(is_annotated(&class.declared).then_some(Node::Class(id)));
            nodes.extend(program.fields_of(id).filter(|it| is_annotated(&class.fields[it.1])).map(Node::Field));
            for (method, declared) in program.methods_of(id).zip(&class.methods) {
                if is_annotated(declared) {
                    nodes.extend(program.overriders(method).chain([method]).map(Node::Method));
                }
                let strings = declared.written.strings.iter().filter(|(_, text)| is_string(text));
                nodes.extend(strings.map(|&(index, _)| self.graph.node_at(method, index)));
            }
        }
        nodes
    }

    /// The members of `@ConfigurationProperties` classes that a key sets.
    fn bound_to(&self, file: &File, key: &str) -> Vec<Node> {
        let (program, mut nodes) = (self.graph.program, vec![]);
        let below = |annotations: &[Applied]| {
            let prefix =
                texts(find(annotations, &["ConfigurationProperties"])?, &[]).pop().map(canonical).unwrap_or_default();
            if prefix.is_empty() { Some(key) } else { key.strip_prefix(&prefix)?.strip_prefix('.') }
        };
        for id in self.types_beside(file) {
            nodes.extend(
                below(&program.types[id].declared.annotations).into_iter().flat_map(|rest| self.members_for(id, rest)),
            );
            let factories = program.methods_of(id).filter(|&method| below(program.annotations(method)).is_some());
            nodes.extend(factories.map(Node::Method));
        }
        nodes
    }

    /// The innermost field on a key's way, with its setter.
    fn members_for(&self, class: TypeId, key: &str) -> Vec<Node> {
        let (program, (name, rest)) = (self.graph.program, key.split_once('.').unwrap_or((key, "")));
        let mut nodes = vec![];
        for &owner in &program.types[class].supers {
            for field in program.fields_of(owner).filter(|&it| canonical(&program.field(it).name) == name) {
                let group = br_classfile::descriptor::class(&program.field(field).descriptor);
                let group =
                    group.and_then(|it| program.find(program.types[owner].module, it)).filter(|_| !rest.is_empty());
                let inner = group.map_or(vec![], |group| self.members_for(group, rest));
                nodes.extend(if inner.is_empty() { vec![Node::Field(field)] } else { inner });
            }
            // A setter may keep the value under another name.
            let setters =
                program.methods_of(owner).filter(|&it| canonical(&program.method(it).name) == format!("set{name}"));
            nodes.extend(setters.filter(|_| rest.is_empty() || nodes.is_empty()).map(Node::Stores).collect::<Vec<_>>());
        }
        nodes
    }
}

fn is_condition(annotation: &Applied, key: &str) -> bool {
    is_one_of(&annotation.class, &["ConditionalOnProperty", "ConditionalOnBooleanProperty"]) && {
        let prefix = texts(annotation, &["prefix"]).pop().unwrap_or_default().trim_end_matches('.');
        let mut names = texts(annotation, &["name", "value"]).into_iter();
        names.any(|name| canonical(format!("{prefix}.{name}").trim_start_matches('.')) == key)
    }
}
