//! The tests that a changed file can reach, judged without compiling it.

use super::{Edit, Extent};
use crate::catalog::{Catalog, Recorded};
use crate::decide::Changes;
use crate::reason::{Cause, Reason};
use crate::rules::Trigger;
use br_classfile::{Class, Member, Method, Name, access};
use br_index::sources::{self, SourceKind};
use br_index::{Fact, FileView, Input, World, outline};
use roaring::RoaringBitmap;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// How many levels of static callers an edit that is not compiled yet selects.
const HOPS: usize = 2;

pub struct Reach<'r, 'c> {
    pub catalog: &'r Catalog<'c>,
    pub world: &'r World,
    pub changes: &'r mut Changes,
    pub open: &'r mut BTreeMap<Name, Reason>,
}

impl<'r> Reach<'r, '_> {
    pub fn add(&mut self, edit: &Edit) {
        let reason = |how: &str| Cause::Source.because(format!("{} changed {}, {how}", edit.path, edit.when));
        let kind = sources::kind(&edit.path).filter(|_| self.is_within_reach(edit));
        let is_opaque = match kind {
            Some(SourceKind::Code) => {
                edit.extent == Extent::Everything
                    || self.may_change_constants(edit)
                    || edit.file_name() == "module-info.java"
            }
            Some(SourceKind::Build | SourceKind::Other) => true,
            _ => edit.is_folder,
        };
        if is_opaque {
            self.changes.everything.get_or_insert(reason("which can reach any test"));
        }
        if kind == Some(SourceKind::Code) && edit.extent != Extent::Nothing {
            self.code(edit, &reason);
        }
        for (position, fact) in (0..).zip(&self.catalog.index.facts) {
            if matches!(fact, Fact::Input(input, _) if is_input(edit, kind, input)) {
                self.changes.facts.entry(position).or_insert_with(|| reason("and this test read or looked for it"));
            }
        }
    }

    /// Whether the file belongs to a module on the class path, or to the build around them.
    fn is_within_reach(&self, edit: &Edit) -> bool {
        let file = self.world.project.resolve(&edit.path);
        let owner = file.ancestors().skip(1).find(|folder| br_index::is_module(folder));
        let modules = sources::modules(&self.world.project, &self.world.context);
        !edit.is_compiled
            || sources::is_build_logic(&edit.path)
            || owner.is_some_and(|owner| modules.iter().any(|module| module.starts_with(owner)))
    }

    fn may_change_constants(&self, edit: &Edit) -> bool {
        let has_constant = |class: &Class| {
            class.access & access::ANNOTATION != 0
                || class.fields.iter().any(|f| f.constant.is_some() && f.access & access::PRIVATE == 0)
        };
        // A class that holds only constants is never loaded, so the index may not know it.
        let mut pending = vec![Name::from(edit.main_class())];
        while let Some(class) = pending.pop().filter(|_| edit.is_unknown).and_then(|name| self.catalog.current(&name)) {
            if has_constant(&class) {
                return true;
            }
            pending.extend(class.member_classes.iter().cloned());
        }
        edit.is_unknown && self.classes_of(edit).iter().any(|recorded| has_constant(recorded.class))
    }

    fn classes_of(&self, edit: &Edit) -> Vec<Recorded<'r>> {
        let main = edit.main_class();
        let source = format!("{}{}", &main[..main.rfind('/').map_or(0, |slash| slash + 1)], edit.file_name());
        let stem = crate::reason::simple(&main);
        let mut classes = self.catalog.mentioning(stem);
        // A deleted file's package is not always known.
        classes.retain(|recorded| {
            recorded.class.source_path() == source || edit.path.ends_with(&format!("/{}", recorded.class.source_path()))
        });
        classes
    }

    fn code(&mut self, edit: &Edit, reason: &dyn Fn(&str) -> Reason) {
        let classes = self.classes_of(edit);
        let users = |classes: &[Recorded]| classes.iter().map(|recorded| recorded.version.id).collect::<Vec<_>>();
        if let Extent::Bodies(lines) = &edit.extent {
            let ids = classes.iter().flat_map(|&recorded| self.on_lines(recorded, lines));
            return self
                .changes
                .triggers
                .push(Trigger::new(ids.collect::<Vec<_>>(), reason("in a method that this test ran")));
        }
        self.changes.triggers.push(Trigger::new(users(&classes), reason("and this test used its classes")));
        if edit.is_added_or_deleted {
            // A new class wins over one of the same name that its package imports on demand.
            let main = edit.main_class();
            let (package, stem) = main.rsplit_once('/').unwrap_or(("", &main));
            let mut shadowed = self.catalog.mentioning(&format!("/{stem}"));
            shadowed.retain(|other| other.class.name.rsplit_once('/').map_or("", |(package, _)| package) == package);
            shadowed.retain(|other| {
                other.instructions().any(|(.., op)| op.class().is_some_and(|name| crate::reason::simple(name) == stem))
            });
            self.changes.triggers.push(Trigger::new(
                users(&shadowed),
                reason("and can change what a name means in a class that this test used"),
            ));
        }
        if !edit.is_compiled {
            self.changes
                .triggers
                .push(Trigger::new(self.callers(&classes), reason("and this test ran code that can call it")));
            self.open_classes(edit, &classes, reason("and may hold new tests"));
        }
    }

    /// The blocks of the methods on some lines of the current source, or the class itself if it was declared there.
    fn on_lines(&self, recorded: Recorded, lines: &[RangeInclusive<u32>]) -> RoaringBitmap {
        let is_on = |method: &Method| {
            method
                .body
                .instructions
                .iter()
                .any(|each| each.line == 0 || lines.iter().any(|range| range.contains(&each.line.into())))
        };
        let Some(current) = self.catalog.current(&recorded.class.name) else { return RoaringBitmap::new() };
        let edited: Vec<&Method> = current.methods.iter().filter(|method| is_on(method)).collect();
        if !edited.is_empty() && current.outer.is_none() && outline::top_level(&current.name) != &*current.name {
            return RoaringBitmap::from([recorded.version.id]);
        }
        let is_edited = |method: &&Method| {
            edited.iter().any(|other| match self.catalog.is_changed(recorded.version) && method.is_lambda() {
                true => other.is_lambda(),
                false => other.name == method.name && other.descriptor == method.descriptor,
            })
        };
        recorded.class.methods.iter().filter(is_edited).flat_map(|method| recorded.blocks(method)).collect()
    }

    /// The blocks of the methods that call into the classes, directly or through one more method.
    fn callers(&self, classes: &[Recorded]) -> RoaringBitmap {
        let names: FxHashSet<&str> = classes.iter().map(|recorded| &*recorded.class.name).collect();
        let candidates = names.iter().flat_map(|name| self.catalog.mentioning(name));
        let calling = candidates.flat_map(|caller| caller.instructions().map(move |(block, _, op)| (block, op)));
        let mut blocks: RoaringBitmap = calling
            .filter(|(_, op)| op.class().is_some_and(|name| names.contains(name)))
            .map(|(block, _)| block)
            .collect();
        let (mut ids, mut seen) = (RoaringBitmap::new(), FxHashSet::default());
        for hop in 1..=HOPS {
            for block in std::mem::take(&mut blocks) {
                let Some((recorded, method)) = self.catalog.method_of(block) else { continue };
                ids |= recorded.blocks(method);
                let member = Member {
                    owner: recorded.class.name.clone(),
                    name: method.name.clone(),
                    descriptor: method.descriptor.clone(),
                };
                if hop < HOPS && seen.insert(member.clone()) {
                    blocks |= self.catalog.references(&member, |_| true);
                }
            }
        }
        ids
    }

    /// The test classes that are declared in the file or inherit from it.
    fn open_classes(&mut self, edit: &Edit, classes: &[Recorded], reason: Reason) {
        let (main, context) = (Name::from(edit.main_class()), &self.world.context);
        let is_edited = |name: &Name| *name == main || classes.iter().any(|recorded| recorded.class.name == *name);
        let with_tests = self
            .catalog
            .index
            .inventory
            .iter()
            .filter(|(_, unit)| unit.tests.as_ref().is_some_and(|tests| !tests.is_empty()));
        let heirs = with_tests.map(|(unit, _)| unit).filter(|unit| self.catalog.hierarchy(unit).iter().any(is_edited));
        let mut open: Vec<Name> = heirs.cloned().collect();

        let file = self.world.project.resolve(&edit.path);
        // A Gradle project need not have a build file of its own.
        let module = self.world.project.resolve(&context.module);
        let is_own = file.ancestors().find(|folder| *folder == module || br_index::is_module(folder)) == Some(&module);
        let text = std::fs::read(&file).ok().filter(|_| is_own && !edit.path.contains("src/main/"));
        let is_passed_over = self.catalog.index.inventory.get(&main).is_some_and(|unit| unit.tests.is_none());
        if let Some(text) = text.filter(|_| !is_passed_over) {
            let has_tests = || memchr::memmem::find(&text, b"Test").is_some();
            open.extend(
                crate::execution::is_picked_up(context, crate::reason::simple(&main), has_tests).then_some(main),
            );
        }
        for unit in open {
            self.open.entry(unit).or_insert_with(|| reason.clone());
        }
    }
}

