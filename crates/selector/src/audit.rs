//! Checks the records against their standard: a test that runs alone in a fresh JVM must depend on nothing that its
//! record lacks.

use crate::catalog::Catalog;
use crate::reason::{self, simple};
use anyhow::Result;
use br_index::{Context, Fact, Name, Outcome, Plan, Project, Record, Store, TaskIndex, World, journal};
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::Path;

/// Timing and chance vary a test's path, so a hole counts only if this many runs in a row show it.
const CONFIRMATIONS: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub test: String,
    /// `None` if it did not pass alone.
    pub holes: Option<Vec<String>>,
}

pub struct Audit {
    index: TaskIndex,
    project: Project,
    /// The ids and facts that earlier tests have shown to be no matter of chance.
    confirmed: (RoaringBitmap, RoaringBitmap),
}

impl Audit {
    pub fn of(project: &Project, task: &str) -> Result<Self> {
        Ok(Self {
            index: Store::of_task(project, task)?.load()?,
            project: project.clone(),
            confirmed: Default::default(),
        })
    }

    /// The ids of up to `count` passing tests, the same ones for the same seed.
    pub fn sample(&self, count: usize, seed: u64) -> Vec<String> {
        let listed = self.index.inventory.values().filter_map(|unit| unit.tests.as_ref()).flatten();
        let passed = |id: &&String| self.record(id).is_some_and(|record| record.outcome == Outcome::Passed);
        let mut ids: Vec<String> = listed.filter(passed).cloned().collect();
        ids.sort_by_cached_key(|id| br_classfile::Digester::default().number(seed).bytes(id).finish());
        ids.truncate(count);
        ids
    }

    fn record(&self, id: &str) -> Option<&Record> {
        self.index.tests.get(id)?.records.first()
    }

    /// All the top-level test classes.
    pub fn units(&self) -> BTreeSet<Name> {
        self.index.context.outlines.keys().cloned().collect()
    }

    /// `run` executes a plan with some classes excluded. Its journals go to `scratch`.
    pub fn check(
        &mut self,
        id: &str,
        scratch: &Path,
        run: &mut dyn FnMut(&Plan, &BTreeSet<Name>) -> Result<()>,
    ) -> Result<Finding> {
        let name = self.index.tests[id].name.clone();
        let normal = self.index.tests[id].records[0].clone();
        let mut others = self.units();
        others.remove(&name.unit);
        let skip = self.index.tests.iter().filter(|(other, test)| *other != id && test.name.unit == name.unit);
        let context = Context { started: br_index::now(), ..self.index.context.clone() };
        let (root, journals) = (self.project.root.clone(), Some(scratch.into()));
        let variables = World::new(self.project.clone(), context.clone()).variables;
        let skip = skip.map(|(other, _)| other.clone()).collect();
        let plan = Plan { journals, skip, ..Plan::new(root, context, variables) };

        let mut missing: Option<(RoaringBitmap, RoaringBitmap)> = None;
        for _ in 0..CONFIRMATIONS {
            run(&plan, &others)?;
            self.index.tests.remove(id);
            for path in Store::at(scratch.into()).journals().0 {
                br_records::fold(&mut self.index, journal::read(&std::fs::read(&path)?)?);
                std::fs::remove_file(path)?;
            }
            let Some(alone) = self.record(id).filter(|alone| alone.is_evidence()) else {
                return Ok(Finding { test: name.to_string(), holes: None });
            };
            let (ids, facts) = (
                (&alone.executed | &alone.inherited) - &normal.executed - &normal.inherited,
                &alone.facts - &normal.facts,
            );
            let (ids, facts) = missing
                .insert(missing.clone().map_or((ids.clone(), facts.clone()), |seen| (seen.0 & ids, seen.1 & facts)));
            if ids.is_subset(&self.confirmed.0) && facts.is_subset(&self.confirmed.1) {
                break;
            }
        }
        let (ids, facts) = missing.unwrap_or_default();
        self.confirmed.0 |= &ids;
        self.confirmed.1 |= &facts;
        Ok(Finding { test: name.to_string(), holes: Some(self.describe(ids, facts)) })
    }

    fn describe(&self, ids: RoaringBitmap, facts: RoaringBitmap) -> Vec<String> {
        let catalog = Catalog::new(&self.index, &|_| None);
        let code = ids.into_iter().filter_map(|id| {
            let version = self.index.class_of(id);
            if version.id == id {
                return Some(format!("class {}", version.name.replace('/', ".")));
            }
            let (recorded, method) = catalog.method_of(id)?;
            let line =
                method.body.instructions[method.instructions_of(id - version.block(method.blocks.start)).start].line;
            Some(format!(
                "{}:{line} in {}",
                simple(&recorded.class.source_path()),
                reason::member(&version.name, &method.name)
            ))
        });
        let facts = facts.into_iter().map(|fact| match &self.index.facts[fact as usize] {
            Fact::Input(input, _) => input.to_string(),
            Fact::Reflected(id, facet) => format!("{facet} of {}", simple(&self.index.class_of(*id).name)),
            Fact::Unseen(peer) => format!("that it {peer}"),
        });
        let mut holes: Vec<String> = code.chain(facts).collect();
        holes.dedup();
        holes
    }
}
