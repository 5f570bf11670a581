//! What git says has changed.

use super::Edit;
use anyhow::{Context, Result};
use br_index::Project;
use gix::bstr::{BString, ByteSlice};
use std::collections::BTreeSet;
use std::path::Path;

pub struct Changed {
    /// Portable.
    pub path: String,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    pub is_folder: bool,
}

fn blob(tree: &gix::Tree, path: &Path) -> Option<Vec<u8>> {
    Some(tree.lookup_entry_by_path(path).ok()??.object().ok()?.detach().data)
}

/// Every file that differs between the working tree and the merge base with `revision`: committed, staged, modified,
/// untracked or deleted.
pub fn changed_files(project: &Project, revision: &str) -> Result<Vec<Changed>> {
    let repository =
        gix::discover(&project.root).with_context(|| format!("{} is not in a git checkout", project.root.display()))?;
    let checkout = repository.workdir().context("the git repository has no working tree")?.canonicalize()?;
    let named =
        repository.rev_parse_single(revision).ok().with_context(|| format!("git knows no revision `{revision}`"))?;
    let named = named.object()?.peel_to_commit().with_context(|| format!("`{revision}` is not a commit"))?.id;
    let hint = if repository.is_shallow()? { "; the clone is shallow, so fetch more history" } else { "" };
    let base = repository.merge_base(repository.head_id()?, named).ok().flatten();
    let base = base.with_context(|| format!("HEAD and `{revision}` have no merge base{hint}"))?;
    let tree = repository.find_commit(base)?.tree()?;

    let status = repository.status(gix::progress::Discard)?.head_tree(tree.id);
    let status = status.untracked_files(gix::status::UntrackedFiles::Files).index_worktree_rewrites(None);
    let changes =
        status.tree_index_track_renames(gix::status::tree_index::TrackRenames::Disabled).into_iter(None::<BString>)?;
    let paths = changes.map(|change| Ok(change?.location().to_owned())).collect::<Result<BTreeSet<BString>>>()?;

    let changed = |path: &BString| {
        let path = path.to_path_lossy();
        let file = checkout.join(&path);
        let (before, after) = (blob(&tree, &path), std::fs::read(&file).ok());
        // A submodule, whose own files git does not list.
        let is_folder = file.is_dir();
        (is_folder || before != after).then(|| Changed { path: project.portable(&file), before, after, is_folder })
    };
    Ok(paths.iter().filter_map(changed).collect())
}

/// The [`changed_files`] as edits.
pub fn since_merge_base(project: &Project, revision: &str) -> Result<Vec<Edit>> {
    let edit = |Changed { path, before, after, is_folder }| Edit {
        is_folder,
        ..Edit::new(path, format!("since {revision}"), before.as_deref().map(Some), after.as_deref())
    };
    Ok(changed_files(project, revision)?.into_iter().map(edit).collect())
}

/// A file as it is in `HEAD`.
pub(super) fn committed(project: &Project, file: &Path) -> Option<Vec<u8>> {
    let repository = gix::discover(&project.root).ok()?;
    let inside = file.strip_prefix(repository.workdir()?.canonicalize().ok()?).ok()?;
    blob(&repository.head_commit().ok()?.tree().ok()?, inside)
}
