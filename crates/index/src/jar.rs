//! A jar's table of contents. Entries are identified by checksum and size, so nothing is inflated to compare them.

use crate::Digest;
use br_classfile::Digester;
use rawzip::{CompressionMethod, FileReader, ZipArchive, ZipArchiveEntryWayfinder};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io::Read;
use std::ops::Range;
use std::path::Path;

const VERSIONS: &str = "META-INF/versions/";
const MAX_ENTRY_BYTES: u64 = 256 << 20;

pub struct Jar {
    archive: ZipArchive<FileReader>,
    /// The entries' names, run together.
    names: String,
    /// By the digest of the name, as are the packages.
    entries: FxHashMap<Digest, Entry>,
    packages: FxHashSet<Digest>,
    /// The releases that a multi-release jar has entries for, highest first.
    releases: Vec<u16>,
}

struct Entry {
    name: Range<usize>,
    digest: Digest,
    deflated: bool,
    wayfinder: ZipArchiveEntryWayfinder,
}

impl Jar {
    pub fn open(path: &Path) -> Option<Self> {
        let file = path.is_file().then(|| std::fs::File::open(path).ok())??;
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let archive = ZipArchive::from_file(file, &mut buffer).ok()?;
        let (mut names, mut entries, mut packages) = (String::new(), FxHashMap::default(), FxHashSet::default());
        entries.reserve(archive.entries_hint().min(1 << 16) as usize);
        let mut releases = vec![];
        let mut listed = archive.entries(&mut buffer);
        while let Some(entry) = listed.next_entry().ok()? {
            let (path, start) = (entry.file_path(), names.len());
            names += String::from_utf8_lossy(path.as_ref()).trim_end_matches('/');
            let name = &names[start..];
            let versioned = name.strip_prefix(VERSIONS).and_then(|rest| rest.split_once('/'));
            releases.extend(versioned.and_then(|(release, _)| release.parse::<u16>().ok()));
            for name in [name].into_iter().chain(versioned.map(|(_, name)| name)) {
                _ = name.rmatch_indices('/').all(|(end, _)| packages.insert(key(&name[..end])));
            }
            let digest = entry.uncompressed_size_hint().wrapping_add(1) << 32 | u64::from(entry.crc32());
            let (deflated, wayfinder) = (entry.compression_method() == CompressionMethod::DEFLATE, entry.wayfinder());
            entries.insert(key(name), Entry { name: start..names.len(), digest, deflated, wayfinder });
        }
        releases.sort_unstable_by(|a, b| b.cmp(a));
        releases.dedup();
        Some(Self { archive, names, entries, packages, releases })
    }

    /// Whether some release has an entry in or below the package.
    pub fn has_package(&self, package: &str) -> bool {
        self.packages.contains(&key(package))
    }

    /// Covers the entry in every release, whichever the JVM picks.
    pub fn digest(&self, name: &str) -> Option<Digest> {
        let base = self.entries.get(&key(name)).map(|entry| entry.digest);
        let versions = self.releases.iter().filter_map(|release| self.versioned(*release, name));
        versions.fold(base, |all, entry| {
            Some(Digester::default().number(all.unwrap_or_default()).number(entry.digest).finish())
        })
    }

    /// Covers every entry's name and content, in any order.
    pub fn digest_of_all(&self) -> Digest {
        let digests = self
            .entries
            .values()
            .map(|entry| Digester::default().bytes(self.name(entry)).number(entry.digest).finish());
        digests.fold(Digester::default().finish(), Digest::wrapping_add)
    }

    fn versioned(&self, release: u16, name: &str) -> Option<&Entry> {
        self.entries.get(&key(&format!("{VERSIONS}{release}/{name}")))
    }

    /// The entry that a JVM of this release would read.
    pub fn read(&self, name: &str, release: u16) -> Option<Vec<u8>> {
        let newest = self.releases.iter().filter(|&&other| other <= release).find_map(|&r| self.versioned(r, name));
        let newest =
            newest.filter(|_| self.manifest("Multi-Release").is_some_and(|value| value.eq_ignore_ascii_case("true")));
        self.inflate(newest.or_else(|| self.entries.get(&key(name)))?)
    }

    fn inflate(&self, entry: &Entry) -> Option<Vec<u8>> {
        let stored = self.archive.get_entry(entry.wayfinder).ok()?;
        let mut bytes = vec![];
        let read = match entry.deflated {
            true => flate2::read::DeflateDecoder::new(stored.reader()).take(MAX_ENTRY_BYTES).read_to_end(&mut bytes),
            false => stored.reader().take(MAX_ENTRY_BYTES).read_to_end(&mut bytes),
        };
        read.ok().map(|_| bytes)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.values().map(|entry| self.name(entry))
    }

    fn name(&self, entry: &Entry) -> &str {
        &self.names[entry.name.clone()]
    }

    /// An attribute of the manifest's main section.
    pub fn manifest(&self, attribute: &str) -> Option<String> {
        let bytes = self.inflate(self.entries.get(&key("META-INF/MANIFEST.MF"))?)?;
        let unfolded = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace("\n ", "");
        let mut attributes = unfolded.lines().take_while(|line| !line.is_empty()).filter_map(|l| l.split_once(": "));
        attributes.find(|(name, _)| name.eq_ignore_ascii_case(attribute)).map(|(_, value)| value.trim().into())
    }
}

fn key(name: &str) -> Digest {
    br_classfile::digest(name.as_bytes())
}
