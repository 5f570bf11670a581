//! Reads Surefire's or Failsafe's configuration, as the Maven extension describes it, and says what to change in it.

use crate::diagnosis::Obstacle;
use crate::execution::{Changes, Description, Digests, Execution, real, refuse_debugger};
use crate::task::Reports;
use anyhow::{Context as _, Result, bail};
use br_classfile::Digester;
use br_index::{ABSENT, Context, Name, Project, World};
use std::collections::BTreeSet;
use std::path::PathBuf;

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

const COMMAND_LINE_VARIABLE: &str = "MAVEN_CMD_LINE_ARGS";

/// What Maven's launcher would have exported had `br-select run` not added its arguments, which come last.
fn own_command_line() -> Option<String> {
    Some(std::env::var(COMMAND_LINE_VARIABLE).ok()?.rsplit_once(&format!(" -D{EXTENSION_PROPERTY}="))?.0.into())
}

/// One execution of Surefire or Failsafe.
pub(crate) struct Surefire(pub Description);

impl Execution for Surefire {
    fn name(&self, project: &Project) -> String {
        Context::new(project, &self.module(), &self.task_name(), "".as_ref()).task
    }

    fn runner(&self) -> String {
        ["plugin", "version"].map(|key| self.0.one(key).unwrap_or_default()).join(" ")
    }

    fn names_tests(&self) -> bool {
        self.parameter("test").is_some()
    }

    fn saw_all_classes(&self, _: &Description) -> bool {
        !self.names_tests() && self.parameter("skipAfterFailureCount").is_none_or(|count| count == "0")
    }

    fn jvm_arguments(&self) -> Vec<String> {
        // Surefire knows no escape.
        shlex::split(&self.arg_line().replace('\\', "\\\\")).unwrap_or_default()
    }

    fn working_folder(&self) -> PathBuf {
        self.module().join(self.parameter("workingDirectory").unwrap_or_default())
    }

    fn reports(&self) -> Option<Reports> {
        let folder = self.parameter("reportsDirectory").filter(|_| self.parameter("disableXmlReport") != Some("true"));
        let suffix = self.parameter("reportNameSuffix").unwrap_or_default().into();
        Some(Reports { folder: self.module().join(folder?), suffix })
    }

    fn world(&self, project: &Project) -> Result<World> {
        if self.parameter("forkCount").is_some_and(|count| count.trim_end_matches('C').parse() == Ok(0.0))
            || self.parameter("forkMode") == Some("never")
        {
            let cause = "with forkCount=0 they run inside Maven's own JVM, which has no agent";
            bail!(Obstacle::new(cause, "set forkCount=1 to record them"));
        }
        let arg_line = self.arg_line();
        refuse_debugger(self.parameter("debugForkedProcess").is_some() || arg_line.contains("jdwp"))?;
        let world = World::new(project.clone(), self.context(project)?);
        let mut digests = Digests::default();
        digests.flags.number(self.0.digest(project, &arg_line.split_whitespace().collect::<Vec<_>>().join(" ")));
        let content = |path: &str| Digests::content(&world, &self.module().join(path));
        let files = arg_line.split_whitespace().filter_map(|word| word.strip_prefix('@'));
        for file in files.filter(|rest| !rest.starts_with('{')).chain(self.parameter("systemPropertiesFile")) {
            digests.flags.number(content(file));
        }
        digests.add_properties(&world);
        for (key, values) in self.0.iter() {
            let name = key.strip_prefix("parameter.").unwrap_or(key);
            let target = match name {
                "suiteXmlFiles" => &mut digests.runner,
                _ if FILTERS.contains(&name) || FILTER_FILES.contains(&name) => &mut digests.filters,
                "plugin" | "version" | "pluginDependency" => &mut digests.runner,
                _ if key.starts_with("parameter.") && !INERT.contains(&name) => &mut digests.runner,
                _ => continue,
            };
            let values: BTreeSet<u64> = match FILTER_FILES.contains(&name) {
                true => values.iter().map(|path| content(path)).collect(),
                false => values.iter().map(|value| self.0.digest(project, value)).collect(),
            };
            target.bytes(name).number(br_index::outline::combine(values));
        }
        Ok(digests.complete(world))
    }

