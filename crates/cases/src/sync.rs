//! Shares a library through the store that also holds a team's test records.
//!
//! Nothing there is rewritten, so pushers need no lock. A pusher adds its copy of a case, named by content, and then
//! removes only the copies that it has merged into that one.

use crate::case::Case;
use crate::library::{BLOBS, CASES, Library};
use anyhow::{Context, Result, ensure};
use br_index::format;
use br_sharing::Remote;
use std::collections::{BTreeMap, BTreeSet};

const FOLDER: &str = "case-library";
/// A copy can be superseded between the listing and the fetch.
const ATTEMPTS: usize = 5;

impl Library {
    /// Returns the names of the store's copies, which are now all part of this library.
    pub fn pull(&self, remote: &Remote) -> Result<BTreeSet<String>> {
        for _ in 0..ATTEMPTS {
            let (listed, own) = (remote.names(&[FOLDER, CASES])?, self.copies()?);
            let wanted: Vec<&String> = listed.iter().filter(|name| !own.contains_key(*name)).collect();
            let Some(copies) = remote.get_all(&[FOLDER, CASES], &wanted)? else { continue };
            // Listed after the cases, because a pusher adds a case's blobs before it.
            let missing = &remote.names(&[FOLDER, BLOBS])? - &self.names(BLOBS)?;
            for blob in remote.get_all(&[FOLDER, BLOBS], &Vec::from_iter(&missing))?.unwrap_or_default() {
                self.add_blob(&blob)?;
            }
            for (name, bytes) in wanted.into_iter().zip(copies) {
                let (copy, _): (Case, _) = format::decode(&bytes).with_context(|| format!("cannot read its {name}"))?;
                ensure!(name.starts_with(&Self::key(&copy.id)), "its {name} holds another case");
                self.update(&copy.id.clone(), |case| case.merge(copy))?;
            }
            return Ok(listed);
        }
        anyhow::bail!("its cases keep changing")
    }

    /// Returns how many cases were new to the store.
    pub fn push(&self, remote: &Remote) -> Result<usize> {
        let merged = self.pull(remote)?;
        let mut own = self.copies()?;
        let superseded: Vec<&String> = merged.iter().filter(|name| !own.contains_key(*name)).collect();
        let blobs = &self.names(BLOBS)? - &remote.names(&[FOLDER, BLOBS])?;
        let blobs =
            blobs.into_iter().map(|name| Ok((name.clone(), std::fs::read(self.folder.join(BLOBS).join(name))?)));
        remote.put_all(&[FOLDER, BLOBS], blobs.collect::<Result<_>>()?)?;
        own.retain(|name, _| !merged.contains(name));
        let count = own.len();
        remote.put_all(&[FOLDER, CASES], own)?;
        remote.delete_all(&[FOLDER, CASES], &superseded)?;
        Ok(count)
    }

    /// Each case's file, by the name that it has in a store.
    fn copies(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        let copy = |key: String| {
            let bytes = std::fs::read(self.folder.join(CASES).join(&key))?;
            Ok((format!("{key}-{:016x}", br_classfile::digest(&bytes)), bytes))
        };
        self.names(CASES)?.into_iter().map(copy).collect()
    }
}
