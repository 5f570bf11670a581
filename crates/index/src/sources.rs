//! The files that a build turns into classes and resources. A snapshot of them shows which edits are not compiled yet.

use crate::project::is_module;
use crate::world::measure_content;
use crate::{Context, Digest, Project};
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
    let shared = project.shared();
    let builder = |entry: &str| {
        let path = Some(project.resolve(entry)).filter(|path| project.owns(path))?;
        path.ancestors().find(|up| is_module(up)).map(Path::to_path_buf)
    };
    let builders = context.class_path.iter().filter_map(|entry| shared.builders.get(entry, || builder(entry)));
    builders.chain([project.resolve(&context.module)]).collect()
}

pub fn snapshot(project: &Project, context: &Context) -> BTreeMap<String, Digest> {
    let (shared, modules) = (project.shared(), modules(project, context));
    let measure = |files: Vec<PathBuf>| {
        let sources = files.iter().map(|file| (project.portable(file), file)).filter(|(path, _)| kind(path).is_some());
        sources.map(|(path, file)| (path, measure_content(file))).collect()
    };
    let of_modules = modules.iter().map(|module| shared.sources.get(module, || measure(files_of(module, None))));
    let parents: BTreeSet<&Path> = modules.iter().flat_map(|module| module.ancestors().skip(1)).collect();
    let parents = parents.into_iter().filter(|parent| parent.starts_with(&project.root));
    let of_parents = parents.map(|parent| shared.build_files.get(parent, || measure(build_files_in(parent))));
    let lists: Vec<_> = of_modules.chain(of_parents).collect();
    lists.iter().flat_map(|list| list.iter().cloned()).collect()
}

fn build_files_in(parent: &Path) -> Vec<PathBuf> {
    let own = [parent.into(), parent.join(".mvn")].into_iter().flat_map(|folder: PathBuf| files_of(&folder, Some(1)));
    own.chain(BUILD_LOGIC.iter().chain(&["gradle"]).flat_map(|folder| files_of(&parent.join(folder), None))).collect()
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
