//! Reads Surefire's or Failsafe's configuration, as the Maven extension describes it, and says what to change in it.

use anyhow::{Context as _, Result, bail};
use br_classfile::Digester;
use br_index::{ABSENT, Context, FileView, Input, Name, Project, World};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Parameters that decide which tests there are.
const FILTERS: [&str; 8] = [
    "includes",
    "excludes",
    "groups",
    "excludedGroups",
    "includeJUnit5Engines",
    "excludeJUnit5Engines",
    "dependenciesToScan",
    "testClassesDirectory",
];
const FILTER_FILES: [&str; 3] = ["includesFile", "excludesFile", "suiteXmlFiles"];
/// What is on the class path also decides how tests are found.
const DISCOVERY_RESOURCES: [&str; 5] = [
    "META-INF/services/org.junit.platform.engine.TestEngine",
    "META-INF/services/org.junit.platform.launcher.PostDiscoveryFilter",
    "junit-platform.properties",
    "org/junit/runner/JUnitCore.class",
    "org/testng/TestNG.class",
];
/// Parameters that are read elsewhere in this file, or that cannot change what a test does. Any other one counts.
const INERT: [&str; 39] = [
    "additionalClasspathElements",
    "argLine",
    "classesDirectory",
    "classpathDependencyExcludes",
    "classpathDependencyScopeExclude",
    "defaultClassesDirectory",
    "disableXmlReport",
    "enableOutErrElements",
    "enableProcessChecker",
    "enablePropertiesElement",
    "encoding",
    "environmentVariables",
    "excludedEnvironmentVariables",
    "failIfNoSpecifiedTests",
    "failIfNoTests",
    "failOnFlakeCount",
    "forkCount",
    "jvm",
    "parallelMavenExecution",
    "printSummary",
    "redirectTestOutputToFile",
    "reportFormat",
    "reportNameSuffix",
    "reportsDirectory",
    "rerunFailingTestsCount",
    "runOrder",
    "runOrderRandomSeed",
    "runOrderStatisticsFileChecksum",
    "shutdown",
    "skipAfterFailureCount",
    "summaryFile",
    "systemProperties",
    "systemPropertiesFile",
    "systemPropertyVariables",
    "tempDir",
    "test",
    "testFailureIgnore",
    "trimStackTrace",
    "useFile",
];
pub const RUN_PROPERTY: &str = "br-select.run";
pub const EXTENSION_PROPERTY: &str = "maven.ext.class.path";

pub const COMMAND_LINE_VARIABLE: &str = "MAVEN_CMD_LINE_ARGS";

/// What Maven's launcher would have exported had `br-select run` not added its arguments, which come last.
pub fn own_command_line() -> Option<String> {
    Some(std::env::var(COMMAND_LINE_VARIABLE).ok()?.rsplit_once(&format!(" -D{EXTENSION_PROPERTY}="))?.0.into())
}

/// One execution of Surefire or Failsafe.
pub struct Execution {
    values: BTreeMap<String, Vec<String>>,
}

impl Execution {
    pub fn new(pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut values: BTreeMap<String, Vec<String>> = BTreeMap::new();
        pairs.into_iter().for_each(|(key, value)| values.entry(key).or_default().push(value));
        Self { values }
    }

    fn all(&self, key: &str) -> &[String] {
        self.values.get(key).map_or(&[], |values| values)
    }

    fn one(&self, key: &str) -> Option<&str> {
        self.all(key).first().map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    fn parameter(&self, name: &str) -> Option<&str> {
        self.one(&format!("parameter.{name}"))
    }

    fn map(&self, key: &str) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        self.all(key).iter().filter_map(|pair| pair.split_once('='))
    }

    /// Whether the user named the tests to run.
    pub fn names_tests(&self) -> bool {
        self.parameter("test").is_some()
    }

    /// Whether the build tool may stop before it has come to every class.
    pub fn may_stop_early(&self) -> bool {
        self.parameter("skipAfterFailureCount").is_some_and(|count| count != "0")
    }

    pub fn task_name(&self) -> String {
        let base = if self.one("plugin").is_some_and(|plugin| plugin.contains("failsafe")) {
            "integration-test"
        } else {
            "test"
        };
        match self.one("execution") {
            Some("default" | "default-test" | "default-cli") | None => base.into(),
            Some(execution) => format!("{base}@{execution}"),
        }
    }

    /// The argLine, with the properties that Surefire fills in late.
    fn arg_line(&self) -> String {
        let line = self.parameter("argLine").unwrap_or_default().to_string();
        self.map("projectProperty").fold(line, |line, (key, value)| line.replace(&format!("@{{{key}}}"), value))
    }

    /// The pom's own argLine, after one more argument. Ours goes first, so that Mockito's rewriting comes after it.
    pub fn arg_line_with(&self, argument: &str) -> String {
        format!("\"{argument}\" {}", self.parameter("argLine").unwrap_or_default())
    }

