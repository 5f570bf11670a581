//! The folder that holds the cases: one file for each, and the class files that they name, by content.

use crate::case::{Background, Case};
use anyhow::{Context, Result};
use br_index::format::{self, Effort};
use br_index::trace::{Instance, Spool};
use br_index::{Digest, Project, Store};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub(crate) const CASES: &str = "cases";
pub(crate) const BLOBS: &str = "blobs";

#[derive(Clone)]
pub struct Library {
    pub folder: PathBuf,
}

impl Library {
    /// The named folder, or the one in the project's index.
    pub fn open(named: Option<PathBuf>, project: &Project) -> Result<Self> {
        Self::at(named.map_or_else(|| Store::create(project, br_index::trace::DEFAULT_LIBRARY), Ok)?)
    }

    pub fn at(folder: PathBuf) -> Result<Self> {
        let create = || [CASES, BLOBS].into_iter().try_for_each(|part| fs::create_dir_all(folder.join(part)));
        create().with_context(|| format!("cannot use {} as a case library", folder.display()))?;
        Ok(Self { folder: std::path::absolute(folder)? })
    }

    /// Holds a file for each case, named by its [key](Self::key).
    pub fn case_folder(&self) -> PathBuf {
        self.folder.join(CASES)
    }

    /// Stands for a case in the names of files.
    pub fn key(id: &str) -> String {
        format!("{:016x}", br_classfile::digest(id.as_bytes()))
    }

    /// A case with nothing in it if there is none.
    pub fn case(&self, id: &str) -> Result<Case> {
        Ok(read_case(&self.case_folder().join(Self::key(id)))?.unwrap_or(Case { id: id.into(), ..Case::default() }))
    }

    /// By id.
    pub fn cases(&self) -> Result<Vec<Case>> {
        let (folder, names) = (self.case_folder(), self.names(CASES)?);
        let cases = names.par_iter().filter_map(|name| read_case(&folder.join(name)).transpose());
        let mut cases: Vec<Case> = cases.collect::<Result<_>>()?;
        cases.retain(Case::exists);
        cases.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(cases)
    }

    /// The files of one part of the library, without unfinished ones.
    pub(crate) fn names(&self, part: &str) -> Result<BTreeSet<String>> {
        let entries = self.folder.join(part).read_dir()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        Ok(entries.filter(|name| u64::from_str_radix(name, 16).is_ok()).collect())
    }

    /// Changes a case all at once, while no other process does.
    pub fn update(&self, id: &str, change: impl FnOnce(&mut Case)) -> Result<Case> {
        Case::check_id(id)?;
        let _lock = self.lock("lock")?;
        let mut case = self.case(id)?;
        change(&mut case);
        self.write(CASES, &Self::key(id), &format::encode(&case, Effort::Compact))?;
        Ok(case)
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        self.update(id, |case| case.merge(Case { removed: br_index::now(), ..Case::default() })).map(drop)
    }

    pub(crate) fn lock(&self, name: &str) -> Result<File> {
        let path = self.folder.join(name);
        let lock = File::create(&path).and_then(|file| file.lock().map(|()| file));
        lock.with_context(|| format!("cannot lock {}", path.display()))
    }

    pub fn blob(&self, digest: Digest) -> Result<Vec<u8>> {
        let path = self.folder.join(BLOBS).join(format!("{digest:016x}"));
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        anyhow::ensure!(br_classfile::digest(&bytes) == digest, "{} is damaged", path.display());
        Ok(bytes)
    }

    pub(crate) fn add_blob(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = br_classfile::digest(bytes);
        if self.blob(digest).is_err() {
            self.write(BLOBS, &format!("{digest:016x}"), bytes)?;
        }
        Ok(digest)
    }

    pub(crate) fn background(&self, digest: Digest) -> Result<Background> {
        Ok(format::decode(&self.blob(digest)?)?.0)
    }

    pub(crate) fn write(&self, part: &str, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.folder.join(part).join(name);
        br_index::files::replace_durably(&path, bytes).with_context(|| format!("cannot write {}", path.display()))
    }

    /// The services that have reported here, whether or not they still run.
    pub fn instances(&self) -> Vec<Instance> {
        Spool::all(&self.folder).iter().filter_map(Spool::instance).collect()
    }
}

fn read_case(path: &Path) -> Result<Option<Case>> {
    let read = || match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => anyhow::Ok(None),
        bytes => Ok(Some(format::decode(&bytes?)?.0)),
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
