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

/// The folders in which a Gradle build keeps its own plugins.
const BUILD_LOGIC: [&str; 2] = ["buildSrc", "build-logic"];

pub fn is_build_logic(path: &str) -> bool {
    path.split('/').any(|folder| BUILD_LOGIC.contains(&folder))
}

/// What a build makes of a file, going by its portable path. `None` if nothing.
pub fn kind(path: &str) -> Option<SourceKind> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let folders: Vec<&str> = path.split('/').collect();
    match folders.iter().position(|&folder| folder == "src").map(|src| &folders[src + 1..]) {
        _ if is_build_logic(path) => Some(SourceKind::Build),
        Some([_, folder, _, ..]) if folder.starts_with("resources") => Some(SourceKind::Resource),
        _ if matches!(name, "pom.xml" | "gradle.properties" | "gradle-wrapper.properties" | "lombok.config")
            || [".gradle", ".gradle.kts", ".lockfile", ".versions.toml"].iter().any(|end| name.ends_with(end))
            || folders.contains(&".mvn") =>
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
        files.extend([parent.into(), parent.join(".mvn")].iter().flat_map(|folder| files_of(folder, Some(1))));
        files.extend(BUILD_LOGIC.iter().chain(&["gradle"]).flat_map(|folder| files_of(&parent.join(folder), None)));
    }
    let sources = files.iter().map(|file| (project.portable(file), file)).filter(|(path, _)| kind(path).is_some());
    sources.map(|(path, file)| (path, measure_file(file, FileView::Content))).collect()
}

/// The files of one module, without its output and its submodules.
fn files_of(module: &Path, depth: Option<usize>) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(module);
    let outside = module.parent().unwrap_or(module).to_path_buf();
    walk.standard_filters(false).follow_links(true).max_depth(depth).filter_entry(move |entry| {
        let name = entry.file_name().to_string_lossy();
        let path = || entry.path().strip_prefix(&outside).unwrap_or(entry.path()).to_string_lossy();
        let is_noise =
            matches!(&*name, "target" | "build" | "node_modules") || (name.starts_with('.') && name != ".mvn");
        // The build logic is a build of its own, with its own output.
        let is_noise = is_noise && (entry.depth() == 1 || (is_build_logic(&path()) && !path().contains("/src/")));
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let is_submodule = || entry.depth() <= 2 && is_module(entry.path()) && !is_build_logic(&path());
        !(is_folder && (is_noise || is_submodule()))
    });
    let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.map(ignore::DirEntry::into_path).collect()
}
