//! Removes old pushes from a store. It touches no object that br-select has not named.

use crate::push::{BRANCHES, RECORDS, id_of};
use crate::{Push, Remote};
use anyhow::Result;
use br_index::Millis;
use object_store::ObjectMeta;
use object_store::path::Path;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// Records that are still unpublished after this long belong to a pusher that was killed.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);
/// Longer than CI systems let a job be run again.
const REMEMBERED: Duration = Duration::from_secs(90 * 24 * 60 * 60);
/// How long a pruning may go on removing.
const UNDER_WAY: Millis = 10 * 60 * 1000;

/// The mark that a pruning leaves in a branch, so that a shard can tell that earlier shards may have seen more.
pub(crate) struct Pruning {
    at: Millis,
    /// The time of the latest push that is gone.
    horizon: Millis,
}

impl Pruning {
    pub fn of(object: &ObjectMeta) -> Option<Self> {
        let (at, horizon) = object.location.filename()?.strip_prefix("pruned-")?.split_once('-')?;
        Some(Self { at: at.parse().ok()?, horizon: horizon.parse().ok()? })
    }

    /// Whether a push that is no older than `latest` may have gone since `cutoff`.
    pub fn may_have_removed(&self, latest: Option<&Push>, cutoff: Millis) -> bool {
        self.at.saturating_add(UNDER_WAY) > cutoff && latest.is_none_or(|latest| latest.at <= self.horizon)
    }
}

impl Remote {
    /// Keeps the pushes of each branch's latest `builds` that are younger than `max_age`. Returns how many went.
    pub fn prune(&self, max_age: Duration, builds: usize) -> Result<usize> {
        let (stored, listed) = (self.list(&[self.path(&[RECORDS])])?, self.list(&[self.path(&[BRANCHES])])?);
        let mut branches: BTreeMap<Path, Vec<&ObjectMeta>> = BTreeMap::new();
        listed
            .iter()
            .for_each(|object| branches.entry(object.location.parent().unwrap_or_default()).or_default().push(object));

        let (mut names, mut dropped, mut kept) = (vec![], BTreeSet::new(), BTreeSet::new());
        for (branch, objects) in branches {
            let mut pushes: Vec<_> = objects.iter().filter_map(|object| Some((Push::of(object)?, object))).collect();
            pushes.sort_by_key(|(push, _)| Reverse(push.at));
            let (mut kept_builds, mut horizon) = (BTreeSet::new(), None);
            for (push, object) in pushes {
                if kept_builds.len() < builds && push.at >= crate::ago(max_age) {
                    kept_builds.insert(push.build());
                }
                if kept_builds.contains(&push.build()) {
                    kept.insert(push.id);
                } else {
                    horizon = horizon.max(Some(push.at));
                    names.push(object.location.clone());
                    dropped.insert(push.id);
                }
            }
            for (mark, object) in objects.iter().filter_map(|object| Some((Pruning::of(object)?, object))) {
                horizon = horizon.map(|horizon| horizon.max(mark.horizon));
                names.extend((horizon.is_some() || mark.at < crate::ago(REMEMBERED)).then(|| object.location.clone()));
            }
            if let Some(horizon) = horizon {
                self.put(&branch.join(format!("pruned-{}-{horizon}", br_index::now())), vec![])?;
            }
        }
        self.delete(names)?;

        let is_unused = |object: &ObjectMeta| {
            let is_abandoned = object.last_modified.timestamp_millis() < crate::ago(ABANDONED) as i64;
            let id = object.location.filename().and_then(id_of);
            id.is_some_and(|id| !kept.contains(id) && (dropped.contains(id) || is_abandoned))
        };
        self.delete(stored.into_iter().filter(is_unused).map(|object| object.location).collect())?;
        self.remove_drafts();
        Ok(dropped.len())
    }

    /// A folder store writes `NAME#1` and then renames it, and does not list such files.
    fn remove_drafts(&self) {
        for file in self.folder.iter().flat_map(|folder| folder.join(RECORDS).read_dir()).flatten().flatten() {
            let is_draft =
                file.file_name().to_string_lossy().split_once('#').is_some_and(|(name, _)| id_of(name).is_some());
            let written = file.metadata().and_then(|file| file.modified()).map(br_index::millis);
            if is_draft && written.is_ok_and(|at| at < crate::ago(ABANDONED)) {
                _ = std::fs::remove_file(file.path());
            }
        }
    }
}
