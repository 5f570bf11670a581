//! What `init` leaves in a project: a line in a build file, which may be committed and does nothing by itself, and
//! the files that it loads, which stay on this machine.

use crate::build_tool::Tool;
use crate::payload::{self, MAVEN_JAR};
use anyhow::{Context, Result};
use br_index::{Project, Store};
use std::path::{Path, PathBuf};

const FOLDER: &str = "hook";
const SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];

/// A build, as its own tool sees it. The project around it may hold more than one.
pub struct Build {
    pub tool: Tool,
    pub root: PathBuf,
}

impl Build {
    /// A folder can belong to a Maven and a Gradle build at once.
    pub fn around(folder: &Path) -> Vec<Self> {
        let project = Project::around(folder);
        let with = |names: &[&str]| -> Vec<&Path> {
            let folders = folder.ancestors().take_while(|above| above.starts_with(&project.root));
            folders.filter(|above| names.iter().any(|name| above.join(name).exists())).collect()
        };
        let maven = with(&["pom.xml"]).pop().map(|outermost| *with(&[".mvn"]).first().unwrap_or(&outermost));
        let gradle = [with(&SETTINGS), with(&["build.gradle", "build.gradle.kts"])].concat().first().copied();
        let roots = [(Tool::Maven, maven), (Tool::Gradle, gradle)];
        roots.into_iter().filter_map(|(tool, root)| Some(Self { tool, root: root?.into() })).collect()
    }

    /// The file that has the line, or is to have it.
    pub fn settings(&self) -> PathBuf {
        let exists = |name: &&str| self.root.join(name).exists();
        self.root.join(match self.tool {
            // What is defined there would override ours.
            Tool::Maven if br_selector::hook_line::defines_extensions(&self.root.join(".mvn/maven.config")) => {
                ".mvn/maven.config"
            }
            Tool::Maven => ".mvn/jvm.config",
            Tool::Gradle => {
                let fitting = SETTINGS[usize::from(exists(&"build.gradle.kts"))];
                SETTINGS.into_iter().find(exists).unwrap_or(fitting)
            }
        })
    }

    /// Maven 3.8 looks for an extension only in the folder where it is started, which can be any module's.
    fn places(&self) -> Vec<Project> {
        let modules = br_selector::modules_in(&self.root).filter(|module| module.join("pom.xml").is_file());
        let modules = modules.filter(|module| self.tool == Tool::Maven && *module != self.root);
        [self.root.clone()].into_iter().chain(modules).map(Project::at).collect()
    }

    fn files(&self) -> Vec<(&'static str, &'static [u8])> {
        match self.tool {
            Tool::Maven => vec![(MAVEN_JAR, br_shim::MAVEN_EXTENSION)],
            Tool::Gradle => [&br_shim::GRADLE_HOOK[..], &[br_shim::GRADLE_ATTACHMENT]].concat(),
        }
    }

    pub fn folder(&self) -> PathBuf {
        Store::root(&Project::at(self.root.clone())).join(FOLDER)
    }

    pub fn is_installed(&self) -> bool {
        self.files().iter().all(|(name, _)| self.folder().join(name).exists())
    }

    pub fn install(&self) -> Result<()> {
        for place in self.places() {
            let folder = Store::create(&place, FOLDER)?;
            self.files().iter().try_for_each(|(name, bytes)| payload::put(&folder.join(name), bytes))?;
        }
        payload::name_executable(&self.folder())
    }

    /// Leaves the records.
    pub fn uninstall(&self) -> Result<()> {
        for store in self.places().iter().map(Store::root).filter(|store| store.join(FOLDER).exists()) {
            let remove = |folder: &Path| {
                std::fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))
            };
            remove(&store.join(FOLDER))?;
            if store.read_dir()?.flatten().all(|entry| entry.file_name() == ".gitignore") {
                remove(&store)?;
            }
        }
        Ok(())
    }
}

/// The root of the build that has this hook folder.
pub fn root_of(folder: &Path) -> PathBuf {
    folder.ancestors().nth(2).unwrap_or(folder).into()
}

/// Replaces the files of another version of br-select. Returns whether there were any.
pub fn refresh(root: &Path) -> Result<bool> {
    let builds = [Tool::Maven, Tool::Gradle].map(|tool| Build { tool, root: root.into() });
    let is_stale = |build: &&Build| {
        let differs =
            |(name, bytes): &(&str, &[u8])| std::fs::read(build.folder().join(name)).is_ok_and(|is| is != *bytes);
        build.files().iter().any(differs)
    };
    let stale: Vec<&Build> = builds.iter().filter(is_stale).collect();
    stale.iter().try_for_each(|build| build.install())?;
    Ok(!stale.is_empty())
}
