//! Traces from JaCoCo's files.

use crate::carry;
use crate::code::Code;
use crate::jacoco::exec::{self, ClassData};
use crate::jacoco::probes;
use crate::modules::files_below;
use anyhow::{Context, Result, ensure};
use br_classfile::Trace;
use br_index::Jar;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// How deep archives may lie in archives. A WAR in an EAR has its libraries at 2.
const MAX_NESTING: u32 = 8;
const MAX_EXEC_MEBIBYTES: u64 = 2048;

/// The data of all files, by the name of the class, with one entry for each version.
pub(crate) fn read(paths: &[PathBuf]) -> Result<BTreeMap<String, Vec<ClassData>>> {
    let mut by_name: BTreeMap<String, Vec<ClassData>> = BTreeMap::new();
    for path in paths {
        let files = if path.is_dir() { files_below(path, &["exec"]) } else { vec![path.clone()] };
        ensure!(!files.is_empty(), "there is no .exec file in {}", path.display());
        for file in files {
            let bytes = br_index::files::read_at_most(&file, MAX_EXEC_MEBIBYTES);
            let data = bytes.map_err(anyhow::Error::from).and_then(|bytes| exec::read(&bytes));
            for class in data.with_context(|| format!("cannot read {}", file.display()))? {
                let versions = by_name.entry(class.name.clone()).or_default();
                let Some(known) = versions.iter_mut().find(|known| known.id == class.id) else {
                    versions.push(class);
                    continue;
                };
                let (name, file) = (class.name, file.display());
                ensure!(known.probes.len() == class.probes.len(), "{file} disagrees on how many probes {name} has");
                known.probes.iter_mut().zip(class.probes).for_each(|(all, fired)| *all |= fired);
            }
        }
    }
    Ok(by_name)
}

/// The class files that the data speaks of, by JaCoCo's id.
pub(crate) struct Versions<'v>(FxHashMap<u64, Cow<'v, [u8]>>);

impl<'v> Versions<'v> {
    /// Looks among the `known` class files, and in folders and archives.
    pub fn find(wanted: &FxHashSet<u64>, known: Vec<&'v [u8]>, places: &[PathBuf]) -> Result<Self> {
        let identified = known.into_par_iter().map(|bytes| (exec::class_id(bytes), Cow::Borrowed(bytes)));
        let mut versions = Self(identified.filter(|(id, _)| wanted.contains(id)).collect());
        for place in places {
            let files =
                if place.is_dir() { files_below(place, &["class", "jar", "war", "ear"]) } else { vec![place.clone()] };
            ensure!(!files.is_empty(), "there is no class in {}", place.display());
            for file in files {
                versions.add_file(wanted, &file, 0).with_context(|| format!("cannot read {}", file.display()))?;
            }
        }
        Ok(versions)
    }

    fn add_class(&mut self, wanted: &FxHashSet<u64>, bytes: Vec<u8>) {
        let id = exec::class_id(&bytes);
        self.0.extend(wanted.contains(&id).then_some((id, bytes.into())));
    }

    fn add_file(&mut self, wanted: &FxHashSet<u64>, file: &Path, depth: u32) -> Result<()> {
        if file.extension().is_some_and(|extension| extension == "class") {
            self.add_class(wanted, std::fs::read(file)?);
            return Ok(());
        }
        ensure!(depth <= MAX_NESTING, "its archives are nested over {MAX_NESTING} deep");
        file.metadata()?;
        let jar = Jar::open(file).context("it is neither a class nor an archive")?;
        for name in jar.names() {
            let bytes = || jar.read(name, 0).with_context(|| format!("{name} is damaged"));
            match name.rsplit_once('.').map(|(_, extension)| extension) {
                Some("class") => self.add_class(wanted, bytes()?),
                Some("jar" | "war") if !bytes()?.is_empty() => {
                    let inner = tempfile::NamedTempFile::new()?;
                    std::fs::write(&inner, bytes()?)?;
                    self.add_file(wanted, inner.path(), depth + 1)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn get(&self, id: u64) -> Option<&[u8]> {
        self.0.get(&id).map(|bytes| &**bytes)
    }
}

/// Calls `found` with the trace of each method that is unchanged in `current`, and returns the names of those that ran
/// and have changed.
pub(crate) fn trace(
    data: &ClassData,
    bytes: &[u8],
    current: &Code,
    mut found: impl FnMut(usize, &Trace),
) -> Result<Vec<String>> {
    let other = (bytes != current.bytes).then(|| Code::parse(bytes)).transpose()?;
    let old = other.as_ref().unwrap_or(current);
    let traces = probes::traces(old, &data.probes).context("its imported data has the wrong number of probes")?;
    let mut is_lost: Vec<bool> = traces.iter().map(|trace| trace.started.contains(&1)).collect();
    for bridge in carry::bridges(old, current).iter().filter(|bridge| bridge.is_unchanged) {
        found(bridge.new, &bridge.carry(old, current, &traces[bridge.old]));
        is_lost[bridge.old] = false;
    }
    Ok((0..is_lost.len()).filter(|&method| is_lost[method]).map(|method| old.method_name(method)).collect())
}
