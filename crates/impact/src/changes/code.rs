//! Changed source files: which classes they became, and whether those are up to date.

use super::members::Source;
use super::{Changes, File, Place, at};
use crate::ChangedSource;
use crate::graph::Node;
use crate::program::{ModuleId, Program, TypeId, extension, simple_name};
use crate::source::{Outline, diff};
use anyhow::{Result, bail};
use std::collections::BTreeSet;

/// The classes that were compiled from a source file. A Kotlin file's folders need not follow its package.
pub(super) fn classes_of(program: &Program, module: ModuleId, source_path: &str) -> Vec<TypeId> {
    let is_own = |&id: &TypeId| {
        let class = &program.types[id];
        class.module == module
            && class.class.source_file.as_deref().is_none_or(|file| source_path.ends_with(file))
            && class.class.source_path() == source_path
    };
    (0..program.types.len()).filter(is_own).collect()
}

/// Whether a line differs on which the scanner may take part of a Kotlin string for a comment.
fn hides_edit(file: &File) -> bool {
    let is_doubtful = |line: &&str| line.contains("${") && (line.contains("//") || line.contains("/*"));
    !file.old.lines().filter(is_doubtful).eq(file.new.lines().filter(is_doubtful))
}

impl Changes<'_> {
    pub(super) fn add_code(&mut self, files: &[&File]) -> Result<()> {
        let (mut copied, mut spans, mut problems) = (vec![], vec![], vec![]);
        for file in files {
            let (first, copied_before, is_java) = (self.seeds.len(), copied.len(), extension(file.path) == "java");
            let [old, new] = [&file.old, &file.new].map(|text| Outline::of(text, !is_java));
            let (module, is_deleted) = (file.module.unwrap_or_default(), file.changed.after.is_none());
            let source_path = if is_deleted { &old } else { &new }.qualified(simple_name(file.path));
            let classes = classes_of(self.graph.program, module, &source_path);
            let changes = diff::members(&old, &new);
            let (reordered, reimported) = (diff::reordered(&old, &new), diff::reimported(&old, &new));
            let is_opaque = old.is_garbled
                || new.is_garbled
                || (old.package != new.package && !is_deleted && file.changed.before.is_some())
                || reimported.contains("*")
                || (!is_java && (extension(file.path) != "kt" || hides_edit(file)));
            if changes.is_empty() && reordered.is_empty() && reimported.is_empty() && !is_opaque {
                continue;
            }
            if matches!(simple_name(file.path), "package-info.java" | "module-info.java") {
                self.add_all_below(file, "what a package or a module declares is not read");
                continue;
            }
            if file.place != Place::Main && classes.is_empty() && !is_deleted {
                self.give_up(file, "it is outside src/main, and no main class comes from it");
                continue;
            }
            let has_code = new.is_garbled || !new.members.is_empty();
            let is_moved = is_deleted && self.has_source(module, &source_path);
            problems.extend(self.problem(file, &classes, has_code).filter(|_| !is_moved));
            let source = Source { path: file.path, module, outline: &new, classes };
            let mut lines: BTreeSet<u32> = changes.iter().flat_map(|change| change.lines.clone()).collect();
            for change in &changes {
                self.add_change(&source, &old, change);
                copied.extend(change.old.and(change.new).and_then(|member| self.copied_name(&source, member)));
            }
            for owner in reordered {
                self.add(&[at(file.path, None)], false, self.owners(&source, owner).into_iter().map(Node::Class));
            }
            // A member that is new has no old meaning to lose.
            let is_old = |member: &&_| {
                !changes.iter().any(|it| it.old.is_none() && it.new.is_some_and(|it| std::ptr::eq(it, *member)))
            };
            let was_used = |name: &&str| old.members.iter().any(|member| member.tokens().any(|it| it.text == *name));
            for name in reimported.into_iter().filter(was_used) {
                for member in new.members.iter().filter(is_old) {
                    let uses: BTreeSet<u32> = member.tokens().filter(|it| it.text == name).map(|it| it.line).collect();
                    if !uses.is_empty() {
                        self.add_lines(&source, member, &uses, &[at(file.path, uses.first().map(|&it| it.into()))]);
                        copied.extend(self.copied_name(&source, member));
                        lines.extend(uses);
                    }
                }
            }
            if is_opaque {
                self.add(&[at(file.path, None)], false, source.classes.iter().copied().map(Node::Class));
                copied.extend(new.members.iter().filter_map(|member| self.copied_name(&source, member)));
                lines.extend(1..=file.new.lines().count() as u32);
            }
            if copied.len() == copied_before {
                spans.push((file, first..self.seeds.len()));
            }
            let lines = lines.into_iter().collect();
            self.sources.push(ChangedSource { path: file.path.into(), source_path, lines, is_deleted });
        }
        if let Some(first) = problems.first() {
            let more = if problems.len() > 1 { format!(" (and {} more files)", problems.len() - 1) } else { "".into() };
            bail!("{first}{more}; compile the project first, after a clean if the build finds nothing to do");
        }
        self.add_copies(copied);
        let leading = self.graph.leading_to_endpoints();
        for (file, span) in spans {
            if !span.is_empty() && !self.seeds[span].iter().any(|seed| leading.contains(&seed.node)) {
                self.give_up(
                    file,
                    "no endpoint is known to reach the changed code; it may be unused, or be called by reflection",
                );
            }
        }
        Ok(())
    }

    fn has_source(&self, module: ModuleId, source_path: &str) -> bool {
        let files = self.graph.program.files.iter();
        files.filter(|(owner, _)| *owner == module).any(|(_, file)| {
            file.ends_with(simple_name(source_path)) && (file.ends_with(source_path) || extension(source_path) == "kt")
        })
    }

    fn problem(&self, file: &File, classes: &[TypeId], has_code: bool) -> Option<String> {
        let types = classes.iter().map(|&id| &self.graph.program.types[id]);
        // An incremental build may leave a local class behind that nothing uses any more.
        let built = types.filter(|class| !class.is_local()).map(|class| class.built).max();
        let edited = self.project.resolve(file.path).metadata().and_then(|metadata| metadata.modified()).ok();
        let problem = match (built, edited) {
            (None, _) if has_code => "is not compiled",
            (Some(_), None) => "is deleted, but its classes are still there",
            (Some(built), Some(edited)) if edited > built => "has changed since it was compiled",
            _ => return None,
        };
        Some(format!("{} {problem}", file.path))
    }
}
