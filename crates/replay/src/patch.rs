//! One changed file on the class path, and how to put it there and take it back.

use crate::files;
use anyhow::{Context, Result};
use br_index::Jar;
use rawzip::{CompressionMethod, DataDescriptorOutput, ZipArchive, ZipArchiveWriter};
use serde::{Deserialize, Serialize};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Clone, Serialize, Deserialize)]
pub struct Patch {
    /// Such as `org/example/Cart.class`.
    pub file: String,
    /// The folders and jars that hold it.
    pub entries: Vec<PathBuf>,
    pub original: Vec<u8>,
    /// `None` if the file is removed.
    pub mutated: Option<Vec<u8>>,
}

impl Patch {
    /// Patches the entries that the build has made so far, unless they are patched already.
    pub fn apply(&self) -> Result<()> {
        for entry in self.unpatched() {
            match entry.is_dir() {
                true => write_unnoticed(&entry.join(&self.file), self.mutated.as_deref())?,
                false => write_unnoticed(entry, Some(&self.patched_jar(entry)?))?,
            }
        }
        Ok(())
    }

    pub fn is_in_place(&self) -> bool {
        self.unpatched().next().is_none()
    }

    /// A jar is removed, so that the next build packs it again.
    pub fn take_back(&self) -> Result<()> {
        self.entries.iter().try_for_each(|entry| match entry.is_dir() {
            true => write_unnoticed(&entry.join(&self.file), Some(&self.original)),
            false => files::remove(entry),
        })
    }

    fn unpatched(&self) -> impl Iterator<Item = &PathBuf> {
        let content = |entry: &Path| match entry.is_dir() {
            true => std::fs::read(entry.join(&self.file)).ok(),
            false => Jar::open(entry)?.read(&self.file, 0),
        };
        self.entries.iter().filter(move |entry| entry.exists() && content(entry) != self.mutated)
    }

    fn patched_jar(&self, jar: &Path) -> Result<Vec<u8>> {
        let bytes = std::fs::read(jar)?;
        let archive = ZipArchive::from_slice(&bytes).with_context(|| format!("cannot read {}", jar.display()))?;
        let (mut entries, mut patched) = (archive.entries(), ZipArchiveWriter::new(vec![]));
        while let Some(entry) = entries.next_entry()? {
            let path = entry.file_path();
            let name = String::from_utf8_lossy(path.as_ref());
            if entry.is_dir() {
                patched.new_dir(&*name).create()?;
            } else if name != self.file {
                let (mut copy, _) = patched.new_file(&*name).compression_method(entry.compression_method()).start()?;
                copy.write_all(archive.get_entry(entry.wayfinder())?.data())?;
                copy.finish(DataDescriptorOutput::new(entry.crc32(), entry.uncompressed_size_hint()))?;
            } else if let Some(mutated) = &self.mutated {
                let (mut file, config) =
                    patched.new_file(&*name).compression_method(CompressionMethod::DEFLATE).start()?;
                let mut writer = config.wrap(flate2::write::DeflateEncoder::new(&mut file, Default::default()));
                writer.write_all(mutated)?;
                let (encoder, descriptor) = writer.finish()?;
                encoder.finish()?;
                file.finish(descriptor)?;
            }
        }
        Ok(patched.finish()?)
    }
}

/// Keeps the modification time, by which Maven would decide to compile the file's users again.
fn write_unnoticed(path: &Path, content: Option<&[u8]>) -> Result<()> {
    let Some(content) = content else { return files::remove(path) };
    let before = path.metadata();
    files::replace(path, content)?;
    if let Ok(before) = before {
        std::fs::File::options().write(true).open(path)?.set_modified(before.modified()?)?;
        std::fs::set_permissions(path, before.permissions())?;
    }
    Ok(())
}
