//! A project's modules, and which of them can run in one service.

use crate::formats::{self, xml::Element};
use br_index::{Project, is_module};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub type ModuleId = usize;

pub struct Module {
    pub folder: PathBuf,
    /// The folder, from the project's root.
    pub name: String,
    pub class_folders: Vec<PathBuf>,
    /// Itself, and the modules on its class path.
    pub needs: BTreeSet<ModuleId>,
    /// The modules that share some class path with it.
    pub service: BTreeSet<ModuleId>,
}

/// The root comes first, and a folder before those below it.
pub fn find(project: &Project) -> Vec<Module> {
    let mut walk = ignore::WalkBuilder::new(&project.root);
    walk.standard_filters(false).hidden(true).sort_by_file_name(Ord::cmp).filter_entry(|entry| {
        let is_passed_over = match entry.file_name().to_str() {
            Some("src" | "target" | "build") => !is_module(entry.path()),
            Some("node_modules" | "buildSrc") => true,
            _ => false,
        };
        entry.file_type().is_some_and(|kind| kind.is_dir()) && !is_passed_over
    });
    let folders = walk.build().flatten().map(ignore::DirEntry::into_path);
    // A Gradle subproject needs no build file of its own.
    let folders = folders.filter(|it| *it == project.root || is_module(it) || it.join("src/main").is_dir());
    let module = |(id, folder): (ModuleId, PathBuf)| {
        let gradle = ["java", "kotlin", "groovy", "scala"].map(|language| format!("build/classes/{language}/main"));
        let candidates = ["target/classes".into()].into_iter().chain(gradle).map(|inside| folder.join(inside));
        let class_folders = candidates.filter(|candidate| candidate.is_dir()).collect();
        let name = project.portable(&folder);
        Module { folder, name, class_folders, needs: [id].into(), service: BTreeSet::new() }
    };
    let mut modules: Vec<Module> = folders.enumerate().map(module).collect();
    add_maven_needs(&mut modules);
    add_gradle_needs(&mut modules);
    modules
}

fn text_of(file: &Path) -> Option<String> {
    Some(formats::text(&std::fs::read(file).ok()?))
}

fn add_maven_needs(modules: &mut [Module]) {
    let pom = |module: &Module| Element::parse(&text_of(&module.folder.join("pom.xml"))?).ok();
    let poms: Vec<Option<Element>> = modules.iter().map(pom).collect();
    let artifact = |element: &Element| Some(element.child("artifactId")?.text());
    let artifacts: Vec<Option<String>> = poms.iter().map(|pom| artifact(pom.as_ref()?)).collect();
    for (module, pom) in modules.iter_mut().zip(&poms) {
        let Some(pom) = pom else { continue };
        let profiles = pom.child("profiles").into_iter().flat_map(Element::elements);
        let lists = profiles.chain([pom]).filter_map(|holder| holder.child("dependencies"));
        let used = lists.flat_map(Element::elements).filter(|dependency| !is_for_tests(dependency));
        let names: Vec<Option<String>> = used.chain(pom.child("parent")).filter_map(artifact).map(Some).collect();
        module.needs.extend((0..artifacts.len()).filter(|&other| names.contains(&artifacts[other])));
    }
}

pub fn is_for_tests(dependency: &Element) -> bool {
    dependency.child("scope").is_some_and(|scope| scope.text() == "test")
}

fn add_gradle_needs(modules: &mut [Module]) {
    // A project is named as `project(":a:order-api")` or as `projects.a.orderApi`.
    let plain = |name: &str| name.replace(['-', '_'], "").to_lowercase();
    let names: Vec<String> = modules.iter().map(|module| plain(super::simple_name(&module.name))).collect();
    for module in modules {
        let scripts = ["build.gradle", "build.gradle.kts"].map(|name| text_of(&module.folder.join(name)));
        for line in scripts.iter().flatten().flat_map(|script| script.lines()) {
            let line = plain(line.trim());
            let Some((_, named)) = line.split_once("project").filter(|_| !line.starts_with("test")) else { continue };
            let words: Vec<&str> = named.split(|c: char| !c.is_alphanumeric()).collect();
            module.needs.extend((0..names.len()).filter(|&other| words.contains(&&*names[other])));
        }
    }
}

/// Makes `needs` transitive, and works out the services.
pub fn close(modules: &mut [Module]) {
    for id in 0..modules.len() {
        let mut pending: Vec<ModuleId> = modules[id].needs.iter().copied().collect();
        while let Some(needed) = pending.pop() {
            let further = modules[needed].needs.clone();
            pending.extend(further.into_iter().filter(|&other| modules[id].needs.insert(other)));
        }
    }
    for id in 0..modules.len() {
        let needs = modules[id].needs.clone();
        needs.iter().for_each(|&needed| modules[needed].service.extend(&needs));
    }
}
