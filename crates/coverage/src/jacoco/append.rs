//! Gives JaCoCo what the skipped tests would have shown it.

use super::exec::{self, ClassData};
use super::probes;
use crate::code::{Code, unite};
use crate::notice::{Notice, Topic};
use crate::output::Language;
use crate::recorded::{self, Counting, Runs};
use anyhow::{Context, Result};
use br_index::{Project, Store, World};
use br_selector::lookup::standing;
use rayon::prelude::*;
use std::io::Write;
use std::path::Path;

/// Appends to `file` the coverage of each test of a task that could be skipped. Those that have just run are in it
/// already, to the same effect. Returns a warning, if there is one.
pub fn append_skipped(project: &Project, task: &str, file: &Path) -> Result<Option<String>> {
    let index = Store::of_task(project, task)?.load()?;
    let world = World::new(project.clone(), index.context.clone());
    let mut skipped = standing(&index, &world);
    skipped.retain(|test| !test.is_stale && test.record.is_evidence());
    let footprints = recorded::footprints(&index, &skipped);

    let class_data = |(name, mut runs): (&str, Vec<Runs>)| {
        // JaCoCo's own options have left out the other classes.
        runs.retain(|runs| runs.under_jacoco || runs.is_migrated());
        let Some(bytes) = world.class_path().read_class(name).filter(|_| !runs.is_empty()) else { return Ok(None) };
        let code = Code::parse(&bytes).with_context(|| format!("cannot read the class {name}"))?;
        let mut traces = code.untouched();
        for runs in &runs {
            runs.trace(&code, Counting::AsJacoco, |method, trace, _| unite(&mut traces[method], trace))?;
        }
        Ok(Some(ClassData { id: exec::class_id(&bytes), name: name.into(), probes: probes::fired(&code, &traces) }))
    };
    let by_class = recorded::by_class(&index, &footprints, 0);
    let is_estimate = by_class.values().flatten().any(Runs::is_migrated);
    let classes: Vec<Option<ClassData>> = by_class.into_par_iter().map(class_data).collect::<Result<_>>()?;
    let classes: Vec<ClassData> = classes.into_iter().flatten().collect();

    // One write, because the modules of a parallel build may share the file.
    let bytes = exec::write("br-select-skipped-tests", br_index::now(), &classes);
    let append = || {
        std::fs::create_dir_all(file.parent().unwrap_or(file))?;
        std::fs::File::options().create(true).append(true).open(file)?.write_all(&bytes)
    };
    append().with_context(|| format!("cannot add the skipped tests' coverage to {}", file.display()))?;
    Ok(is_estimate.then(|| Notice { topic: Topic::MigratedRecords, names: vec![task.into()] }.text(Language::English)))
}
