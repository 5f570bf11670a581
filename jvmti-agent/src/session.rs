//! The task that this JVM belongs to: from the selector's plan, or worked out here if the agent was attached by hand.

use crate::ffi::Env;
use br_index::{Context, Plan, Project, World, format, jdk};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

pub struct Session {
    pub world: World,
    pub skip: FxHashSet<String>,
    pub ranking: Option<Vec<String>>,
    pub seed: Option<u64>,
    pub java_home: PathBuf,
    pub journals: Option<PathBuf>,
}

impl Session {
    pub fn from_plan(path: &Path) -> Result<Self, String> {
        let unreadable = |cause: &dyn std::fmt::Display| format!("cannot read {}: {cause}", path.display());
        let bytes = std::fs::read(path).map_err(|error| unreadable(&error))?;
        let (plan, _): (Plan, _) = format::decode(&bytes).map_err(|error| unreadable(&error))?;
        let mut session = Self::new(Project::at(plan.root), plan.context, plan.skip);
        (session.journals, session.world.variables) = (plan.journals, plan.variables);
        (session.ranking, session.seed) = (plan.ranking, plan.seed);
        Ok(session)
    }

    /// Must wait until the test runner has set its system properties.
    pub fn by_hand(env: Env) -> Self {
        let property = |key| env.system_property(key).unwrap_or_default();
        let module = env.system_property(c"basedir").unwrap_or_else(|| property(c"user.dir"));
        let module = real(module.into());
        let project = Project::around(&module);
        let class_path =
            env.system_property(c"surefire.test.class.path").unwrap_or_else(|| property(c"java.class.path"));
        let modules = property(c"jdk.module.path");
        let entries = std::env::split_paths(&class_path).chain(std::env::split_paths(&modules));
        let entries: Vec<PathBuf> = entries.filter(|entry| !entry.as_os_str().is_empty()).map(real).collect();

        // Failsafe tests the module's jar, where Surefire tests its classes.
        let tests_jar = entries.iter().any(|entry| entry.is_file() && entry.parent() == Some(&module.join("target")));
        // Gradle gives its worker the folder `build/tmp/TASK/work`.
        let work = PathBuf::from(property(c"org.gradle.internal.worker.tmpdir"));
        let gradle_task = work.parent().and_then(Path::file_name).and_then(|name| name.to_str());
        let task = gradle_task.unwrap_or(if tests_jar { "integration-test" } else { "test" });
        let mut context = Context::new(&project, &module, task, property(c"java.home").as_ref());
        let folders = || entries.iter().filter(|entry| entry.is_dir());
        let holds_tests = |folder: &&PathBuf| {
            folder.strip_prefix(&module).is_ok_and(|inside| inside.to_string_lossy().to_lowercase().contains("test"))
        };
        let test_folders = folders().filter(|folder| holds_tests(folder) || !folders().any(|any| holds_tests(&any)));
        context.test_folders = test_folders.map(|folder| project.portable(folder)).collect();
        context.class_path = entries.iter().map(|entry| project.portable(entry)).collect();
        Self::new(project, context, vec![])
    }

    fn new(project: Project, context: Context, skip: Vec<String>) -> Self {
        let java_home = jdk::home_of(&context.java_home(&project));
        Self {
            world: World::new(project, context),
            skip: skip.into_iter().collect(),
            java_home,
            journals: None,
            ranking: None,
            seed: None,
        }
    }

    pub fn is_on_class_path(&self, path: &Path) -> bool {
        self.world.class_path().paths().any(|entry| path.starts_with(entry))
    }
}

pub fn real(path: PathBuf) -> PathBuf {
    path.canonicalize().unwrap_or(path)
}
