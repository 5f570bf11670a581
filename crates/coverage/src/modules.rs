//! Finds the project's modules, their compiled classes and their sources.

use anyhow::{Context, Result};
use br_index::{Project, TaskIndex, is_module};
use globset::{Glob, GlobSetBuilder};
use ignore::{DirEntry, WalkBuilder};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const LANGUAGES: [&str; 4] = ["java", "kt", "groovy", "scala"];

pub(crate) struct Layout {
    /// Each module's folder, with the folders of its main classes.
    pub modules: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    /// The source files that are not tests, by name.
    pub sources: FxHashMap<String, Vec<PathBuf>>,
}

pub(crate) struct Compiled<'c> {
    pub module: &'c Path,
    pub name: String,
    pub file: PathBuf,
    pub bytes: Vec<u8>,
}

pub(crate) fn files_below(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let entries =
        WalkBuilder::new(folder).standard_filters(false).follow_links(true).sort_by_file_name(Ord::cmp).build();
    entries.flatten().filter(|entry| has_extension(entry, extensions)).map(DirEntry::into_path).collect()
}

fn has_extension(entry: &DirEntry, extensions: &[&str]) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_file())
        && entry.path().extension().is_some_and(|own| extensions.iter().any(|wanted| own == *wanted))
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// `inside` is relative to the root. A Java package may be called `build` too.
fn is_output(root: &Path, inside: &Path) -> bool {
    let folder = root.join(inside);
    matches!(name(inside), "target" | "build")
        && !is_module(&folder)
        && (folder.parent().is_some_and(is_module) || folder.join("classes").is_dir())
}

fn is_searched(root: &Path, inside: &Path) -> bool {
    let (own, above) = (name(inside), inside.parent().unwrap_or(inside));
    let is_for_tests = own.to_lowercase().contains("test");
    match own {
        _ if own.starts_with('.') => false,
        "node_modules" | "buildSrc" => false,
        _ if is_output(root, above) => own.starts_with("generated") && !is_for_tests,
        _ if name(above) == "src" => !(is_for_tests || own == "it") || is_module(&root.join(inside)),
        _ => true,
    }
}

impl Layout {
    pub fn find(project: &Project, indexes: &[&TaskIndex]) -> Self {
        let (mut layout, root) = (Self { modules: BTreeMap::new(), sources: FxHashMap::default() }, &project.root);
        let (mut walk, top) = (WalkBuilder::new(root), root.clone());
        walk.standard_filters(false).follow_links(true).filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            !is_folder || entry.path().strip_prefix(&top).is_ok_and(|inside| is_searched(&top, inside))
        });
        for entry in walk.build().flatten() {
            let path = entry.path();
            if has_extension(&entry, &LANGUAGES) {
                layout.sources.entry(name(path).into()).or_default().push(path.into());
            } else if entry.depth() > 0 && path.strip_prefix(root).is_ok_and(|inside| is_output(root, inside)) {
                let classes = path.join("classes");
                let by_language = classes.read_dir().into_iter().flatten().flatten().map(|at| at.path().join("main"));
                let folders = if name(path) == "target" { vec![classes.clone()] } else { by_language.collect() };
                folders.into_iter().for_each(|folder| layout.add(path.parent().unwrap_or(root), folder));
            }
        }
        // A build can put its classes elsewhere, which only a class path shows.
        let contexts = || indexes.iter().map(|index| &index.context);
        let tests: BTreeSet<&String> = contexts().flat_map(|context| &context.test_folders).collect();
        let entries: BTreeSet<&String> = contexts().flat_map(|context| &context.class_path).collect();
        for folder in entries.difference(&tests).map(|entry| project.resolve(entry)) {
            let is_known = layout.modules.values().flatten().any(|known| folder.starts_with(known));
            if let Some(module) = folder.ancestors().find(|up| up.starts_with(root) && is_module(up))
                && !is_known
                && !name(&folder).to_lowercase().contains("test")
            {
                layout.add(module, folder.clone());
            }
        }
        layout
    }

    fn add(&mut self, module: &Path, classes: PathBuf) {
        if classes.is_dir() {
            self.modules.entry(module.into()).or_default().insert(classes);
        }
    }

    /// The classes, and the names of those that a pattern excludes. Of a class for several Java releases, the base counts.
    pub fn read_classes(&self, excludes: &[String]) -> Result<(Vec<Compiled<'_>>, Vec<String>)> {
        let mut patterns = GlobSetBuilder::new();
        excludes.iter().try_for_each(|pattern| Glob::new(pattern).map(|glob| _ = patterns.add(glob)))?;
        let (patterns, mut classes, mut excluded) = (patterns.build()?, vec![], vec![]);
        for (module, folder) in self.modules.iter().flat_map(|(module, all)| all.iter().map(move |one| (module, one))) {
            let mut by_name = BTreeMap::new();
            for file in files_below(folder, &["class"]) {
                let inside = file.strip_prefix(folder)?.with_extension("");
                let path = inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
                match path.strip_prefix("META-INF/versions/").and_then(|rest| rest.split_once('/')) {
                    Some((_, name)) => _ = by_name.entry(name.to_owned()).or_insert(file),
                    None => _ = by_name.insert(path, file),
                }
            }
            for (name, file) in by_name {
                match patterns.is_match(&name) || patterns.is_match(format!("{name}.class")) {
                    true => excluded.push(name),
                    false => classes.push(Compiled { module, name, file, bytes: vec![] }),
                }
            }
        }
        classes.par_iter_mut().try_for_each(|Compiled { file, bytes, .. }| {
            std::fs::read(&file).map(|read| *bytes = read).with_context(|| format!("cannot read {}", file.display()))
        })?;
        Ok((classes, excluded))
    }

    /// The innermost module around a file.
    pub fn module_of<'p>(&self, file: &'p Path) -> Option<&'p Path> {
        file.ancestors().skip(1).find(|up| self.modules.contains_key(*up) || is_module(up))
    }
}
