//! The files that a build turns into classes and resources. A snapshot of them shows which edits are not compiled yet.

use crate::project::is_module;
use crate::world::measure_file;
use crate::{Context, Digest, FileView, Project};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SourceKind {
    Code,
    Resource,
    Build,
    /// Something else below `src`, from which a plugin may generate anything.
    Other,
}

/// What a build makes of a file, going by its portable path. `None` if nothing.
pub fn kind(path: &str) -> Option<SourceKind> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let folders: Vec<&str> = path.split('/').collect();
    match folders.iter().position(|&folder| folder == "src").map(|src| &folders[src + 1..]) {
        Some([_, folder, _, ..]) if folder.starts_with("resources") => Some(SourceKind::Resource),
        _ if matches!(name, "pom.xml" | "gradle.properties" | "lombok.config" | "libs.versions.toml")
            || name.ends_with(".gradle")
            || name.ends_with(".gradle.kts")
            || folders.iter().any(|&folder| matches!(folder, ".mvn" | "buildSrc")) =>
        {
            Some(SourceKind::Build)
        }
        _ if matches!(extension, "java" | "kt" | "groovy" | "scala") => Some(SourceKind::Code),
        Some(["site" | "changes" | "docs" | "media", _, ..] | [_, "javadoc", ..]) | None => None,
        Some(_) => Some(SourceKind::Other),
    }
}

/// The folders of the task's module and of the project's modules on its class path.
pub fn modules(project: &Project, context: &Context) -> BTreeSet<PathBuf> {
    let entries = context.class_path.iter().map(|entry| project.resolve(entry)).filter(|entry| project.owns(entry));
    let around = entries.filter_map(|entry| entry.ancestors().find(|up| is_module(up)).map(Path::to_path_buf));
    around.chain([project.resolve(&context.module)]).collect()
}

pub fn snapshot(project: &Project, context: &Context) -> BTreeMap<String, Digest> {
    let modules = modules(project, context);
    let mut files: Vec<PathBuf> = modules.iter().flat_map(|module| files_of(module, None)).collect();
    let parents: BTreeSet<&Path> = modules.iter().flat_map(|module| module.ancestors().skip(1)).collect();
    for parent in parents.into_iter().filter(|parent| parent.starts_with(&project.root)) {
        files.extend(
            [parent.into(), parent.join(".mvn"), parent.join("gradle")].iter().flat_map(|f| files_of(f, Some(1))),
        );
    }
    let sources = files.iter().map(|file| (project.portable(file), file)).filter(|(path, _)| kind(path).is_some());
    sources.map(|(path, file)| (path, measure_file(file, FileView::Content))).collect()
}

/// The files of one module, without its output and its submodules.
fn files_of(module: &Path, depth: Option<usize>) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(module);
    walk.standard_filters(false).follow_links(true).max_depth(depth).filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        let is_noise =
            matches!(&*name, "target" | "build" | "node_modules") || (name.starts_with('.') && name != ".mvn");
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let is_submodule = || entry.depth() <= 2 && name != "buildSrc" && is_module(entry.path());
        !(is_folder && ((entry.depth() == 1 && is_noise) || is_submodule()))
    });
    let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.map(ignore::DirEntry::into_path).collect()
}
