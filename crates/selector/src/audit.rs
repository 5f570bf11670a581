//! Checks the records against their standard: a test that runs alone in a fresh JVM must depend on nothing that its
//! record lacks.

use crate::catalog::Catalog;
use crate::reason::{self, simple};
use anyhow::Result;
use br_classfile::Class;
use br_index::{
    Context, Facet, Fact, FileView, Input, Name, Outcome, Plan, Project, Record, Store, TaskIndex, World, journal,
};
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::Path;

/// Timing and chance vary a test's path, so a hole counts only if this many runs in a row show it.
const CONFIRMATIONS: usize = 3;
/// JUnit needs these classes only because the audit drops the other tests.
const FILTERS: [&str; 2] =
    ["org/junit/runner/manipulation/", "org/junit/vintage/engine/descriptor/RunnerTestDescriptor$Exclude"];

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub test: String,
    /// `None` if it did not pass alone.
    pub holes: Option<Vec<String>>,
}

pub struct Audit {
    index: TaskIndex,
    world: World,
    /// The ids and facts that earlier tests have shown to be no matter of chance.
    confirmed: (RoaringBitmap, RoaringBitmap),
}

impl Audit {
    pub fn of(project: &Project, task: &str) -> Result<Self> {
        let index = Store::of_task(project, task)?.load()?;
        Ok(Self { world: World::new(project.clone(), index.context.clone()), index, confirmed: Default::default() })
    }

    /// The ids of up to `count` passing tests, the same ones for the same seed.
    pub fn sample(&self, count: usize, seed: u64) -> Vec<String> {
        let listed = self.index.listed_tests();
        let passed = |id: &&String| self.record(id).is_some_and(|record| record.outcome == Outcome::Passed);
        let mut ids: Vec<String> = listed.filter(passed).cloned().collect();
        ids.sort_by_cached_key(|id| br_classfile::Digester::default().number(seed).bytes(id).finish());
        ids.truncate(count);
        ids
    }

    fn record(&self, id: &str) -> Option<&Record> {
        self.index.tests.get(id)?.records.first()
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
        // Any TestNG class can set up the whole suite.
        let is_seen = |unit: &Name| *unit == name.unit || id.starts_with("[engine:org.testng]");
        let others = self.index.context.outlines.keys().filter(|unit| !is_seen(unit)).cloned().collect();
        let skip = self.index.tests.iter().filter(|(other, test)| *other != id && is_seen(&test.name.unit));
        let context = Context { started: br_index::now(), ..self.index.context.clone() };
        let (root, journals) = (self.world.project.root.clone(), Some(scratch.into()));
        let variables = self.world.variables.clone();
        let skip = skip.map(|(other, _)| other.clone()).collect();
        let plan = Plan { journals, skip, ..Plan::new(root, context, variables) };

        let mut missing: Option<(RoaringBitmap, RoaringBitmap)> = None;
        for _ in 0..CONFIRMATIONS {
            run(&plan, &others)?;
            self.index.tests.remove(id);
            for path in Store::at(scratch.into()).journals().ended {
                br_records::fold(&mut self.index, journal::read(&std::fs::read(&path)?)?);
                std::fs::remove_file(path)?;
            }
            let Some(alone) = self.record(id).filter(|alone| alone.is_evidence()) else {
                return Ok(Finding { test: name.to_string(), holes: None });
            };
            let (ids, facts) = (
                (&alone.executed | &alone.inherited) - &normal.executed - &normal.inherited,
                (&alone.facts - &normal.facts)
                    .into_iter()
                    .filter(|&fact| !self.is_implied(fact, &normal))
                    .collect::<RoaringBitmap>(),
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

    /// Whether a fact tells nothing that a record does not have in another form.
    fn is_implied(&self, fact: u32, record: &Record) -> bool {
        let has = |fact: Fact| self.index.facts.get_index_of(&fact).is_some_and(|at| record.facts.contains(at as u32));
        let mut recorded = record.facts.iter().map(|at| &self.index.facts[at as usize]);
        match &self.index.facts[fact as usize] {
            Fact::Reflected(class, Facet::Named(name)) => {
                let has_field = Class::parse_outline(&self.index.class_of(*class).bytes)
                    .is_ok_and(|class| class.field(name).is_some());
                has(Fact::Reflected(*class, if has_field { Facet::Fields } else { Facet::Methods }))
            }
            Fact::Input(Input::Class(name), _) => FILTERS.iter().any(|filter| name.starts_with(filter)),
            // The build has changed a folder on the way since, so the test runs again anyway.
            Fact::Input(Input::File(path, _), _) => recorded.any(|other| match other {
                Fact::Input(input @ Input::File(folder, FileView::Listing), digest) => {
                    Path::new(path).starts_with(folder) && self.world.measure(input) != *digest
                }
                _ => false,
            }),
            _ => false,
        }
    }

    fn describe(&self, ids: RoaringBitmap, facts: RoaringBitmap) -> Vec<String> {
        let catalog = Catalog::reading(&self.index, &|_| None);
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