    /// Fails, with the cause, if the tests cannot be recorded.
    pub fn world(&self, project: &Project) -> Result<World> {
        if self.parameter("forkCount").is_some_and(|count| count.trim_end_matches('C').parse() == Ok(0.0))
            || self.parameter("forkMode") == Some("never")
        {
            bail!(
                "with forkCount=0 they run inside Maven's own JVM, which has no agent; set forkCount=1 to record them"
            );
        }
        let arg_line = self.arg_line();
        if self.parameter("debugForkedProcess").is_some() || arg_line.contains("jdwp") {
            bail!("a debugger can change what they do");
        }
        let real = |path: &str| Path::new(path).canonicalize().unwrap_or_else(|_| PathBuf::from(path));
        let module = real(self.one("module").context("Maven named no module")?);
        let java = self.parameter("jvm").or(self.one("java")).context("Maven named no JDK")?;
        let mut context = Context::new(project, &module, &self.task_name(), &module.join(java));
        let portable = |path: &str| project.portable(&real(&module.join(path).to_string_lossy()));
        context.class_path = self.all("classPath").iter().map(|entry| portable(entry)).collect();
        context.test_folders = Vec::from_iter(self.parameter("testClassesDirectory").map(portable));

        let repository = self.one("repository").unwrap_or("\0");
        let digest = |value: &str| project.digest_value(&value.replace(repository, "\0repository"));
        let properties = ["parameter.systemProperties", "parameter.systemPropertyVariables", "userProperty"];
        for (key, value) in properties.into_iter().flat_map(|source| self.map(source)) {
            if key != RUN_PROPERTY && key != EXTENSION_PROPERTY {
                // Which source wins differs between versions, so all of them count.
                let known = context.properties.entry(key.into()).or_default();
                *known = Digester::default().number(*known).number(digest(value)).finish();
            }
        }
        let removed = self.all("parameter.excludedEnvironmentVariables").iter().map(|name| (name.clone(), ABSENT));
        let set =
            self.map("parameter.environmentVariables").map(|(name, value)| (name.into(), project.digest_value(value)));
        let restored = own_command_line().map(|line| (COMMAND_LINE_VARIABLE.into(), project.digest_value(&line)));
        context.variables = restored.into_iter().chain(removed).chain(set).collect();

        let mut world = World::new(project.clone(), context);
        let content = |path: &String| world.measure(&Input::File(portable(path), FileView::Content));
        let (mut flags, mut runner, mut filters) = <(Digester, Digester, Digester)>::default();
        flags.number(digest(&arg_line.split_whitespace().collect::<Vec<_>>().join(" ")));
        let files = arg_line
            .split_whitespace()
            .filter_map(|word| word.strip_prefix('@').filter(|rest| !rest.starts_with('{')))
            .map(String::from);
        for file in files.chain(self.all("parameter.systemPropertiesFile").iter().cloned()) {
            flags.number(content(&file));
        }
        for (key, value) in &world.context.properties {
            if br_index::jdk::reads_property(key) {
                flags.bytes(key).number(*value);
            } else if key.starts_with("junit.") || key.starts_with("testng.") {
                filters.bytes(key).number(*value);
            }
        }
        for (key, values) in &self.values {
            let name = key.strip_prefix("parameter.").unwrap_or(key);
            let values: BTreeSet<u64> = match FILTER_FILES.contains(&name) {
                true => values.iter().map(content).collect(),
                false => values.iter().map(|value| digest(value)).collect(),
            };
            let target = match name {
                "suiteXmlFiles" => &mut runner,
                _ if FILTERS.contains(&name) || FILTER_FILES.contains(&name) => &mut filters,
                "plugin" | "version" | "pluginDependency" => &mut runner,
                _ if key.starts_with("parameter.") && !INERT.contains(&name) => &mut runner,
                _ => continue,
            };
            target.bytes(name).number(br_index::outline::combine(values));
        }
        filters.number(runner.finish());
        for name in DISCOVERY_RESOURCES {
            filters.number(world.measure(&Input::Resources(name.into())));
        }
        (world.context.flags, world.context.runner, world.context.filters) =
            (flags.finish(), runner.finish(), Some(filters.finish()));
        world.take_snapshots();
        Ok(world)
    }

    /// The excludes that keep `classes`, and the classes nested in them, from the test JVM.
    pub fn excludes<'n>(&self, classes: impl IntoIterator<Item = &'n Name>) -> Vec<String> {
        let mut excludes = self.all("parameter.excludes").to_vec();
        // Surefire's default applies only while there is no other exclude.
        let file =
            self.parameter("excludesFile").and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
        if excludes.is_empty() && file.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
            excludes.push("**/*$*".into());
        }
        // One pattern, because Surefire tries each pattern on each class.
        let is_plain = |class: &&Name| class.chars().all(|c| c.is_alphanumeric() || "_/$-".contains(c));
        let names: Vec<String> = classes
            .into_iter()
            .filter(is_plain)
            .map(|class| class.replace('$', "[$]").replace('/', "[/\\\\]"))
            .collect();
        excludes.push(format!("%regex[(?:{})(?:[$].*)?[.]class]", names.join("|")));
        excludes
    }
}

/// Whether a task is likely to run a class that it has never been seen to run. Without the build's own includes,
/// this goes by the plugins' default names, and by whether the class has tests.
pub(crate) fn is_picked_up(task: &str, simple_name: &str, has_tests: impl FnOnce() -> bool) -> bool {
    let is_integration =
        simple_name.starts_with("IT") || simple_name.ends_with("IT") || simple_name.ends_with("ITCase");
    let is_unit =
        simple_name.starts_with("Test") || ["Test", "Tests", "TestCase"].iter().any(|end| simple_name.ends_with(end));
    match task.contains("integration-test") {
        true => is_integration || (!is_unit && has_tests()),
        false => is_unit || (!is_integration && has_tests()),
    }
}
