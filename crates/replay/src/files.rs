//! Small pieces of file handling.

use anyhow::{Context, Result};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// Version control's and Gradle's own state, which no test sees and no clean needs to remove.
const TOOL_FOLDERS: [&str; 2] = [".git", ".gradle"];

/// The files, folders and links below `root`, sorted, each folder before its contents. Links are not followed.
pub fn below(root: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.standard_filters(false).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| TOOL_FOLDERS.iter().all(|name| entry.file_name() != *name));
    walk.build().skip(1).flatten().map(ignore::DirEntry::into_path).collect()
}

/// Removes a file, a link or a whole folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let is_folder = path.is_dir() && !path.is_symlink();
    match if is_folder { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) } {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// Writes a file all at once, or not at all.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    br_index::files::replace(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

/// Copies what is below `from` into `to`.
pub fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    for path in below(from).into_iter().filter(|path| path.is_file()) {
        replace(&to.join(path.strip_prefix(from)?), &std::fs::read(&path)?)?;
    }
    Ok(())
}
