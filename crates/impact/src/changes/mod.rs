//! Turns each changed file into the places where it enters the graph.

mod code;
mod copies;
mod losses;
mod members;
mod resources;
mod settings;

use crate::formats::{self, xml::Element};
use crate::graph::{Graph, Node, Seed};
use crate::program::{ModuleId, extension, modules, simple_name};
use crate::source::texts;
use crate::{ChangedSource, Step, StepKind, Unanalysed};
use anyhow::Result;
use br_index::Project;
use br_index::sources::{self, SourceKind};
use br_selector::edits::{Changed, tokens};

const PROSE: &[&str] = &["md", "markdown", "adoc", "rst", "txt", "png", "jpg", "jpeg", "gif", "svg", "pdf", "iml"];
/// The parts of a POM that do not go into a service.
const POM_PROSE: &[&str] =
    &["developers", "contributors", "licenses", "scm", "issueManagement", "organization", "description", "reporting"];

pub struct Changes<'c> {
    graph: &'c Graph<'c>,
    project: &'c Project,
    pub seeds: Vec<Seed>,
    pub unanalysed: Vec<Unanalysed>,
    pub sources: Vec<ChangedSource>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Main,
    /// Tests, build output, and the settings of tools.
    Inert,
    Elsewhere,
}

/// A changed file with its texts, which are empty where it does not exist.
pub struct File<'f> {
    pub changed: &'f Changed,
    pub path: &'f str,
    pub old: String,
    pub new: String,
    /// `None` outside the project.
    pub module: Option<ModuleId>,
    pub place: Place,
}

impl<'f> File<'f> {
    pub fn new(project: &Project, all: &[modules::Module], changed: &'f Changed) -> Self {
        let file = project.resolve(&changed.path);
        let module = all.iter().rposition(|module| file.starts_with(&module.folder));
        let inside = module.and_then(|module| file.strip_prefix(&all[module].folder).ok()).unwrap_or(&file);
        let folders: Vec<&str> = inside.parent().into_iter().flatten().filter_map(|name| name.to_str()).collect();
        let is_test = |set: &str| set.to_lowercase().contains("test") || matches!(set, "it" | "jmh" | "site" | "docs");
        // The folder of a deleted module is no longer known as one.
        let set = folders.windows(2).find(|pair| pair[0] == "src").map(|pair| pair[1]);
        let place = match (set, folders.first()) {
            (_, Some(&("target" | "build"))) if module.is_some() => Place::Inert,
            (_, Some(&"buildSrc")) => Place::Elsewhere,
            (Some("main"), _) => Place::Main,
            (Some(set), _) if is_test(set) => Place::Inert,
            (_, Some(&("test" | "tests" | "docs"))) => Place::Inert,
            _ if folders.iter().any(|it| it.starts_with('.') && *it != ".mvn") && module.is_some() => Place::Inert,
            _ => Place::Elsewhere,
        };
        let [old, new] =
            [&changed.before, &changed.after].map(|it| it.as_deref().map(formats::text).unwrap_or_default());
        Self { changed, path: &changed.path, old, new, module, place }
    }

    pub fn is_code(&self) -> bool {
        sources::kind(self.path) == Some(SourceKind::Code) && self.module.is_some() && self.place != Place::Inert
    }
}

fn at(path: &str, line: Option<u64>) -> Step {
    Step { kind: StepKind::File, name: line.map_or(path.into(), |line| format!("{path}:{line}")) }
}

impl<'c> Changes<'c> {
    pub fn of(graph: &'c Graph<'c>, project: &'c Project, files: &[File]) -> Result<Self> {
        let mut changes = Self { graph, project, seeds: vec![], unanalysed: vec![], sources: vec![] };
        let is_changed = |file: &&File| {
            let Changed { before, after, is_folder, .. } = file.changed;
            file.place != Place::Inert && (*is_folder || file.old != file.new || before.is_some() != after.is_some())
        };
        let (code, others): (Vec<&File>, Vec<&File>) = files.iter().filter(is_changed).partition(|file| file.is_code());
        changes.add_code(&code)?;
        for file in others {
            let is_build = sources::kind(file.path) == Some(SourceKind::Build) || file.path.ends_with(".versions.toml");
            if file.changed.is_folder {
                changes.add_all_below(file, "it is a Git submodule, whose own changes are not read");
            } else if is_build && file.module.is_some() {
                changes.add_build_file(file);
            } else if !changes.add_resource(file) && !is_prose(file) {
                changes.give_up(file, "no rule knows what this kind of file does");
            }
        }
        Ok(changes)
    }

    fn add(&mut self, origin: &[Step], by_branch: bool, nodes: impl IntoIterator<Item = Node>) {
        self.seeds.extend(nodes.into_iter().map(|node| Seed { node, origin: origin.to_vec(), by_branch }));
    }

    fn give_up(&mut self, file: &File, why: &str) {
        self.unanalysed.push(Unanalysed { file: file.path.into(), why: why.into() });
    }

    /// The services of the file's module. A file outside `src/main` stands for the modules below it too.
    fn services(&self, file: &File) -> Vec<Node> {
        let all = &self.graph.program.modules;
        let own = file.module.unwrap_or_default();
        let is_below = |other: ModuleId| file.place != Place::Main && all[other].folder.starts_with(&all[own].folder);
        // Build logic has no module of its own that anything depends on.
        let is_logic = all[own].name.contains("build-logic");
        (0..all.len()).filter(|&other| other == own || is_logic || is_below(other)).map(Node::Service).collect()
    }

    fn add_all_below(&mut self, file: &File, why: &str) {
        self.add(&[at(file.path, None)], false, self.services(file));
        self.give_up(file, &format!("{why}, so it counts for every endpoint"));
    }

    fn add_build_file(&mut self, file: &File) {
        let is_same = if extension(file.path) == "xml" {
            let meaning = |text: &str| {
                let mut pom = Element::parse(text).ok()?;
                pom.prune(&|it| {
                    let is_empty = it.name == "dependencies" && it.children.is_empty();
                    POM_PROSE.contains(&&*it.name) || modules::is_for_tests(it) || is_empty
                });
                Some(pom)
            };
            meaning(&file.old).is_some_and(|old| Some(old) == meaning(&file.new))
        } else if file.path.contains(".gradle") {
            let meaning = |text| {
                let all = tokens(text);
                // A line such as `testImplementation("a:b:1")` that closes its brackets.
                let is_for_tests = |line: &[crate::source::Token]| {
                    matches!(line[0].text, "testImplementation" | "testRuntimeOnly" | "testCompileOnly")
                        && !line.iter().any(|token| matches!(token.text, "{" | ";"))
                };
                Vec::from_iter(all.chunk_by(|a, b| a.line == b.line).filter(|line| !is_for_tests(line)).flat_map(texts))
            };
            meaning(&file.old) == meaning(&file.new)
        } else {
            let is_meant = |line: &&str| !line.is_empty() && !line.starts_with('#');
            file.old.lines().map(str::trim).filter(is_meant).eq(file.new.lines().map(str::trim).filter(is_meant))
        };
        if !is_same {
            self.add(&[at(file.path, None)], false, self.services(file));
        }
    }
}

fn is_prose(file: &File) -> bool {
    let name = simple_name(file.path);
    let is_tool = name.starts_with('.') && !name.starts_with(".env") || name.starts_with("br-select.");
    let is_notice = ["README", "LICENSE", "NOTICE", "CHANGELOG", "CODEOWNERS"].iter().any(|it| name.starts_with(it));
    is_tool || is_notice || (file.place != Place::Main && PROSE.contains(&&*extension(name).to_lowercase()))
}