    fn answer(&self, changes: &Changes) -> Vec<(&'static str, String)> {
        let ours = changes.jvm_arguments.iter().map(|argument| format!("\"{argument}\" "));
        let mut answer = vec![("argLine", ours.chain(self.parameter("argLine").map(String::from)).collect())];
        answer.extend(own_command_line().map(|line| ("variable", format!("{COMMAND_LINE_VARIABLE}={line}"))));
        if !changes.excluded.is_empty() {
            answer.extend(self.excludes(changes.excluded).into_iter().map(|pattern| ("excludes", pattern)));
        }
        answer
    }
}

impl Surefire {
    fn parameter(&self, name: &str) -> Option<&str> {
        self.0.one(&format!("parameter.{name}"))
    }

    fn module(&self) -> PathBuf {
        real(self.0.one("module").unwrap_or_default())
    }

    fn task_name(&self) -> String {
        let is_failsafe = self.0.one("plugin").is_some_and(|plugin| plugin.contains("failsafe"));
        let base = if is_failsafe { "integration-test" } else { "test" };
        match self.0.one("execution") {
            Some("default" | "default-test" | "default-cli") | None => base.into(),
            Some(execution) => format!("{base}@{execution}"),
        }
    }

    /// The argLine, with the properties that Surefire fills in late.
    fn arg_line(&self) -> String {
        let line = self.parameter("argLine").unwrap_or_default().to_string();
        self.0.map("projectProperty").fold(line, |line, (key, value)| line.replace(&format!("@{{{key}}}"), value))
    }

    fn context(&self, project: &Project) -> Result<Context> {
        let module = self.module();
        let java = self.parameter("jvm").or(self.0.one("java")).context("Maven named no JDK")?;
        let mut context = Context::new(project, &module, &self.task_name(), &module.join(java));
        let portable = |path: &str| project.portable(&real(module.join(path)));
        context.class_path = self.0.all("classPath").iter().map(|entry| portable(entry)).collect();
        context.test_folders = Vec::from_iter(self.parameter("testClassesDirectory").map(portable));

        let properties = ["parameter.systemProperties", "parameter.systemPropertyVariables", "userProperty"];
        for (key, value) in properties.into_iter().flat_map(|source| self.0.map(source)) {
            if key != RUN_PROPERTY && key != EXTENSION_PROPERTY {
                // Which source wins differs between versions, so all of them count.
                let known = context.properties.entry(key.into()).or_default();
                *known = Digester::default().number(*known).number(self.0.digest(project, value)).finish();
            }
        }
        let removed = self.0.all("parameter.excludedEnvironmentVariables").iter().map(|name| (name.clone(), ABSENT));
        let set = self.0.map("parameter.environmentVariables");
        let set = set.map(|(name, value)| (name.into(), project.digest_value(value)));
        let restored = own_command_line().map(|line| (COMMAND_LINE_VARIABLE.into(), project.digest_value(&line)));
        context.variables = restored.into_iter().chain(removed).chain(set).collect();
        Ok(context)
    }

    /// The excludes that keep `classes`, and the classes nested in them, from the test JVM.
    fn excludes(&self, classes: &BTreeSet<Name>) -> Vec<String> {
        let mut excludes = self.0.all("parameter.excludes").to_vec();
        // Surefire's default applies only while there is no other exclude.
        let file =
            self.parameter("excludesFile").and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
        if excludes.is_empty() && file.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
            excludes.push("**/*$*".into());
        }
        // One pattern, because Surefire tries each pattern on each class.
        let is_plain = |class: &&Name| class.chars().all(|c| c.is_alphanumeric() || "_/$-".contains(c));
        let names: Vec<String> =
            classes.iter().filter(is_plain).map(|class| class.replace('$', "[$]").replace('/', "[/\\\\]")).collect();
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
