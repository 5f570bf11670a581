//! Constants and inline functions, which compilers copy into their users. Only the sources show who those are.

use super::code::classes_of;
use super::members::Source;
use super::{Changes, at};
use crate::formats;
use crate::program::{ModuleId, extension, simple_name};
use crate::source::{Member, Outline, Role, Token};
use crate::{Step, StepKind};
use rayon::prelude::*;
use std::collections::BTreeSet;

pub(super) struct Copied {
    name: String,
    /// The simple names through which it can be used. Empty at the top level of a Kotlin file.
    owners: Vec<String>,
    path: String,
    module: ModuleId,
    is_private: bool,
    origin: Vec<Step>,
}

impl Changes<'_> {
    pub(super) fn copied_name(&self, source: &Source, member: &Member) -> Option<Vec<Copied>> {
        let program = self.graph.program;
        let owners = self.owners(source, &member.owner);
        let is_constant = |name: &str| {
            let mut fields = owners.iter().flat_map(|&owner| &program.types[owner].class.fields);
            member.role == Role::Field && fields.any(|field| *field.name == *name && field.constant.is_some())
        };
        let is_inlined = ["inline", "const", "typealias"].iter().any(|word| member.has_modifier(word));
        let heirs = owners.iter().flat_map(|&owner| &program.types[owner].subs).filter(|_| !member.owner.is_empty());
        let heirs = heirs.flat_map(|&heir| simple_name(&program.types[heir].class.name).split('$'));
        let owners: Vec<String> = heirs.map(String::from).collect();
        let copied = |name: &&str| Copied {
            name: name.to_string(),
            owners: owners.clone(),
            path: source.path.into(),
            module: source.module,
            is_private: member.has_modifier("private"),
            origin: vec![
                at(source.path, Some((*member.lines().start()).into())),
                Step {
                    kind: StepKind::Field,
                    name: format!("{}.{name}", member.owner.replace('$', ".")).trim_start_matches('.').into(),
                },
            ],
        };
        let names = member.names.iter().filter(|name| is_inlined || is_constant(name));
        Some(Vec::from_iter(names.map(copied))).filter(|all| !all.is_empty())
    }

    pub(super) fn add_copies(&mut self, copied: Vec<Vec<Copied>>) {
        let (program, mut pending) = (self.graph.program, Vec::from_iter(copied.into_iter().flatten()));
        if pending.is_empty() {
            return;
        }
        let read = |(module, file): &(ModuleId, std::path::PathBuf)| {
            let path = Some(self.project.portable(file)).filter(|path| matches!(extension(path), "java" | "kt"))?;
            Some((*module, path, formats::text(&std::fs::read(file).ok()?)))
        };
        let is_built = |(module, _): &&(ModuleId, _)| !program.modules[*module].class_folders.is_empty();
        let files: Vec<(ModuleId, String, String)> =
            program.files.par_iter().filter(is_built).filter_map(read).collect();
        let mut seen = BTreeSet::new();
        while let Some(copied) = pending.pop() {
            if !seen.insert((copied.path.clone(), copied.owners.clone(), copied.name.clone())) {
                continue;
            }
            for (module, path, text) in files.iter().filter(|(module, path, text)| {
                let names_owner = copied.owners.is_empty() || copied.owners.iter().any(|owner| text.contains(owner));
                let can_see = !copied.is_private && program.modules[copied.module].service.contains(module);
                text.contains(&copied.name) && (*path == copied.path || (can_see && names_owner))
            }) {
                let outline = Outline::of(text, extension(path) == "kt");
                let classes = classes_of(program, *module, &outline.qualified(simple_name(path)));
                let source = Source { path, module: *module, outline: &outline, classes };
                if outline.is_garbled {
                    self.add(&copied.origin, false, source.classes.iter().copied().map(crate::graph::Node::Class));
                }
                // Kotlin can import it under another name.
                let aliases = outline.imports.iter().filter(|it| it.iter().rev().nth(1) == Some(&&*copied.name));
                let names: Vec<&str> = aliases.filter_map(|it| it.last().copied()).chain([&*copied.name]).collect();
                for member in &outline.members {
                    let lines = copied.uses(&names, member);
                    let is_itself = *path == copied.path && member.names.contains(&&*copied.name);
                    if !lines.is_empty() && !is_itself {
                        self.add_lines(&source, member, &lines, &copied.origin);
                        let derived = self.copied_name(&source, member).into_iter().flatten();
                        pending.extend(
                            derived.map(|it| Copied { origin: [&copied.origin[..], &it.origin[1..]].concat(), ..it }),
                        );
                    }
                }
            }
        }
    }
}

impl Copied {
    fn uses(&self, names: &[&str], member: &Member) -> BTreeSet<u32> {
        let tokens: Vec<&Token> = member.tokens().collect();
        let is_use = |&at: &usize| {
            let qualifier = (at >= 2 && tokens[at - 1].text == ".").then(|| tokens[at - 2].text);
            let is_foreign = |it: &str| {
                it.starts_with(char::is_uppercase)
                    && it.contains(char::is_lowercase)
                    && !self.owners.is_empty()
                    && !self.owners.iter().any(|own| own == it)
            };
            let text = tokens[at].text;
            // A Kotlin string can hold it as `$NAME`.
            let is_in_template =
                text.starts_with('"') && text.contains('$') && names.iter().any(|it| text.contains(it));
            (names.contains(&text) && !qualifier.is_some_and(is_foreign)) || is_in_template
        };
        (0..tokens.len()).filter(is_use).map(|at| tokens[at].line).collect()
    }
}
