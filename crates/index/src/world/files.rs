//! Measures files and folders.

use super::{ABSENT, PRESENT};
use crate::outline::{self, combine};
use crate::{Digest, FileView, Jar};
use br_classfile::Class;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const FOLDER: Digest = 1;

pub(crate) fn measure_file(path: &Path, view: FileView) -> Digest {
    let Ok(metadata) = path.metadata() else { return ABSENT };
    match view {
        FileView::Listing if metadata.is_dir() => listing(path).unwrap_or(PRESENT),
        _ if metadata.is_dir() => FOLDER,
        // Reading a pipe or a device would take data from the test, or block.
        _ if !metadata.is_file() => PRESENT,
        FileView::Kind | FileView::Listing => PRESENT,
        FileView::Size => PRESENT + 1 + metadata.len(),
        FileView::Content => measure_content(path),
        FileView::ClassOutline => std::fs::read(path).map_or(PRESENT, |bytes| outline_of(&bytes)),
    }
}

/// `path` must be a regular file.
pub(crate) fn measure_content(path: &Path) -> Digest {
    // A jar that is built again has new time stamps and the same entries.
    let jar = path.extension().filter(|extension| *extension == "jar").and_then(|_| Jar::open(path));
    jar.map_or_else(|| content(path).unwrap_or(PRESENT), |jar| jar.digest_of_all())
}

pub(super) fn outline_of(bytes: &[u8]) -> Digest {
    Class::parse_outline(bytes).map_or_else(|_| br_classfile::digest(bytes), |class| outline::whole(&class))
}

fn listing(folder: &Path) -> io::Result<Digest> {
    let mut names = folder.read_dir()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| name != crate::store::FOLDER);
    names.sort();
    Ok(combine(names.iter().map(|name| br_classfile::digest(name.as_encoded_bytes()))))
}

fn content(path: &Path) -> io::Result<Digest> {
    const PIECE: usize = 64 << 10;
    // On the heap: this can run on a test's own thread, whose stack may be small.
    let (file, mut piece, mut hasher) =
        (File::open(path)?, Vec::with_capacity(PIECE + 1), Box::new(xxhash_rust::xxh3::Xxh3Default::new()));
    loop {
        let length = (&file).take(PIECE as u64).read_to_end(&mut piece)?;
        hasher.update(&piece);
        if length < PIECE {
            return Ok(hasher.digest());
        }
        piece.clear();
    }
}
