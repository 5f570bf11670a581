//! A jar's table of contents. Entries are identified by checksum and size, so nothing is inflated to compare them.

use crate::Digest;
use br_classfile::Digester;
use rawzip::{CompressionMethod, FileReader, ZipArchive, ZipArchiveEntryWayfinder};
use rustc_hash::FxHashMap;
use std::io::Read;
use std::path::Path;

const VERSIONS: &str = "META-INF/versions/";
const MAX_ENTRY_BYTES: u64 = 256 << 20;

pub struct Jar {
    archive: ZipArchive<FileReader>,
    entries: FxHashMap<Box<str>, Entry>,
    /// The releases that a multi-release jar has entries for, highest first.
    releases: Vec<u16>,
}

struct Entry {
    digest: Digest,
    deflated: bool,
    wayfinder: ZipArchiveEntryWayfinder,
}

impl Jar {
    pub fn open(path: &Path) -> Option<Self> {
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let archive = ZipArchive::from_file(std::fs::File::open(path).ok()?, &mut buffer).ok()?;
        let mut entries = FxHashMap::default();
        entries.reserve(archive.entries_hint().min(1 << 16) as usize);
        let mut releases = vec![];
        let mut listed = archive.entries(&mut buffer);
        while let Some(entry) = listed.next_entry().ok()? {
            let path = entry.file_path();
            let name = String::from_utf8_lossy(path.as_ref());
            releases.extend(name.strip_prefix(VERSIONS).and_then(|rest| rest.split('/').next()?.parse::<u16>().ok()));
            let digest = (entry.uncompressed_size_hint() + 1) << 32 | u64::from(entry.crc32());
            let deflated = entry.compression_method() == CompressionMethod::DEFLATE;
            entries.insert(name.trim_end_matches('/').into(), Entry { digest, deflated, wayfinder: entry.wayfinder() });
        }
        releases.sort_unstable_by(|a, b| b.cmp(a));
        releases.dedup();
        Some(Self { archive, entries, releases })
    }

    /// Covers the entry in every release, whichever the JVM picks.
    pub fn digest(&self, name: &str) -> Option<Digest> {
        let base = self.entries.get(name).map(|entry| entry.digest);
        let versions = self.releases.iter().filter_map(|release| self.versioned(*release, name));
        versions.fold(base, |all, entry| {
            Some(Digester::default().number(all.unwrap_or_default()).number(entry.digest).finish())
        })
    }

    /// Covers every entry's name and content, in any order.
    pub fn digest_of_all(&self) -> Digest {
        let digests =
            self.entries.iter().map(|(name, entry)| Digester::default().bytes(&**name).number(entry.digest).finish());
        digests.fold(Digester::default().finish(), Digest::wrapping_add)
    }

    fn versioned(&self, release: u16, name: &str) -> Option<&Entry> {
        self.entries.get(&*format!("{VERSIONS}{release}/{name}"))
    }

    /// The entry that a JVM of this release would read.
    pub fn read(&self, name: &str, release: u16) -> Option<Vec<u8>> {
        let newest = self.releases.iter().filter(|&&other| other <= release).find_map(|&r| self.versioned(r, name));
        let newest = newest.filter(|_| self.manifest("Multi-Release").is_some_and(|value| value == "true"));
        self.inflate(newest.or_else(|| self.entries.get(name))?)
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
        self.entries.keys().map(|name| &**name)
    }

    /// An attribute of the manifest's main section.
    pub fn manifest(&self, attribute: &str) -> Option<String> {
        let bytes = self.inflate(self.entries.get("META-INF/MANIFEST.MF")?)?;
        let unfolded = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace("\n ", "");
        let mut attributes = unfolded.lines().take_while(|line| !line.is_empty()).filter_map(|l| l.split_once(": "));
        attributes.find(|(name, _)| name.eq_ignore_ascii_case(attribute)).map(|(_, value)| value.trim().into())
    }
}
