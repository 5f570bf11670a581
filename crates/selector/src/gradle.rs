//! Reads a `Test` task's configuration, as the Gradle hook describes it, and says what to change in it.

use crate::diagnosis::Obstacle;
use crate::execution::{Changes, Description, Digests, Execution, real, refuse_debugger};
use crate::task::Reports;
use anyhow::{Context as _, Result, ensure};
use br_index::{ABSENT, Context, Digest, Project, World, outline};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// The variable that names the run folder.
pub const RUN_VARIABLE: &str = "BR_SELECT_RUN";

/// Settings that only decide which tests there are.
const FILTERS: [&str; 11] = [
    "excludeTests",
    "includeTests",
    "option.excludeCategories",
    "option.excludeEngines",
    "option.excludeGroups",
    "option.excludeTags",
    "option.includeCategories",
    "option.includeEngines",
    "option.includeTags",
    "scans",
    "testFolder",
];
/// Settings that can change what a test does, as can any other option of the framework.
const RUNNER: [&str; 6] = ["forkEvery", "framework", "inferModulePath", "tool", "version", "workingFolder"];

pub(crate) struct TestTask(pub Description);

impl Execution for TestTask {
    fn name(&self, project: &Project) -> String {
        self.context(project).map(|context| context.task).unwrap_or_default()
    }

    fn runner(&self) -> String {
        format!("Gradle {}", self.0.one("version").unwrap_or_default())
    }

    fn names_tests(&self) -> bool {
        !self.0.all("namedTests").is_empty()
    }

    fn saw_all_classes(&self, ending: &Description) -> bool {
        let failure = ending.one("failure");
        let may_have_stopped = self.is("failFast") && (failure.is_some() || self.is("ignoreFailures"));
        // Any other failure is a crash, a time-out or a cancelled build.
        let has_ended = failure.is_none_or(|failure| failure.starts_with("There were failing tests"));
        !self.names_tests() && !may_have_stopped && has_ended
    }

    fn jvm_arguments(&self) -> Vec<String> {
        self.0.all("argument").to_vec()
    }

    fn working_folder(&self) -> PathBuf {
        real(self.0.one("workingFolder").unwrap_or_default())
    }

    fn reports(&self) -> Option<Reports> {
        let folder = self.0.one("reports").filter(|_| self.is("writesReports"))?;
        Some(Reports { folder: folder.into(), suffix: String::new() })
    }

    fn world(&self, project: &Project) -> Result<World> {
        ensure!(!self.is("dryRun"), Obstacle::new("a dry run only pretends to run them", "leave out --test-dry-run"));
        let flags = || self.0.all("argument").iter().filter(|argument| !argument.starts_with("-D"));
        refuse_debugger(flags().any(|flag| flag.contains("jdwp")))?;
        let world = World::new(project.clone(), self.context(project)?);
        let content = |path: &str| Digests::content(&world, &self.working_folder().join(path));
        let mut digests = Digests::default();
        for flag in flags() {
            digests.flags.number(flag.strip_prefix('@').map_or_else(|| self.0.digest(project, flag), content));
        }
        digests.add_properties(&world);
        for (key, values) in self.0.iter() {
            let target = match key {
                // Gradle's own book-keeping differs under the configuration cache.
                _ if key.starts_with("option._") || key == "option.outputDirectory" => continue,
                _ if FILTERS.contains(&key) => &mut digests.filters,
                _ if RUNNER.contains(&key) || key.starts_with("option.") => &mut digests.runner,
                _ => continue,
            };
            let digest = |value: &String| {
                if key == "option.suiteXmlFiles" { content(value) } else { self.0.digest(project, value) }
            };
            target.bytes(key).number(outline::combine(values.iter().map(digest)));
        }
        digests.filters.number(self.classes_left_out());
        Ok(digests.complete(world))
    }

    fn answer(&self, changes: &Changes) -> Vec<(&'static str, String)> {
        let arguments = changes.jvm_arguments.iter().map(|argument| ("argument", argument.clone()));
        arguments.chain(changes.excluded.iter().map(|class| ("excluded", class.to_string()))).collect()
    }
}

impl TestTask {
    fn is(&self, key: &str) -> bool {
        self.0.one(key) == Some("true")
    }

    fn context(&self, project: &Project) -> Result<Context> {
        let described = |key: &str| self.0.one(key).with_context(|| format!("Gradle named no {key}"));
        let mut context =
            Context::new(project, &real(described("module")?), described("name")?, described("java")?.as_ref());
        let portable = |key: &str| self.0.all(key).iter().map(|path| project.portable(&real(path))).collect();
        (context.class_path, context.test_folders) = (portable("classPath"), portable("testFolder"));
        for property in self.0.all("argument").iter().filter_map(|argument| argument.strip_prefix("-D")) {
            let (key, value) = property.split_once('=').unwrap_or((property, ""));
            context.properties.insert(key.into(), self.0.digest(project, value));
        }
        context.variables = self.changed_variables(project);
        Ok(context)
    }

    /// Gradle describes the test JVM's whole environment. What differs from the build's is the task's own doing.
    fn changed_variables(&self, project: &Project) -> BTreeMap<String, Digest> {
        let inherited = World::new(project.clone(), Context::default()).variables;
        let removed = inherited.keys().map(|name| (name.clone(), ABSENT));
        let set = self.0.map("variable").map(|(name, value)| (name.into(), project.digest_value(value)));
        let mut variables: BTreeMap<String, Digest> = removed.chain(set).collect();
        variables.retain(|name, digest| inherited.get(name) != Some(digest));
        variables
    }

    /// A build can choose classes with any code, so its choice counts, and not its patterns.
    fn classes_left_out(&self) -> Digest {
        let candidates: BTreeSet<PathBuf> = self.0.all("candidate").iter().map(PathBuf::from).collect();
        let mut left_out = BTreeSet::new();
        for folder in self.0.all("testFolder").iter().map(PathBuf::from) {
            let classes = outline::classes_in(&folder);
            left_out.extend(classes.filter(|class| !candidates.contains(&folder.join(format!("{class}.class")))));
        }
        outline::combine(left_out.iter().map(|class| br_classfile::digest(class.as_bytes())))
    }
}
