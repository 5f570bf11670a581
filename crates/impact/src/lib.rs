//! Finds the endpoints of a project's services, and those that a change reaches. It needs no recording.
//!
//! The compiled [`program`] gives the [`entry`] points and a [`graph`] of what affects what. Each of the [`changes`]
//! enters that graph somewhere, and a walk leads from there to the endpoints.

mod changes;
mod entry;
mod formats;
mod graph;
mod program;
mod result;
mod source;
mod sql;

pub use result::*;

use anyhow::Result;
use br_index::Project;
use changes::{Changes, File};
use graph::Graph;
use program::Program;
use std::path::PathBuf;

/// Every endpoint of every compiled module, sorted. `extra_annotations` mark entry points too, by full or simple name.
pub fn endpoints(project: &Project, extra_annotations: &[String]) -> Result<Vec<Endpoint>> {
    Ok(list(&entry::find(&Program::load(project)?, extra_annotations)))
}

/// The main class folders of all modules, as far as they are built.
pub fn class_folders(project: &Project) -> Result<Vec<PathBuf>> {
    Ok(program::modules::find(project).into_iter().flat_map(|module| module.class_folders).collect())
}

fn list(entries: &[entry::Entry]) -> Vec<Endpoint> {
    let mut endpoints: Vec<Endpoint> = entries.iter().map(|entry| entry.endpoint.clone()).collect();
    endpoints.dedup();
    endpoints
}

/// What the changes since the merge base with `base` reach, judged on the classes that are compiled now.
pub fn analyse(project: &Project, base: &str, extra_annotations: &[String]) -> Result<Impact> {
    let (changed, program) =
        rayon::join(|| br_selector::edits::changed_files(project, base), || Program::load(project));
    let (changed, mut program) = (changed?, program?);
    let files: Vec<File> = changed.iter().map(|changed| File::new(project, &program.modules, changed)).collect();
    let entries = entry::find(&program, extra_annotations);
    let graph = Graph::new(&program, &entries);
    let Changes { seeds, mut unanalysed, sources, .. } = Changes::of(&graph, project, &files)?;
    let mut endpoints = graph.affected(&seeds);

    if entry::removed::restore(&mut program, &files) {
        let is_kept = |old: &Endpoint| {
            let mut present = entries.iter().map(|entry| &entry.endpoint);
            present.any(|new| (new.kind, &new.name, &new.module) == (old.kind, &old.name, &old.module))
        };
        let removed = list(&entry::find(&program, extra_annotations)).into_iter().filter(|old| !is_kept(old));
        endpoints.extend(removed.map(|endpoint| removal(endpoint, &sources)));
        endpoints.sort_by(|a, b| a.endpoint.cmp(&b.endpoint));
    }
    unanalysed.sort_by(|a, b| a.file.cmp(&b.file));
    let class_folders = program.modules.iter().flat_map(|module| module.class_folders.clone()).collect();
    Ok(Impact { endpoints, unanalysed, changed: sources, class_folders })
}

fn removal(endpoint: Endpoint, sources: &[ChangedSource]) -> Affected {
    let Handler { class, method, .. } = &endpoint.handler;
    let stem = format!("{}.", class.split('$').next().unwrap_or(class));
    let file = sources.iter().find(|source| source.source_path.starts_with(&stem));
    let file = file.map(|source| Step { kind: StepKind::File, name: source.path.clone() });
    let name = format!("{}.{method}", program::simple_name(class).replace('$', "."));
    let path = file.into_iter().chain([Step { kind: StepKind::Method, name }]).collect();
    Affected { endpoint, path, by_branch: false, is_removed: true }
}
