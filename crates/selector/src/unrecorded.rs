//! Tests that no run has recorded.

use crate::{Cause, Selection, maven};
use br_index::sources::{self, SourceKind};
use br_index::{Millis, Name, Project, is_module};
use memchr::memmem::find_iter;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The folders with a build file or, as a Gradle project needs none, with tests. Not those that git ignores.
pub fn modules_in(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.require_git(false)
        .filter_entry(|entry| !matches!(entry.file_name().to_str(), Some("src" | "target" | "node_modules")));
    let folders = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
    folders.map(ignore::DirEntry::into_path).filter(|folder| is_module(folder) || folder.join("src/test").is_dir())
}

/// Whether an XML report below a folder shows a test that has run since then.
pub fn tests_ran_in(folder: &Path, since: Millis) -> bool {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).hidden(true).filter_entry(|entry| {
        !matches!(entry.file_name().to_str(), Some("src" | "classes" | "test-classes" | "resources" | "node_modules"))
    });
    let is_new_report = |file: &ignore::DirEntry| {
        let name = file.file_name().as_encoded_bytes();
        let written = || file.metadata().ok()?.modified().ok().map(br_index::millis);
        name.starts_with(b"TEST-") && name.ends_with(b".xml") && written() > Some(since)
    };
    let mut reports = walk.build().flatten().filter(is_new_report).filter_map(|file| std::fs::read(file.path()).ok());
    reports.any(|xml| find_iter(&xml, b"<testcase").count() > find_iter(&xml, b"<skipped").count())
}

/// One selection for each module that is not among the `recorded`, naming the test classes that its sources suggest.
/// A filter that left them out would skip them without evidence.
pub fn unrecorded_modules(project: &Project, recorded: &[String], for_integration: bool) -> Vec<Selection> {
    let task = if for_integration { "integration-test" } else { "test" };
    let unrecorded = modules_in(&project.root).filter(|module| !recorded.contains(&project.portable(module)));
    let selections = unrecorded.map(|module| {
        let files = ignore::Walk::new(module.join("src/test")).flatten().map(ignore::DirEntry::into_path);
        let classes =
            files.filter(|file| sources::kind(&project.portable(file)) == Some(SourceKind::Code)).filter_map(|file| {
                let text = std::fs::read(&file).ok()?;
                let class = crate::edits::Edit::added(project.portable(&file), &text).main_class();
                let has_tests = || memchr::memmem::find(&text, b"@Test").is_some();
                let is_gradles = !module.join("pom.xml").exists();
                let is_picked_up = maven::is_picked_up(task, crate::reason::simple(&class), has_tests);
                (is_picked_up || (is_gradles && has_tests())).then(|| Name::from(class))
            });
        let open = classes.map(|class| (class, Cause::New.because("its module has never been recorded"))).collect();
        Selection {
            task: format!("{}:{task}", project.portable(&module)),
            verdicts: BTreeMap::new(),
            open,
            settled: Default::default(),
        }
    });
    selections.filter(|selection| !selection.open.is_empty()).collect()
}
