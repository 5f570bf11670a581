//! Deleted members, annotations and supertypes.

use super::Changes;
use super::members::{INERT, Source, is_constructor};
use crate::graph::{Node, is_accessor, is_service_wide};
use crate::source::{Member, Outline, Role, bare, is_word, texts};
use crate::{Step, entry};

impl Changes<'_> {
    /// What the old declaration did that the present classes no longer show.
    pub(super) fn add_loss(
        &mut self,
        source: &Source,
        outline: &Outline,
        old: &Member,
        new: Option<&Member>,
        origin: &[Step],
    ) {
        let (program, graph) = (self.graph.program, self.graph);
        let kept = new.map_or(vec![], |new| new.annotations().into_iter().map(|(name, _)| name).collect());
        let lost =
            old.annotations().into_iter().map(|(name, _)| name).filter(|it| !kept.contains(it) && !INERT.contains(it));
        let lost: Vec<&str> = lost.filter(|name| !entry::is_entry_annotation(name)).collect();
        let words = Vec::from_iter(texts(&old.head).into_iter().filter(|word| is_word(word)));
        let class_of = |word: &&str| entry::removed::resolve(program, source.module, outline, word);
        let named = || words.iter().map(class_of).filter_map(|name| program.find(source.module, &name));
        let owners = self.owners(source, &old.class());
        let mut nodes = vec![];
        if old.annotations().iter().any(|(name, _)| name.ends_with("EventListener"))
            || old.name() == "onApplicationEvent"
        {
            nodes.extend(named().flat_map(|event| graph.makers(event)));
        }
        if old.role == Role::Type {
            let supertypes = texts(&bare(&old.head)).into_iter().skip_while(|&word| word != old.name()).skip(1);
            let gone = supertypes.filter(|word| is_word(word) && new.is_none_or(|it| !texts(&it.head).contains(word)));
            let wildcards = outline.imports.iter().filter(|import| import.last() == Some(&"*"));
            let mut gone: Vec<String> = gone.map(|word| class_of(&word)).collect();
            // A library's class may have come from any package that is imported whole.
            for name in gone.clone().iter().filter(|it| it.starts_with(char::is_uppercase) && !it.contains('/')) {
                gone.extend(wildcards.clone().map(|import| import.join("/").replace('*', name)));
            }
            if lost.iter().any(|name| is_service_wide(name)) || gone.iter().any(|name| is_service_wide(name)) {
                nodes.push(Node::Service(source.module));
            }
            // Another implementation takes its place, or a list of them is shorter.
            let is_controller = lost.iter().any(|name| name.ends_with("Controller"));
            let gone = gone.iter().filter_map(|name| program.find(source.module, name));
            nodes.extend(gone.filter(|&it| graph.is_bean(it) && !is_controller).map(Node::Users));
        } else if lost.contains(&"Bean") {
            nodes.push(Node::Service(source.module));
        } else if old.role == Role::Field && new.is_none() {
            let is_state = !old.has_modifier("static");
            nodes.extend(owners.iter().filter(|&&it| is_state && !graph.is_bean(it)).map(|&it| Node::Instance(it)));
        } else if new.is_none() || !lost.is_empty() {
            let is_passive = |name: &&str| {
                name.ends_with("EventListener") || name.contains("Transactional") || name.contains("Cache")
            };
            let is_handler = old.annotations().iter().any(|(name, _)| entry::is_entry_annotation(name));
            let is_open = !old.has_modifier("private") && new.is_none();
            for &owner in &owners {
                let is_callback = is_open && (graph.has_callbacks(owner) || old.name() == "afterPropertiesSet");
                let is_hook = !is_handler && old.role == Role::Method && !lost.iter().all(is_passive);
                let is_structural = matches!(old.role, Role::EnumConstant | Role::Initialiser) || is_constructor(old);
                nodes.extend(((is_callback && !is_handler) || is_hook || is_structural).then_some(Node::Class(owner)));
                nodes.extend(
                    (is_open && is_accessor(old.name()) && !graph.is_bean(owner)).then_some(Node::Instance(owner)),
                );
                // Its calls now end in an overload, or in what it overrode.
                let related = program.types[owner].supers.iter().flat_map(|&it| program.methods_of(it));
                nodes.extend(
                    related.filter(|&it| new.is_none() && *program.method(it).name == *old.name()).map(Node::Method),
                );
            }
        }
        self.add(origin, false, nodes);
    }
}
