//! Finds classes and resources as the JVM's class path would.

use crate::project::tidy;
use crate::world::{ABSENT, measure_file};
use crate::{Digest, FileView, Jar};
use br_classfile::Digester;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

pub struct ClassPath {
    entries: Vec<(PathBuf, Option<Jar>)>,
    release: u16,
}

impl ClassPath {
    /// Opens every entry, and those that manifests add. `release` is the Java version of the test JVM.
    pub fn open(paths: impl IntoIterator<Item = PathBuf>, release: u16) -> Self {
        let mut pending: Vec<PathBuf> = paths.into_iter().collect();
        pending.reverse();
        let (mut entries, mut seen) = (vec![], FxHashSet::default());
        while let Some(path) = pending.pop() {
            if !seen.insert(path.clone()) {
                continue;
            }
            let jar = Jar::open(&path);
            if let Some(more) = jar.as_ref().and_then(|jar| jar.manifest("Class-Path")) {
                let sibling = |url: &str| tidy(&path.with_file_name(url.trim_start_matches("file:")));
                pending.extend(more.split_whitespace().rev().map(sibling).filter(|path| path.exists()));
            }
            entries.push((path, jar));
        }
        Self { entries, release }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().map(|(path, _)| &**path)
    }

    /// The class file that the JVM would load.
    pub fn read_class(&self, name: &str) -> Option<Vec<u8>> {
        self.read(&format!("{name}.class"))
    }

    /// The first resource with this name.
    pub fn read(&self, file: &str) -> Option<Vec<u8>> {
        self.read_all(file, |_| true).next()
    }

    /// Each resource with this name in the entries that are `wanted`.
    pub fn read_all(&self, file: &str, wanted: impl Fn(&Path) -> bool) -> impl Iterator<Item = Vec<u8>> {
        self.entries.iter().filter(move |(path, _)| wanted(path)).filter_map(move |(path, jar)| match jar {
            Some(jar) => jar.read(file, self.release),
            None => std::fs::read(path.join(file)).ok(),
        })
    }

    /// The digests of the manifests of the jars that have a class in a package.
    pub fn manifests_of(&self, package: &str) -> impl Iterator<Item = Digest> {
        let jars = self.entries.iter().filter_map(|(_, jar)| jar.as_ref());
        let has_package =
            move |jar: &&Jar| jar.names().any(|name| name.rsplit_once('/').is_some_and(|(above, _)| above == package));
        jars.filter(has_package).filter_map(|jar| jar.digest("META-INF/MANIFEST.MF"))
    }

    /// Each entry that has the resource, with the resource's digest.
    pub fn find<'s>(&'s self, name: &'s str) -> impl Iterator<Item = (&'s Path, Digest)> {
        let name = name.trim_matches('/');
        self.entries.iter().filter_map(move |(path, jar)| {
            let digest = match jar {
                Some(jar) => jar.digest(name).map(|digest| with_contents(jar, name, digest)),
                None => Some(measure_file(&path.join(name), FileView::Content)).filter(|&digest| digest != ABSENT),
            };
            Some((&**path, digest?))
        })
    }
}

/// A scanner that finds a folder in a jar goes on to list it, which touches no file.
fn with_contents(jar: &Jar, name: &str, digest: Digest) -> Digest {
    const EMPTY: Digest = 1 << 32;
    if digest != EMPTY {
        return digest;
    }
    let below = |entry: &&str| entry.strip_prefix(name).is_some_and(|rest| rest.starts_with('/'));
    jar.names().filter(below).fold(digest, |all, entry| all.wrapping_add(Digester::default().bytes(entry).finish()))
}
