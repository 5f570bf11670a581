//! Adds a checkout's index to the store.

use crate::bundle::Bundle;
use crate::local::{self, Ledger};
use crate::{Checkout, Remote};
use anyhow::{Result, ensure};
use br_index::format::{self, Effort};
use br_index::{Millis, Project, Store};
use br_selector::config::Config;
use object_store::ObjectMeta;
use object_store::path::Path;
use rayon::prelude::*;
use serde_bytes::ByteBuf;

pub(crate) const BRANCHES: &str = "branches";
pub(crate) const RECORDS: &str = "records";
const EXTENSION: &str = ".push";

/// A push, as the name that publishes it describes it.
#[derive(Clone, PartialEq, Debug)]
pub struct Push {
    pub at: Millis,
    pub id: String,
    pub commit: String,
    pub(crate) sketch: String,
}

fn is_id(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// The id of the push whose records are in an object.
pub(crate) fn id_of(file_name: &str) -> Option<&str> {
    file_name.strip_suffix(EXTENSION).filter(|id| is_id(id))
}

impl Push {
    fn name(&self) -> String {
        format!("{:013}-{}-{}-{}", self.at, self.id, self.commit, self.sketch)
    }

    fn parse(name: &str) -> Option<Self> {
        let [at, id, commit, sketch] = name.split('-').collect::<Vec<_>>().try_into().ok()?;
        is_id(id).then_some(Self { at: at.parse().ok()?, id: id.into(), commit: commit.into(), sketch: sketch.into() })
    }

    /// The pushes of one commit on one day count as one build's, and are pruned together.
    pub(crate) fn build(&self) -> (String, Millis) {
        (self.commit.clone(), self.at / (24 * 60 * 60 * 1000))
    }

    /// `None` for an object that is no push.
    pub(crate) fn of(object: &ObjectMeta) -> Option<Self> {
        Self::parse(object.location.filename()?)
    }
}

impl Remote {
    pub(crate) fn records_path(&self, id: &str) -> Path {
        self.path(&[RECORDS, &format!("{id}{EXTENSION}")])
    }

    /// Returns the push and its size in bytes.
    pub fn push(&self, project: &Project, config: &Config, checkout: &Checkout) -> Result<(Push, usize)> {
        // Read first: a pull that runs meanwhile must not make the push claim more than it holds.
        let (holds, oldest) = (Ledger::load(project).holds, crate::ago(config.max_age));
        let pack = |store: Store| {
            let _lock = store.lock()?;
            anyhow::Ok(local::read(&store, project, config)?.map(|mut records| {
                records.prune(oldest);
                (records.index.context.task.clone(), records.encode().map(ByteBuf::from))
            }))
        };
        let tasks = Store::all(project).into_par_iter().filter_map(|store| pack(store).transpose());
        let bundle = Bundle { holds, tasks: tasks.collect::<Result<_>>()? };
        ensure!(!bundle.tasks.is_empty(), "nothing is recorded in {}", project.root.display());

        let (id, bytes) = (new_id(), format::encode(&bundle, Effort::Fast));
        let size = bytes.len();
        self.put(&self.records_path(&id), bytes)?;
        // The time is taken after the slow part, so that no push appears long after the time that it bears.
        let push = Push { at: br_index::now(), id, commit: checkout.commit.clone(), sketch: checkout.sketch.clone() };
        self.put(&self.path(&[BRANCHES, &checkout.branch, &push.name()]), vec![])?;
        Ledger::note(project, [(push.id.clone(), push.at)].into(), &push.id, oldest)?;
        Ok((push, size))
    }
}

/// The standard library seeds its hashers from the operating system, so that machines which are clones differ too.
fn new_id() -> String {
    let half = || std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ());
    format!("{:016x}{:016x}", half(), half())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_name_reads_back_and_no_other_file_is_taken_for_a_push(
            at: Millis, commit in "([0-9a-f]{12})?", sketch in "[0-9a-z]{0,128}", other in "[-0-9a-f.é]{0,30}",
        ) {
            let push = Push { at, id: new_id(), commit, sketch };
            prop_assert_eq!(Push::parse(&push.name()), Some(push));
            prop_assert_eq!(Push::parse(&other), None);
        }
    }
}
