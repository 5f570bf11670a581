//! The records by which shards divide their tests. Every job of a build must get the same ones, however long after
//! the others it starts, so they are the last that were pushed before a time which the jobs share.

use crate::bundle::Pushes;
use crate::prune::Pruning;
use crate::pull::{MAX_PUSHES, records_of, tasks_of};
use crate::{Checkout, Push, Remote};
use anyhow::{Context, Result, ensure};
use br_index::{Millis, Store};
use br_selector::task::Records;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::path::Path;
use std::time::Duration;

/// A time in whole seconds includes that second.
const REST_OF_SECOND: Millis = 999;
/// How long a push may take to appear, once it has its time.
const SETTLING: Millis = 1000;
const MAX_WAIT: Millis = 5000;

impl Remote {
    /// Writes an index for each task into a folder, and returns the latest push among them. `as_of` defaults to the
    /// time of `HEAD`. After an error, this job cannot know which tests the others run.
    pub fn write_baseline(&self, checkout: &Checkout, as_of: Option<Millis>, folder: &Path) -> Result<Option<Push>> {
        let Some(cutoff) = as_of.or(checkout.committed).map(|time| time + REST_OF_SECOND) else { return Ok(None) };
        let wait = (cutoff + SETTLING).saturating_sub(br_index::now());
        ensure!(
            wait <= MAX_WAIT,
            "{} lies in the future",
            if as_of.is_some() { "--as-of" } else { "the commit's time" }
        );
        std::thread::sleep(Duration::from_millis(wait));

        let listed = self.list_branches(checkout.trusted.iter())?;
        // A bucket's clock guards against a pusher's that is slow. A folder's times change when it is copied.
        let in_time = listed.iter().filter(|object| {
            self.folder.is_some()
                || Millis::try_from(object.last_modified.timestamp_millis()).is_ok_and(|at| at <= cutoff)
        });
        let mut pushes: Vec<Push> = in_time.filter_map(Push::of).filter(|push| push.at <= cutoff).collect();
        pushes.sort_by_key(|push| Reverse((push.at, push.id.clone())));
        let latest = pushes.first().cloned();
        let may_have_taken_it = |pruning: Pruning| pruning.may_have_removed(latest.as_ref(), cutoff);
        ensure!(
            !listed.iter().filter_map(Pruning::of).any(may_have_taken_it),
            "the pushes from before this commit have been pruned; give every shard the same, later --as-of"
        );
        let Some(latest) = latest else { return Ok(None) };

        let (mut bundles, mut holds) = (vec![], Pushes::new());
        for push in pushes.iter().filter(|push| push.build() == latest.build()).take(MAX_PUSHES) {
            if !holds.contains_key(&push.id) {
                let mut bundle = self.fetch(push)?.with_context(|| format!("cannot read push {}", push.id))?;
                holds.append(&mut bundle.holds);
                bundles.push(bundle);
            }
        }
        tasks_of(&bundles).into_par_iter().try_for_each(|task| {
            let store = Store::within(folder, task);
            store.index_path().parent().map_or(Ok(()), std::fs::create_dir_all)?;
            anyhow::Ok(store.save(&Records::union(records_of(&bundles, task)?).index)?)
        })?;
        Ok(Some(latest))
    }
}
