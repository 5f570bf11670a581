//! Finds the source files that have changed since the last recorded run and have not been compiled since.

use super::{Edit, Extent, changed_at, git};
use br_index::sources::{self, SourceKind};
use br_index::{Context, World};
use std::collections::BTreeSet;

/// `recorded` is the context of the last run, and `world` has today's snapshot.
pub fn uncompiled(recorded: &Context, world: &World) -> Vec<Edit> {
    let (before, now) = (&recorded.sources, &world.context.sources);
    let paths: BTreeSet<&String> =
        before.keys().chain(now.keys()).filter(|path| before.get(*path) != now.get(*path)).collect();
    let committed = std::cell::LazyCell::new(|| git::committed(&world.project));
    let edit = |path: &String| {
        let file = world.project.resolve(path);
        let old = before.get(path).map(|&digest| committed(&file).filter(|text| br_classfile::digest(text) == digest));
        let new = std::fs::read(&file).ok();
        let when = match sources::kind(path) {
            Some(SourceKind::Code) => "and is not compiled yet",
            _ => "since the last run",
        };
        let mut edit = Edit::new(path.clone(), when.into(), old.as_ref().map(Option::as_deref), new.as_deref());
        edit.is_compiled = false;
        // The lines are the new text's, and the classes are the old text's.
        if matches!(edit.extent, Extent::Bodies(_)) {
            edit.extent = Extent::Classes;
        }
        (sources::kind(path) != Some(SourceKind::Code) || !is_compiled(&edit, world)).then_some(edit)
    };
    paths.into_iter().filter_map(edit).collect()
}

fn is_compiled(edit: &Edit, world: &World) -> bool {
    let class_files = [edit.main_class(), format!("{}Kt", edit.main_class())].map(|class| format!("{class}.class"));
    let found = class_files.iter().find_map(|name| {
        let (entry, _) = world.class_path().find(name).next()?;
        Some(if entry.is_dir() { entry.join(name) } else { entry.into() })
    });
    let built = found.and_then(|file| file.metadata().ok()?.modified().ok()).map(br_index::millis);
    // A constant's users are compiled in their own modules, which may not have been built yet.
    let stays_in_module =
        edit.extent != Extent::Everything || sources::modules(&world.project, &world.context).len() == 1;
    built.zip(changed_at(&world.project.resolve(&edit.path))).is_some_and(|(built, edited)| built > edited)
        && stays_in_module
}