/// Whether an input is the file, or what the build makes of it.
pub(super) fn is_input(edit: &Edit, kind: Option<SourceKind>, input: &Input) -> bool {
    let built = match kind {
        Some(SourceKind::Resource) => edit
            .path
            .split_once("/resources")
            .and_then(|(_, rest)| rest.split_once('/'))
            .map(|(_, name)| name.to_string()),
        Some(SourceKind::Code) if edit.extent != Extent::Nothing => Some(format!("{}.class", edit.main_class())),
        _ => None,
    };
    let holds =
        |folder: &str, path: &str| folder == "." || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
    let is_built = |name: &str| {
        let outer = name.strip_suffix(".class").map(|class| format!("{}.class", outline::top_level(class)));
        built.as_ref().is_some_and(|built| {
            let name = outer.as_deref().unwrap_or(name);
            name == built || name.strip_suffix(&**built).is_some_and(|above| above.ends_with('/'))
        })
    };
    let lists_built = |folder: &str| {
        let folders = built.iter().flat_map(|built| std::path::Path::new(built).ancestors().skip(1));
        folders.into_iter().any(|inside| {
            if inside.as_os_str().is_empty() {
                folder.ends_with("classes")
                    || folder.rsplit('/').take(3).any(|name| name == "classes" || name == "resources")
            } else {
                std::path::Path::new(folder).ends_with(inside)
            }
        })
    };
    let is_outline_changed = !matches!(edit.extent, Extent::Bodies(_));
    match input {
        Input::File(path, FileView::Listing) => {
            // Changed declarations can add a class to the file's package.
            let adds_class = kind == Some(SourceKind::Code) && is_outline_changed;
            (edit.is_added_or_deleted && holds(path, &edit.path))
                || ((edit.is_added_or_deleted || adds_class) && lists_built(path))
        }
        Input::File(path, FileView::Kind) => edit.is_added_or_deleted && (*path == edit.path || is_built(path)),
        Input::File(path, FileView::ClassOutline) => is_outline_changed && is_built(path),
        Input::File(path, _) => *path == edit.path || is_built(path),
        Input::Resource(name) | Input::Resources(name) | Input::Entry(name, _) => {
            is_built(name)
                || (edit.is_added_or_deleted
                    && built.as_ref().is_some_and(|built| holds(name.trim_end_matches('/'), built)))
        }
        Input::ClassLookup(class) => edit.is_added_or_deleted && is_built(&format!("{class}.class")),
        Input::Class(class) | Input::ClassOutline(class) => is_built(&format!("{class}.class")),
        Input::Declared(pattern) => {
            crate::config::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(&edit.path))
        }
        _ => false,
    }
}
