//! Tells which source files the compiled classes do not show yet.

use super::{Edit, Extent, git};
use br_index::files::changed_at;
use br_index::sources::{self, SourceKind};
use br_index::{Digest, Memo, Millis, World};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

type Snapshot = BTreeMap<String, Digest>;

/// Stands for a text that was compiled and is gone.
const UNKNOWN: Digest = 0;

/// The files that have changed since the snapshot of the last run, and have not been compiled since.
pub fn uncompiled(before: &Snapshot, world: &World) -> Vec<Edit> {
    let now = &world.context.sources;
    if before == now {
        return vec![];
    }
    let paths: BTreeSet<&String> =
        before.keys().chain(now.keys()).filter(|path| before.get(*path) != now.get(*path)).collect();
    let edit = |path: &String| {
        let file = world.project.resolve(path);
        let old = before.get(path).map(|&digest| committed_text(world, &file, digest));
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

/// Every task that has the file on its class path asks.
fn committed_text(world: &World, file: &Path, digest: Digest) -> Option<Arc<[u8]>> {
    type Texts = Memo<(PathBuf, Digest), Option<Arc<[u8]>>>;
    static TEXTS: LazyLock<Texts> = LazyLock::new(Memo::default);
    let read = || git::committed(&world.project, file).filter(|text| br_classfile::digest(text) == digest);
    TEXTS.get(&(file.into(), digest), || read().map(Arc::from))
}

fn is_compiled(edit: &Edit, world: &World) -> bool {
    // A constant's users are compiled in their own modules, which may not have been built yet.
    let stays_in_module =
        edit.extent != Extent::Everything || sources::modules(&world.project, &world.context).len() == 1;
    let edited = changed_at(&world.project.resolve(&edit.path));
    let built = class_file(&edit.main_class(), world).and_then(|file| modified_at(&file));
    built.zip(edited).is_some_and(|(built, edited)| built > edited) && stays_in_module
}

/// The file of the class that is named after a source file, or its jar.
fn class_file(class: &str, world: &World) -> Option<PathBuf> {
    [".class", "Kt.class"].iter().find_map(|end| world.class_path().locate(&[class, end].concat()))
}

fn modified_at(file: &Path) -> Option<Millis> {
    file.metadata().ok()?.modified().ok().map(br_index::millis)
}

/// A run's snapshot, less the edits that its tests do not see: those that the build did not compile, and those made
/// `during` the time from its start to the snapshot. They stay edits for [`uncompiled`]. `before` is the run before's.
pub fn as_compiled(before: &Snapshot, world: &World, during: RangeInclusive<Millis>) -> Snapshot {
    let is_unseen = |path: &String| {
        let file = world.project.resolve(path);
        // A later edit shows as a difference from the snapshot.
        let Some(changed) = changed_at(&file).filter(|changed| changed <= during.end()) else { return false };
        // With no earlier snapshot, a copy of the checkout must not look like an edit of every file.
        let edited = if before.is_empty() { modified_at(&file) } else { Some(changed) };
        changed > *during.start() || compiled_at(path, world).is_some_and(|built| Some(built) < edited)
    };
    let digests = world.context.sources.iter().map(|(path, &digest)| match before.get(path) {
        old if old != Some(&digest) && is_unseen(path) => (path.clone(), old.copied().unwrap_or(UNKNOWN)),
        _ => (path.clone(), digest),
    });
    let is_left_over = |path: &String| !world.context.sources.contains_key(path) && compiled_at(path, world).is_some();
    let deleted = before.iter().filter(|(path, _)| is_left_over(path)).map(|(path, digest)| (path.clone(), *digest));
    digests.chain(deleted).collect()
}

/// When the build last compiled a source file, going by its path. `None` if its module has no such class.
fn compiled_at(path: &str, world: &World) -> Option<Millis> {
    let module = path.match_indices("src/").find(|&(at, _)| at == 0 || path[..at].ends_with('/'))?.0;
    // Below `src` come the source set and the language.
    let name = path[module..].splitn(4, '/').nth(3).filter(|_| sources::kind(path) == Some(SourceKind::Code))?;
    let class = class_file(name.rsplit_once('.')?.0, world)?;
    modified_at(&class).filter(|_| class.starts_with(world.project.resolve(&path[..module])))
}
