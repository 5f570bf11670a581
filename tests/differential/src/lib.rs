//! Applies chains of random edits to generated programs, with a partial run after each, on a real JVM. A miss is a
//! skipped test whose result in the full suite is not what it was before the edit.

mod program;

use br_index::format::{self, Effort};
use br_index::{Context, Plan, Project, Store, TaskIndex, World, jdk, journal};
use br_records::Rule;
use br_selector::config::Config;
use br_selector::{Policy, decide};
use program::{Program, TEST_CLASSES};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

#[derive(Default, Debug)]
pub struct Tally {
    pub edits: usize,
    pub tests: usize,
    pub skipped: usize,
    /// The tests whose results an edit changed.
    pub affected: usize,
    pub misses: Vec<String>,
}

struct Lab {
    folder: PathBuf,
    class_path: Vec<PathBuf>,
    agent: String,
    programs: Vec<Program>,
    index: TaskIndex,
}

/// In each round, each of the programs gets one edit.
pub fn run(seed: u64, programs: usize, rounds: usize, left_out: Option<Rule>) -> Tally {
    let scratch = tempfile::tempdir().expect("a temporary folder can be made");
    let mut lab = Lab::new(scratch.path(), seed, programs);
    let (mut tally, mut before) = (Tally::default(), BTreeMap::new());
    for round in 0..=rounds {
        let old_sources: Vec<String> = lab.programs.iter().map(Program::java).collect();
        lab.programs.iter_mut().for_each(Program::edit);
        lab.compile();
        let (full, partial) = (lab.run_tests(None), lab.run_selected(left_out));
        for (test, result) in full.iter().filter(|_| round > 0) {
            let (is_skipped, is_affected) = (!partial.contains_key(test), before.get(test) != Some(result));
            tally.tests += 1;
            tally.skipped += usize::from(is_skipped);
            tally.affected += usize::from(is_affected);
            if is_skipped && is_affected {
                let number = lab.programs.iter().position(|program| test.starts_with(&format!("{}.", program.package)));
                let (old, new) = number
                    .map(|number| (&old_sources[number], lab.programs[number].java()))
                    .expect("it is a program's test");
                let changed: Vec<&str> = old.lines().filter(|line| !new.contains(line)).collect();
                tally.misses.push(format!("round {round}: {test}, after a change of {changed:?} in\n{new}"));
            }
        }
        tally.edits += if round > 0 { programs } else { 0 };
        before = full;
    }
    tally
}

fn output(command: &mut Command) -> String {
    let done = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [out, errors] = [done.stdout, done.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(done.status.success(), "{command:?} failed:\n{out}{errors}");
    out
}

fn jdk_tool(name: &str) -> Command {
    Command::new(jdk::default_home().expect("there is a JDK").join("bin").join(name))
}

impl Lab {
    fn new(folder: &Path, seed: u64, programs: usize) -> Self {
        let folder = folder.canonicalize().expect("the folder exists");
        let (own, jars) = (Path::new(env!("CARGO_MANIFEST_DIR")), folder.join("jars"));
        fs::copy(own.join("pom.xml"), folder.join("pom.xml")).expect("the pom can be copied");
        let goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
        output(
            Command::new("mvn")
                .args(["-B", "-q", goal])
                .arg(format!("-Dmdep.outputFile={}", jars.display()))
                .current_dir(&folder),
        );
        let jars = fs::read_to_string(jars).expect("Maven wrote the class path");
        let class_path =
            [folder.join("classes"), folder.join("runner")].into_iter().chain(env::split_paths(&jars)).collect();
        let agent = output(Command::new(br_tests::binary()).arg("agent-path").current_dir(&folder)).trim().into();
        let programs =
            (0..programs as u64).map(|number| Program::new(format!("p{number}"), seed << 32 | number)).collect();
        let lab = Self { folder, class_path, agent, programs, index: TaskIndex::default() };
        output(
            lab.tool("javac")
                .args(["-Xlint:all,-path,-classfile", "-Werror", "-d", "runner"])
                .arg(own.join("Runner.java")),
        );
        lab
    }

    fn tool(&self, name: &str) -> Command {
        let mut command = jdk_tool(name);
        let prefix = if name == "javac" { "-J" } else { "" };
        command.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"].map(|flag| format!("{prefix}{flag}")));
        command
            .arg("-cp")
            .arg(env::join_paths(&self.class_path).expect("the paths are plain"))
            .current_dir(&self.folder);
        command
    }

    fn compile(&self) {
        _ = fs::remove_dir_all(self.folder.join("classes"));
        let sources = self.programs.iter().map(|program| {
            let path = self.folder.join(format!("{}.java", program.package));
            fs::write(&path, program.java()).expect("the source can be written");
            path
        });
        output(self.tool("javac").args(["-proc:none", "-d", "classes"]).args(sources));
    }

    /// Each test's result, by its name.
    fn run_tests(&self, agent: Option<String>) -> BTreeMap<String, String> {
        let classes =
            self.programs.iter().flat_map(|program| TEST_CLASSES.map(|class| format!("{}.{class}", program.package)));
        let printed = output(self.tool("java").args(agent).arg("Runner").args(classes));
        printed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(test, result)| (test.into(), result.into()))
            .collect()
    }

    fn run_selected(&mut self, left_out: Option<Rule>) -> BTreeMap<String, String> {
        let project = Project::at(self.folder.clone());
        let mut context = Context::new(&project, &self.folder, "test", &jdk::default_home().expect("there is a JDK"));
        context.class_path = self.class_path.iter().map(|entry| project.portable(entry)).collect();
        (context.test_folders, context.filters) = (vec!["classes".into()], Some(0));
        let mut world = World::new(project, context);
        world.take_snapshots();
        let policy = Policy { config: &Config::default(), now: br_index::now(), everything: None, edits: &[] };
        let mut selection = decide(&self.index, &world, &policy);
        selection.settled.clear();

        let journals = tempfile::tempdir().expect("a temporary folder can be made");
        let World { context, variables, .. } = world;
        let plan = Plan::new(self.folder.clone(), context, variables);
        let plan = Plan { journals: Some(journals.path().into()), skip: selection.skip_list(), ..plan };
        fs::write(self.folder.join("plan"), format::encode(&plan, Effort::Fast)).expect("the plan can be written");
        let results = self.run_tests(Some(format!("-agentpath:{}=plan=plan", self.agent)));

        let journal =
            fs::read(&Store::at(journals.path().into()).journals().ended[0]).expect("the agent wrote a journal");
        let sighting =
            br_records::fold_without(&mut self.index, journal::read(&journal).expect("the journal is whole"), left_out);
        br_records::update_inventory(
            &mut self.index,
            &plan.context,
            &[&sighting.expect("the journal began")],
            &selection.settled,
        );
        self.index.prune();
        results
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_edit_is_missed_and_most_tests_are_skipped() {
        let tally = run(1, 14, 8, None);
        assert!(tally.misses.is_empty(), "{}", tally.misses.join("\n"));
        assert!(tally.affected > 40 && tally.skipped * 2 > tally.tests, "{tally:?}");
    }

    fn is_missed_without(rule: Rule) -> bool {
        (1..=5).any(|seed| !run(seed, 70, 3, Some(rule)).misses.is_empty())
    }

    #[test]
    #[ignore]
    fn edits_are_missed_without_scopes() {
        assert!(is_missed_without(Rule::Scopes));
    }

    #[test]
    #[ignore]
    fn edits_are_missed_without_publishers() {
        assert!(is_missed_without(Rule::Publishers));
    }
}
