//! Gives each compiled class its evidence, and gathers the results into files and modules.

use crate::evidence::{Evidence, Measured};
use crate::imported::Versions;
use crate::inlined;
use crate::jacoco::exec::ClassData;
use crate::modules::{Compiled, Layout};
use crate::notice::Topic;
use crate::recorded::Runs;
use crate::report::{Module, SourceFile};
use crate::sources::{Sources, modified};
use anyhow::{Context, Result, ensure};
use br_index::{Millis, Project, TaskIndex};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A report in the making.
pub(crate) struct Draft<'d> {
    project: &'d Project,
    classes: &'d [Compiled<'d>],
    /// Positions in `classes`. Two modules can have a class of one name.
    by_name: FxHashMap<&'d str, Vec<usize>>,
    evidence: Vec<Evidence<'d>>,
    pub notices: Vec<(Topic, String)>,
}

/// A source file's module, and when its classes were last written.
type Placed<'p> = (&'p Path, Millis, SourceFile);

impl<'d> Draft<'d> {
    pub fn new(project: &'d Project, classes: &'d [Compiled], notices: Vec<(Topic, String)>) -> Self {
        let mut by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        classes.iter().enumerate().for_each(|(at, class)| by_name.entry(&class.name).or_default().push(at));
        Self { project, classes, by_name, evidence: classes.iter().map(|_| Evidence::default()).collect(), notices }
    }

    pub fn add_recorded(&mut self, index: &TaskIndex, runs: &'d BTreeMap<&str, Vec<Runs>>) {
        let class_path: Vec<PathBuf> =
            index.context.class_path.iter().map(|entry| self.project.resolve(entry)).collect();
        for (name, runs) in runs {
            // The one that the task's JVM loads, from its folder or from its module's jar.
            let position = |at: &&usize| {
                let class = &self.classes[**at];
                let is_its_jar = |entry: &PathBuf| {
                    self.project.owns(entry) && entry.ancestors().skip(2).take(2).any(|up| up == class.module)
                };
                let in_folder = class_path.iter().position(|entry| class.file.starts_with(entry));
                in_folder.or_else(|| class_path.iter().position(is_its_jar)).unwrap_or(usize::MAX)
            };
            let Some(candidates) = self.by_name.get(name) else { continue };
            let chosen = if candidates.len() > 1 { candidates.iter().min_by_key(position) } else { None };
            self.evidence[*chosen.unwrap_or(&candidates[0])].recorded.extend(runs);
            if runs.iter().any(Runs::is_migrated) {
                self.notices.push((Topic::MigratedRecords, index.context.task.clone()));
            }
        }
    }

    pub fn add_executed(&mut self, name: &str, runs: &'d Runs) {
        self.by_name.get(name).into_iter().flatten().for_each(|&at| self.evidence[at].recorded.push(runs));
    }

    pub fn add_imported(&mut self, data: &'d ClassData, versions: &'d Versions) {
        let (candidates, name) = (self.by_name.get(&*data.name), data.name.replace('/', "."));
        let Some(candidates) = candidates else { return self.notices.push((Topic::OtherClasses, name)) };
        let Some(bytes) = versions.get(data.id) else { return self.notices.push((Topic::UnknownVersions, name)) };
        let same: Vec<usize> = candidates.iter().copied().filter(|&at| self.classes[at].bytes == bytes).collect();
        for &at in if same.is_empty() { candidates } else { &same } {
            self.evidence[at].imported.push((data, bytes));
        }
    }

    pub fn files(&mut self, with_tests: bool) -> Result<Vec<Placed<'d>>> {
        let measured = self.classes.par_iter().zip(&self.evidence).map(|(class, evidence)| {
            let measured = evidence.measure(&class.bytes, with_tests);
            measured.with_context(|| format!("cannot measure {}", self.project.portable(&class.file)))
        });
        let mut measured: Vec<Option<Measured>> = measured.collect::<Result<_>>()?;
        inlined::credit_all(&mut measured);
        let mut files: BTreeMap<(&Path, String, String), (Millis, SourceFile)> = BTreeMap::new();
        for (compiled, measured) in self.classes.iter().zip(measured).filter_map(|(at, found)| Some((at, found?))) {
            let (package, name) = measured.source_path.rsplit_once('/').unwrap_or(("", &measured.source_path));
            let (built, file) = files.entry((compiled.module, package.into(), name.into())).or_default();
            (*built, file.package, file.name) = (modified(&compiled.file).max(*built), package.into(), name.into());
            for (&number, line) in measured.class.methods.iter().flat_map(|method| method.lines.range(1..)) {
                file.lines.entry(number).or_default().add(line);
            }
            file.classes.push(measured.class);
            self.notices.extend(measured.rough_methods.into_iter().map(|name| (Topic::RoughMethods, name)));
            self.notices.extend(measured.changed_methods.into_iter().map(|name| (Topic::ChangedMethods, name)));
        }
        Ok(files.into_iter().map(|((module, ..), (built, file))| (module, built, file)).collect())
    }

    pub fn with_sources(&mut self, mut files: Vec<Placed>, sources: &Sources) -> Result<Vec<Module>> {
        let doubts = files.par_iter_mut().map(|(module, built, file)| sources.attach(module, file, *built));
        let doubts: Vec<Result<bool>> = doubts.collect();
        let mut modules: Vec<Module> = vec![];
        for ((module, _, file), is_in_doubt) in files.into_iter().zip(doubts) {
            self.notices.extend(is_in_doubt?.then(|| (Topic::NewerSources, file.path())));
            let has_code = file.classes.iter().any(|class| !class.methods.is_empty());
            self.notices.extend((has_code && file.lines.is_empty()).then(|| (Topic::NoLines, file.path())));
            let name = self.project.portable(module);
            match modules.last_mut().filter(|last| last.name == name) {
                Some(last) => last.files.push(file),
                None => modules.push(Module { name, files: vec![file] }),
            }
        }
        Ok(modules)
    }

    /// A changed source without classes would pass any gate.
    pub fn note_uncompiled(&mut self, layout: &Layout, excluded: &[String], path: String) -> Result<()> {
        let file = self.project.resolve(&path);
        let (name, stem) = (path.rsplit('/').next().unwrap_or(&path), file.with_extension(""));
        let is_main = layout.sources.get(name).is_some_and(|files| files.contains(&file));
        let is_excluded = excluded.iter().any(|class| stem.ends_with(class.strip_suffix("Kt").unwrap_or(class)));
        if is_main && !is_excluded && !name.ends_with("-info.java") {
            let module = layout.module_of(&file);
            let of_module = self.classes.iter().filter(|class| Some(class.module) == module);
            let built = of_module.map(|class| modified(&class.file)).max();
            ensure!(built.is_none_or(|built| built >= modified(&file)), "{path} is not compiled yet; build again");
            self.notices.push((Topic::UncompiledSources, path));
        }
        Ok(())
    }
}
