//! How a test task is set up for one run.

use crate::{Digest, Millis, Name, Project, jdk};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Holds no value that could be a secret, only digests. Paths are [portable](Project::portable).
#[derive(Clone, Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct Context {
    /// Such as `core:test`.
    pub task: String,
    pub module: String,
    pub started: Millis,
    pub class_path: Vec<String>,
    /// The class-path folders that the build tool searches for tests.
    pub test_folders: Vec<String>,
    /// The test JVM's home, unless it is the JDK that the build runs on by default.
    pub toolchain: Option<String>,
    pub flags: Digest,
    pub runner: Digest,
    /// The system properties that the build sets.
    pub properties: BTreeMap<String, Digest>,
    /// The environment variables that the build sets or removes.
    pub variables: BTreeMap<String, Digest>,
    /// The build's own choice of tests. `None` when the agent was attached by hand and cannot know it.
    pub filters: Option<Digest>,
    /// For each top-level class in the test folders, a digest of what decides which tests it has.
    pub outlines: BTreeMap<Name, Digest>,
    pub sources: BTreeMap<String, Digest>,
}

/// What the selector hands to the agent.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub root: PathBuf,
    pub context: Context,
    /// The test JVM's environment as the selector foresees it, without what a launching shell adds.
    pub variables: BTreeMap<String, Digest>,
    /// The folder for the journal, if it is not the task's own.
    pub journals: Option<PathBuf>,
    /// The ids of the tests to drop. A test that is not listed runs.
    pub skip: Vec<String>,
    /// Classes and `Class#method`s in the order to run them. Those that are not listed come first.
    pub ranking: Option<Vec<String>>,
    /// Asks for a random order.
    pub seed: Option<u64>,
}

impl Plan {
    /// Runs every test, in the build's own order.
    pub fn new(root: PathBuf, context: Context, variables: BTreeMap<String, Digest>) -> Self {
        Self { root, context, variables, journals: None, skip: vec![], ranking: None, seed: None }
    }
}

impl Context {
    pub fn new(project: &Project, module: &Path, task: &str, java_home: &Path) -> Self {
        let (module, java_home) = (project.portable(module), jdk::home_of(java_home));
        Self {
            task: if module == "." { task.into() } else { format!("{module}:{task}") },
            module,
            started: crate::now(),
            toolchain: (Some(&java_home) != jdk::default_home().as_ref()).then(|| project.portable(&java_home)),
            ..Self::default()
        }
    }

    pub fn without_snapshots(&self) -> Self {
        let Self { task, module, class_path, test_folders, toolchain, properties, variables, .. } = self;
        Self {
            task: task.clone(),
            module: module.clone(),
            class_path: class_path.clone(),
            test_folders: test_folders.clone(),
            toolchain: toolchain.clone(),
            properties: properties.clone(),
            variables: variables.clone(),
            outlines: BTreeMap::new(),
            sources: BTreeMap::new(),
            ..*self
        }
    }

    pub fn java_home(&self, project: &Project) -> PathBuf {
        self.toolchain.as_ref().map(|home| project.resolve(home)).or_else(jdk::default_home).unwrap_or_default()
    }
}
