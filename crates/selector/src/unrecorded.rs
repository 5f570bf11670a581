//! The tests of modules that no run has recorded. A filter that left them out would skip them without evidence.

use crate::task::Loaded;
use crate::{Cause, Selection, maven};
use br_index::sources::{self, SourceKind};
use br_index::{Name, Project, is_module};
use std::collections::BTreeMap;

/// One selection for each such module, naming the test classes that its sources suggest.
pub fn unrecorded_modules(project: &Project, tasks: &[Loaded], for_integration: bool) -> Vec<Selection> {
    let task = if for_integration { "integration-test" } else { "test" };
    let mut walk = ignore::WalkBuilder::new(&project.root);
    walk.require_git(false)
        .filter_entry(|entry| !matches!(entry.file_name().to_str(), Some("src" | "target" | "node_modules")));
    let folders = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
    let modules = folders.map(ignore::DirEntry::into_path).filter(|folder| is_module(folder));
    let unrecorded =
        modules.filter(|module| tasks.iter().all(|task| task.index.context.module != project.portable(module)));
    let selections = unrecorded.map(|module| {
        let files = ignore::Walk::new(module.join("src/test")).flatten().map(ignore::DirEntry::into_path);
        let classes =
            files.filter(|file| sources::kind(&project.portable(file)) == Some(SourceKind::Code)).filter_map(|file| {
                let text = std::fs::read(&file).ok()?;
                let class = crate::edits::Edit::added(project.portable(&file), &text).main_class();
                let has_tests = || memchr::memmem::find(&text, b"@Test").is_some();
                maven::is_picked_up(task, crate::reason::simple(&class), has_tests).then(|| Name::from(class))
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
