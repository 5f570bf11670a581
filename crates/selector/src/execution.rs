//! One test task as a build tool's shim describes it, whichever tool that is.

use crate::diagnosis::Obstacle;
use crate::gradle::TestTask;
use crate::maven::Surefire;
use crate::task::Reports;
use anyhow::{Result, ensure};
use br_classfile::Digester;
use br_index::{Context, Digest, FileView, Input, Name, Project, World};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// What is on the class path also decides how tests are found.
const DISCOVERY_RESOURCES: [&str; 5] = [
    "META-INF/services/org.junit.platform.engine.TestEngine",
    "META-INF/services/org.junit.platform.launcher.PostDiscoveryFilter",
    "junit-platform.properties",
    "org/junit/runner/JUnitCore.class",
    "org/testng/TestNG.class",
];

pub trait Execution {
    /// The task's name, such as `core:test`.
    fn name(&self, project: &Project) -> String;

    /// What runs the tests, with its version.
    fn runner(&self) -> String;

    /// Fails, with the cause, if the tests cannot be recorded.
    fn world(&self, project: &Project) -> Result<World>;

    /// Whether the user named the tests to run.
    fn names_tests(&self) -> bool;

    /// Whether the build tool came to every class that was not kept from it. `ending` is the shim's last message.
    fn saw_all_classes(&self, ending: &Description) -> bool;

    /// The build's own arguments for the test JVM.
    fn jvm_arguments(&self) -> Vec<String>;

    fn working_folder(&self) -> PathBuf;

    /// Where the JUnit XML reports go, unless they are switched off. The build tool has written its own by the time that
    /// the shim says that the task has ended, even if it forked no JVM, and waits until the selector exits.
    fn reports(&self) -> Option<Reports>;

    /// The changes, in the shim's words.
    fn answer(&self, changes: &Changes) -> Vec<(&'static str, String)>;

    /// The file that JaCoCo's agent writes, if the build attaches it.
    fn jacoco_file(&self) -> Option<PathBuf> {
        self.jacoco_option("output", "file").filter(|output| output == "file")?;
        Some(self.working_folder().join(self.jacoco_option("destfile", "jacoco.exec")?))
    }

    /// `None` if the build does not attach JaCoCo's agent.
    fn jacoco_option(&self, name: &str, default: &str) -> Option<String> {
        let arguments = self.jvm_arguments();
        let agents = arguments.iter().filter_map(|argument| argument.strip_prefix("-javaagent:"));
        let (_, options) =
            agents.map(|agent| agent.split_once('=').unwrap_or((agent, ""))).find(|(jar, _)| jar.contains("jacoco"))?;
        let options = format!(",{options}");
        let value = options.split_once(&format!(",{name}=")).map_or(default, |(_, rest)| rest);
        // A comma ends a value only if another option follows it.
        let is_option = |text: &str| text.split_once('=').is_some_and(|(key, _)| key.chars().all(char::is_alphabetic));
        let end = value.match_indices(',').map(|(at, _)| at).find(|at| is_option(&value[at + 1..]));
        Some(value[..end.unwrap_or(value.len())].into())
    }
}

/// What the selector wants of one execution.
pub struct Changes<'c> {
    /// They go before the build's own, so that Mockito's rewriting comes after the agent's.
    pub jvm_arguments: Vec<String>,
    /// The top-level classes to keep from the test JVM, with those nested in them.
    pub excluded: &'c BTreeSet<Name>,
}

/// A message from the shim: keys, each with its values in order.
#[derive(Default)]
pub struct Description(BTreeMap<String, Vec<String>>);

impl FromIterator<(String, String)> for Description {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(pairs: I) -> Self {
        let mut values: BTreeMap<String, Vec<String>> = BTreeMap::new();
        pairs.into_iter().for_each(|(key, value)| values.entry(key).or_default().push(value));
        Self(values)
    }
}

