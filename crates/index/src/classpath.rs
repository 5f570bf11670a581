//! Finds classes and resources as the JVM's class path would.

use crate::memo::Memo;
use crate::project::tidy;
use crate::world::{ABSENT, measure_file};
use crate::{Digest, FileView, Jar, Millis, files};
use br_classfile::Digester;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct ClassPath {
    entries: Arc<[Arc<Entry>]>,
    /// For each package, the entries that have it or one below it.
    holders: Memo<String, Arc<[Arc<Entry>]>>,
    release: u16,
}

/// A jar or a folder.
pub(crate) struct Entry {
    path: PathBuf,
    jar: Option<Jar>,
    /// What its manifest adds to the class path.
    additions: Vec<PathBuf>,
    subfolders: Memo<String, bool>,
    /// The digests of class files, by name and by the release that picks among a jar's versions.
    classes: Memo<(String, u16), Option<Digest>>,
}

impl Entry {
    pub fn open(path: &Path) -> Arc<Self> {
        let jar = Jar::open(path);
        let listed = jar.as_ref().and_then(|jar| jar.manifest("Class-Path")).unwrap_or_default();
        let sibling = |url: &str| tidy(&path.with_file_name(url.trim_start_matches("file:")));
        let additions = listed.split_whitespace().map(sibling).filter(|path| path.exists()).collect();
        Arc::new(Self { path: path.into(), jar, additions, subfolders: Memo::default(), classes: Memo::default() })
    }

    fn read(&self, file: &str, release: u16) -> Option<Vec<u8>> {
        match &self.jar {
            Some(jar) => jar.read(file, release),
            None => std::fs::read(self.path.join(file)).ok(),
        }
    }

    fn has_package(&self, package: &str) -> bool {
        match &self.jar {
            Some(jar) => jar.has_package(package),
            None => self.subfolders.get(package, || self.path.join(package).is_dir()),
        }
    }
}

impl ClassPath {
    /// Opens every entry, and those that manifests add. `release` is the Java version of the test JVM.
    pub fn open(paths: impl IntoIterator<Item = PathBuf>, release: u16) -> Self {
        Self::open_with(paths, release, Entry::open)
    }

    pub(crate) fn open_with(
        paths: impl IntoIterator<Item = PathBuf>,
        release: u16,
        open: impl Fn(&Path) -> Arc<Entry>,
    ) -> Self {
        let mut pending: Vec<PathBuf> = paths.into_iter().collect();
        pending.reverse();
        let (mut entries, mut seen) = (vec![], FxHashSet::default());
        while let Some(path) = pending.pop() {
            if seen.insert(path.clone().into_os_string()) {
                let entry = open(&path);
                pending.extend(entry.additions.iter().rev().cloned());
                entries.push(entry);
            }
        }
        Self { entries: entries.into(), holders: Memo::default(), release }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().map(|entry| &*entry.path)
    }

    fn holders(&self, package: &str) -> Arc<[Arc<Entry>]> {
        self.holders.get(package, || {
            let above = package.rsplit_once('/').map_or_else(|| self.entries.clone(), |(above, _)| self.holders(above));
            above.iter().filter(|entry| entry.has_package(package)).cloned().collect()
        })
    }

    /// The entries that may have a file. Tests add resources to folders, so only classes are ruled out by package.
    fn candidates(&self, file: &str) -> impl Iterator<Item = Arc<Entry>> + use<> {
        let is_plain = |package: &&str| package.len() <= 1024 && !package.starts_with('/') && !package.contains('.');
        let package = file.strip_suffix(".class").and_then(|class| Some(class.rsplit_once('/')?.0)).filter(is_plain);
        let entries = package.map_or_else(|| self.entries.clone(), |package| self.holders(package));
        (0..entries.len()).map(move |at| entries[at].clone())
    }

    /// The class file that the JVM would load.
    pub fn read_class(&self, name: &str) -> Option<Vec<u8>> {
        self.read(&[name, ".class"].concat())
    }

    /// The digest of that file's bytes. Class paths that share the entry read it once.
    pub fn class_digest(&self, name: &str) -> Option<Digest> {
        let key = ([name, ".class"].concat(), self.release);
        let measure = |entry: &Entry| Some(br_classfile::digest(&entry.read(&key.0, self.release)?));
        self.candidates(&key.0).find_map(|entry| entry.classes.get(&key, || measure(&entry)))
    }

    /// The first resource with this name.
    pub fn read(&self, file: &str) -> Option<Vec<u8>> {
        self.read_all(file, |_| true).next()
    }

    /// Each resource with this name in the entries that are `wanted`.
    pub fn read_all(&self, file: &str, wanted: impl Fn(&Path) -> bool) -> impl Iterator<Item = Vec<u8>> {
        // Asking a jar's table of contents is cheaper than `wanted`, and that is cheaper than reading.
        let may_have = move |entry: &Arc<Entry>| entry.jar.as_ref().is_none_or(|jar| jar.digest(file).is_some());
        let entries = self.candidates(file).filter(may_have).filter(move |entry| wanted(&entry.path));
        entries.filter_map(move |entry| entry.read(file, self.release))
    }

    /// The digests of the manifests of the jars that have a class in a package.
    pub fn manifests_of(&self, package: &str) -> Vec<Digest> {
        let holders = self.holders(package);
        let has_class =
            |jar: &&Jar| jar.names().any(|name| name.rsplit_once('/').is_some_and(|(above, _)| above == package));
        let jars = holders.iter().filter_map(|entry| entry.jar.as_ref()).filter(has_class);
        jars.filter_map(|jar| jar.digest("META-INF/MANIFEST.MF")).collect()
    }

    /// The resource's digest in each entry that has it.
    pub fn find(&self, name: &str) -> impl Iterator<Item = Digest> {
        let name = name.trim_matches('/');
        self.candidates(name).filter_map(move |entry| match &entry.jar {
            Some(jar) => jar.digest(name).map(|digest| with_contents(jar, name, digest)),
            None => Some(measure_file(&entry.path.join(name), FileView::Content)).filter(|&digest| digest != ABSENT),
        })
    }

    /// When a resource last changed in any folder that has it.
    pub fn changed_at(&self, name: &str) -> Option<Millis> {
        let folders = self.entries.iter().filter(|entry| entry.jar.is_none());
        folders.filter_map(|folder| files::changed_at(&folder.path.join(name.trim_matches('/')))).max()
    }

    /// The first file with this name, or the jar that it is in.
    pub fn locate(&self, name: &str) -> Option<PathBuf> {
        self.candidates(name).find_map(|entry| match &entry.jar {
            Some(jar) => jar.digest(name).map(|_| entry.path.clone()),
            None => Some(entry.path.join(name)).filter(|file| file.exists()),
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
