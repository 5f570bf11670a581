//! Spreads a task's tests over parallel jobs that cannot talk to each other.
//!
//! Each job works out who owns each test, and runs those of its own that it selects. So the jobs are disjoint and
//! complete as long as they agree on the owners, even if they differ on the verdicts. Owners therefore follow only
//! from the checkout's sources and from a baseline that all jobs are given, and never from a job's own index,
//! variables or clock.

mod groups;
mod owners;
mod workload;

use crate::Selection;
use crate::catalog::Catalog;
use anyhow::{Result, ensure};
use br_index::{Digest, Name, Store, TaskIndex, World};
use owners::Owners;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{fmt, str::FromStr};

const MAX_SHARDS: u32 = 1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub number: u32,
    pub count: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Split {
    pub shard: Shard,
    /// A folder of task indexes that is the same in every job.
    pub baseline: Option<PathBuf>,
    /// Whether the options have every shard run all that it owns.
    pub takes_all: bool,
}

/// What other shards run.
#[derive(Default)]
pub struct Elsewhere {
    pub classes: BTreeSet<Name>,
    /// Ids for the skip list.
    pub tests: Vec<String>,
    /// Equal in jobs that agree on the owners.
    pub split: Option<Digest>,
}

impl Split {
    /// Takes the other shards' tests out of a selection.
    pub fn narrow(&self, selection: &mut Selection, world: &World) -> Result<Elsewhere> {
        let mut baseline = TaskIndex::default();
        if let Some(folder) = &self.baseline {
            baseline = Store::within(folder, &selection.task).load()?;
            ensure!(folder.is_dir(), "{} has been removed", folder.display());
        }
        let catalog = Catalog::of(&baseline, world);
        let owners = Owners::of(
            &selection.task,
            self.shard.count,
            workload::estimate(&catalog, world, self.shard.count, self.takes_all),
        );
        let own = self.shard.number - 1;

        // A test that belongs to no class cannot be kept from a JVM that starts.
        let units = world.context.outlines.keys().chain(selection.verdicts.values().map(|verdict| &verdict.name.unit));
        let foreign = units.filter(|unit| !unit.is_empty() && owners.of_class(unit) != own);
        let foreign: BTreeSet<Name> = foreign.cloned().collect();
        let mut tests: BTreeSet<String> =
            owners.single_tests().filter(|test| test.2 != own).map(|test| test.0.clone()).collect();
        selection.verdicts.retain(|id, verdict| {
            let is_own = owners.of_test(id).map_or(!foreign.contains(&verdict.name.unit), |owner| owner == own);
            tests.extend((!is_own).then(|| id.clone()));
            is_own
        });
        selection.open.retain(|unit, _| !foreign.contains(unit));

        let mut classes = foreign;
        for (id, unit, _) in owners.single_tests().filter(|test| test.2 == own) {
            if selection.verdicts.get(id).is_none_or(|verdict| verdict.runs()) {
                classes.remove(unit);
            }
        }
        // Other classes may need a TestNG class's set-up or its groups, so it stays in the JVM with nothing to run.
        if catalog.read("org/testng/TestNG").is_some() {
            for unit in classes.extract_if(.., |unit| uses_testng(&catalog, unit)) {
                tests.insert(format!("[engine:org.testng]/[class:{}]", unit.replace('/', ".")));
            }
        }
        Ok(Elsewhere { classes, tests: tests.into_iter().collect(), split: Some(owners.digest()) })
    }
}

fn uses_testng(catalog: &Catalog, unit: &str) -> bool {
    catalog.hierarchy(unit).iter().filter_map(|name| catalog.current(name)).any(|class| {
        let metadata = class.methods.iter().map(|method| &method.metadata).chain([&class.metadata]);
        metadata
            .flat_map(|metadata| &metadata.annotations)
            .any(|annotation| annotation.class.starts_with("org/testng/"))
    })
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(number, count)| Self { number, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number) && shard.count <= MAX_SHARDS)
            .ok_or_else(|| format!("a shard is K/N, with K from 1 to N and N at most {MAX_SHARDS}"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}