impl Description {
    pub fn into_execution(self) -> Box<dyn Execution> {
        if self.one("tool") == Some("gradle") { Box::new(TestTask(self)) } else { Box::new(Surefire(self)) }
    }

    pub fn all(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], |values| values)
    }

    pub(crate) fn one(&self, key: &str) -> Option<&str> {
        self.all(key).first().map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub(crate) fn map(&self, key: &str) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        self.all(key).iter().filter_map(|pair| pair.split_once('='))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.0.iter().map(|(key, values)| (&**key, &**values))
    }

    /// Hashes a value, with the paths of this checkout and of the build tool's downloads taken out.
    pub(crate) fn digest(&self, project: &Project, value: &str) -> Digest {
        project.digest_value(&value.replace(self.one("repository").unwrap_or("\0"), "\0repository"))
    }
}

/// The parts of a task's configuration: the JVM's, the test runner's, and what decides which tests there are.
#[derive(Default)]
pub(crate) struct Digests {
    pub flags: Digester,
    pub runner: Digester,
    pub filters: Digester,
}

impl Digests {
    pub fn content(world: &World, file: &Path) -> Digest {
        world.measure(&Input::File(world.project.portable(&real(file)), FileView::Content))
    }

    /// Adds the system properties that are read before any test runs.
    pub fn add_properties(&mut self, world: &World) {
        for (key, value) in &world.context.properties {
            if br_index::jdk::reads_property(key) {
                self.flags.bytes(key).number(*value);
            } else if key.starts_with("junit.") || key.starts_with("testng.") {
                self.filters.bytes(key).number(*value);
            }
        }
    }

    pub fn complete(mut self, mut world: World) -> World {
        self.filters.number(self.runner.finish());
        for name in DISCOVERY_RESOURCES {
            self.filters.number(world.measure(&Input::Resources(name.into())));
        }
        (world.context.flags, world.context.runner, world.context.filters) =
            (self.flags.finish(), self.runner.finish(), Some(self.filters.finish()));
        world.take_snapshots();
        world
    }
}

/// Whether a task is likely to run a class that it has never been seen to run. Gradle, which keeps its classes in a
/// folder for each language and source set, goes by no name.
pub(crate) fn is_picked_up(context: &Context, simple_name: &str, has_tests: impl Fn() -> bool) -> bool {
    let is_gradles = context.test_folders.iter().any(|folder| folder.contains("classes/"));
    crate::maven::is_picked_up(&context.task, simple_name, &has_tests) || (is_gradles && has_tests())
}

pub(crate) fn refuse_debugger(is_attached: bool) -> Result<()> {
    ensure!(!is_attached, Obstacle::new("a debugger can change what they do", "run them without it to record them"));
    Ok(())
}

pub(crate) fn real(path: impl AsRef<Path>) -> PathBuf {
    path.as_ref().canonicalize().unwrap_or_else(|_| path.as_ref().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jacoco_file(arg_line: &str) -> Option<PathBuf> {
        let pairs = [("module", "/nowhere"), ("parameter.argLine", arg_line)];
        Description::from_iter(pairs.map(|(key, value)| (key.into(), value.into()))).into_execution().jacoco_file()
    }

    #[test]
    fn jacocos_file_is_read_from_its_options() {
        let agent = "-javaagent:/m/org.jacoco.agent.jar";
        assert_eq!(jacoco_file("-javaagent:/m/mockito.jar=destfile=jacoco.exec"), None);
        assert_eq!(jacoco_file(&format!("{agent}=output=tcpserver")), None);
        assert_eq!(jacoco_file(agent), Some("/nowhere/jacoco.exec".into()));
        assert_eq!(
            jacoco_file(&format!("-ea {agent}=append=true,destfile=b/t.exec")),
            Some("/nowhere/b/t.exec".into())
        );
        let odd = format!("\"{agent}=destfile=/a, b=c/t.exec,jmx=false\"");
        assert_eq!(jacoco_file(&odd), Some("/a, b=c/t.exec".into()));
    }
}
