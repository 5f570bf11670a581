//! Walks and copies folders.

use std::fs;
use std::path::{Path, PathBuf};

/// Every file below a folder, sorted. Links to folders are not followed.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = vec![];
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => files.extend(files_under(&entry.path())),
            _ => files.push(entry.path()),
        }
    }
    files.sort();
    files
}

pub fn copy_folder(from: &Path, to: &Path) {
    for file in files_under(from) {
        let below = file.strip_prefix(from).expect("it was found there");
        write(&to.join(below), &fs::read(&file).expect("the original is readable"));
    }
}

/// Leaves a file alone if it has this content already.
pub(crate) fn write(path: &Path, content: &[u8]) {
    if !fs::read(path).is_ok_and(|present| present == content) {
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, content));
        written.unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
    }
}
