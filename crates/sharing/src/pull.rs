//! Merges the pushes that suit a checkout into its index.

use crate::bundle::{Bundle, Pushes};
use crate::local::Ledger;
use crate::push::BRANCHES;
use crate::{Checkout, Push, Remote};
use anyhow::{Context, Result, anyhow};
use br_index::format::{self, FormatError};
use br_index::{Project, Store};
use br_selector::config::Config;
use br_selector::task::{Records, Whose};
use object_store::ObjectMeta;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// Each push holds those that it pulled, so only the jobs of a few builds are ever left to fetch.
pub(crate) const MAX_PUSHES: usize = 256;

#[derive(Default)]
pub struct Pulled {
    /// `None` if the store has no push for this checkout.
    pub nearest: Option<Push>,
    pub fetched: usize,
    /// Why some pushes were left out.
    pub trouble: Option<anyhow::Error>,
}

impl Remote {
    pub(crate) fn list_branches<'b>(&self, branches: impl Iterator<Item = &'b String>) -> Result<Vec<ObjectMeta>> {
        let folders: BTreeSet<_> = branches.map(|branch| self.path(&[BRANCHES, branch])).collect();
        self.list(&Vec::from_iter(folders))
    }

    /// The outer error is the store's, and the inner one this push's alone.
    pub(crate) fn fetch(&self, push: &Push) -> Result<Result<Bundle, FormatError>> {
        let bytes = self.get(&self.records_path(&push.id))?;
        let bytes = bytes.ok_or_else(|| FormatError::Damaged("its records are missing or over 2 GiB".into()));
        Ok(bytes.and_then(|bytes| format::decode(&bytes).map(|(bundle, _)| bundle)))
    }

    /// Takes the pushes of the nearest commit, whose records are the likeliest to apply. Then takes every other push
    /// that none of those so far holds, so that no failure is lost however pushes have overtaken each other.
    pub fn pull(&self, project: &Project, config: &Config, checkout: &Checkout) -> Result<Pulled> {
        let (ledger, oldest) = (Ledger::load(project), crate::ago(config.max_age));
        let listed = self.list_branches(checkout.trusted.iter().chain(&checkout.default_branch))?;
        let mut pushes: Vec<Push> = listed.iter().filter_map(Push::of).filter(|push| push.at >= oldest).collect();
        let rank = |push: &&Push| (push.commit != checkout.commit, checkout.distance(&push.sketch), Reverse(push.at));
        let Some(nearest) = pushes.iter().min_by_key(rank).cloned() else { return Ok(Pulled::default()) };
        let mut pulled = Pulled { nearest: Some(nearest.clone()), ..Pulled::default() };
        if ledger.nearest == nearest.id && pushes.iter().all(|push| ledger.holds.contains_key(&push.id)) {
            return Ok(pulled);
        }

        pushes.sort_by_key(|push| (push.commit != nearest.commit, Reverse(push.at)));
        let (mut bundles, mut holds) = (vec![], Pushes::new());
        for push in pushes {
            // The index may have dropped the nearest commit's records for newer ones since it last had them.
            let is_had = push.commit != nearest.commit && ledger.holds.contains_key(&push.id);
            if is_had || holds.contains_key(&push.id) || bundles.len() == MAX_PUSHES {
                continue;
            }
            match self.fetch(&push) {
                Ok(Ok(mut bundle)) => {
                    holds.append(&mut bundle.holds);
                    holds.insert(push.id, push.at);
                    bundles.push(bundle);
                }
                Ok(Err(error)) => {
                    // A newer release can still use what this one cannot read.
                    holds.extend((!matches!(error, FormatError::Newer(_))).then(|| (push.id.clone(), push.at)));
                    pulled.trouble.get_or_insert(anyhow!("cannot read push {}: {error}", push.id));
                }
                Err(error) => {
                    pulled.trouble = Some(error);
                    break;
                }
            }
        }
        tasks_of(&bundles).into_par_iter().try_for_each(|task| {
            let theirs = records_of(&bundles, task)?;
            anyhow::Ok(Records::update(&Store::of_task(project, task)?, |mut own| {
                own.prune(0);
                own.absorb(theirs, Whose::First)
            })?)
        })?;
        Ledger::note(project, holds, if pulled.trouble.is_none() { &nearest.id } else { "" }, oldest)?;
        Ok(Pulled { fetched: bundles.len(), ..pulled })
    }
}

pub(crate) fn tasks_of(bundles: &[Bundle]) -> BTreeSet<&String> {
    bundles.iter().flat_map(|bundle| bundle.tasks.keys()).collect()
}

pub(crate) fn records_of(bundles: &[Bundle], task: &str) -> Result<Vec<Records>> {
    let records = bundles.iter().filter_map(|bundle| bundle.records(task));
    records.collect::<Result<_, _>>().with_context(|| format!("cannot read the pushed records of {task}"))
}
