//! From a project to its report.

use crate::draft::Draft;
use crate::imported::{self, Versions};
use crate::modules::Layout;
use crate::notice::{Notice, Topic};
use crate::report::{Report, TestRun};
use crate::sources::Sources;
use crate::{change, recorded};
use anyhow::{Result, ensure};
use br_index::{Outcome, Project, TaskIndex, World};
use br_selector::lookup::standing;
use rayon::prelude::*;
use std::path::PathBuf;

#[derive(Default)]
pub struct Request {
    /// Marks the lines that have changed since the merge base with this revision.
    pub base: Option<String>,
    /// JaCoCo's files, or folders of them.
    pub exec_files: Vec<PathBuf>,
    /// Folders and archives with the other versions of the classes that those files speak of.
    pub other_classes: Vec<PathBuf>,
    /// What ran outside tests, as in traced services.
    pub executed: Vec<recorded::Executed>,
    /// Patterns for the class files to leave out, such as `**/dto/**`.
    pub excludes: Vec<String>,
    /// Whether each line lists the tests that ran it.
    pub with_tests: bool,
}

/// Measures the classes that are compiled now, by what the indexes and JaCoCo's files say.
pub fn measure(project: &Project, indexes: &[&TaskIndex], request: &Request) -> Result<Report> {
    let old_texts = request.base.as_ref().map(|base| change::old_texts(project, base)).transpose()?;
    let data = imported::read(&request.exec_files)?;
    let layout = Layout::find(project, indexes);
    let (classes, excluded) = layout.read_classes(&request.excludes)?;
    ensure!(!classes.is_empty(), "there is no compiled class to report on in {}; build first", project.root.display());

    let (mut tests, mut stale, mut footprints) = (vec![], vec![], vec![]);
    let moment = project.clone().at_one_moment();
    let standings = indexes.par_iter().map(|index| {
        let standing = standing(index, &World::new(moment.clone(), index.context.without_snapshots()));
        (recorded::footprints(index, &standing), standing)
    });
    for (own, standing) in standings.collect::<Vec<_>>() {
        footprints.push((tests.len() as u32, own));
        for test in standing {
            let (name, failed) = (test.test.name.to_string(), test.record.outcome == Outcome::Failed);
            stale.extend(test.is_stale.then(|| (Topic::StaleTests, name.clone())));
            tests.push(TestRun { name, failed });
        }
    }
    let runs = indexes.iter().zip(&footprints).map(|(index, (first, all))| recorded::by_class(index, all, *first));
    let runs: Vec<_> = runs.collect();
    let wanted = data.values().flatten().map(|class| class.id).collect();
    let recorded = indexes.iter().flat_map(|index| &index.classes).map(|class| &class.bytes[..]);
    let recorded = recorded.chain(request.executed.iter().map(|class| &class.bytes[..]));
    let known = classes.iter().map(|class| &class.bytes[..]).chain(recorded).filter(|_| !data.is_empty());
    let versions = Versions::find(&wanted, known.collect(), &request.other_classes)?;
    let executed: Vec<_> = request.executed.iter().map(|class| (&*class.name, class.runs())).collect();

    let mut draft = Draft::new(project, &classes, stale);
    indexes.iter().zip(&runs).for_each(|(index, runs)| draft.add_recorded(index, runs));
    executed.iter().for_each(|(name, runs)| draft.add_executed(name, runs));
    data.values().flatten().for_each(|class| draft.add_imported(class, &versions));
    let files = draft.files(request.with_tests)?;
    let mut modules = draft.with_sources(files, &Sources::new(project, &layout, indexes))?;
    if let Some(mut old_texts) = old_texts {
        for file in modules.iter_mut().flat_map(|module| &mut module.files) {
            old_texts.remove(&file.path()).inspect(|old| change::mark(file, old));
        }
        for path in old_texts.into_keys() {
            draft.note_uncompiled(&layout, &excluded, path)?;
        }
    }
    let name = project.root.file_name().unwrap_or_default().to_string_lossy().into();
    Ok(Report { name, base: request.base.clone(), modules, tests, notices: Notice::gather(draft.notices) })
}
