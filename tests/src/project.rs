//! A Maven project in a temporary folder, which is kept if its test fails.

use crate::binary::{binary, profile_folder};
use crate::fixture::{Fixture, State};
use crate::{Outcome, files, files_under, reports};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub struct Project {
    pub root: PathBuf,
    /// Set for every command.
    pub variables: BTreeMap<String, String>,
    fixture: String,
    scratch: TempDir,
}

impl Project {
    /// A fixture before its edit, committed on `main` in a new repository.
    pub fn new(fixture: &str) -> Self {
        let project = Self::without_git(fixture, "project");
        project.git(&["init", "--initial-branch=main"]);
        project.commit();
        project
    }

    pub fn without_git(fixture: &str, folder: &str) -> Self {
        let mut project = Self::empty(folder);
        project.fixture = fixture.into();
        project.lay_out(Fixture::load(fixture, State::Before));
        project
    }

    pub fn empty(folder: &str) -> Self {
        let scratch = TempDir::with_prefix("br-tests-").expect("there is a temporary folder");
        let root = scratch.path().join(folder);
        fs::create_dir_all(&root).expect("the temporary folder is writable");
        Self { root, variables: BTreeMap::new(), fixture: String::new(), scratch }
    }

    /// A path outside the project that is removed with it.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Makes the fixture's edit, and leaves it uncommitted.
    pub fn apply_edit(&mut self) {
        let [before, after] = [State::Before, State::After].map(|state| Fixture::load(&self.fixture, state));
        before.files.keys().filter(|path| !after.files.contains_key(*path)).for_each(|path| self.delete(path));
        self.variables.retain(|key, _| !before.variables.contains_key(key));
        self.lay_out(after);
    }

    fn lay_out(&mut self, fixture: Fixture) {
        fixture.files.iter().for_each(|(path, text)| self.write(path, text));
        self.variables.extend(fixture.variables);
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).expect("the file exists")
    }

    pub fn write(&self, path: &str, text: &str) {
        files::write(&self.root.join(path), text.as_bytes());
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert_eq!(text.matches(old).count(), 1, "`{old}` must occur once in {path}");
        self.write(path, &text.replace(old, new));
    }

    pub fn delete(&self, path: &str) {
        fs::remove_file(self.root.join(path)).expect("the file exists");
    }

    /// The content of every file in `.br-select`.
    pub fn stored(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let read = |path: PathBuf| (path.clone(), fs::read(path).expect("the file was just listed"));
        files_under(&self.root.join(".br-select")).into_iter().map(read).collect()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let author = ["-c", "user.name=Fixture", "-c", "user.email=fixture@example.invalid"];
        self.execute("git", &[&author, arguments].concat()).exits(0).stdout
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--message=Change"]);
    }

    pub fn br_select(&self, arguments: &[&str]) -> Outcome {
        self.execute(binary(), arguments)
    }

    /// `br-select run -- mvn GOALS`.
    pub fn run(&self, goals: &[&str]) -> Outcome {
        self.wrap(&["run"], goals)
    }

    /// `br-select ARGUMENTS -- mvn GOALS`.
    pub fn wrap(&self, arguments: &[&str], goals: &[&str]) -> Outcome {
        self.br_select(&[arguments, &["--", "mvn", "--batch-mode"], goals].concat())
    }

    /// Maven with no wrapper.
    pub fn maven(&self, goals: &[&str]) -> Outcome {
        self.execute("mvn", &[&["--batch-mode"], goals].concat())
    }

    pub fn execute(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Outcome {
        for stale in [reports::find(&self.root), fork_logs(&self.root)].concat() {
            fs::remove_file(stale).expect("the file was just listed");
        }
        let output = self.command(&program).args(arguments).output();
        let output = output.unwrap_or_else(|error| panic!("cannot start {}: {error}", program.as_ref().display()));
        Outcome {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
            executions: reports::find(&self.root).iter().flat_map(|report| reports::read(report)).collect(),
            forks: fork_logs(&self.root).len(),
        }
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let own_options = std::env::var("MAVEN_OPTS").unwrap_or_default();
        command
            .current_dir(&self.root)
            .env("MAVEN_OPTS", format!("{own_options} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"))
            .env("XDG_CACHE_HOME", profile_folder().join("e2e-cache"))
            .env("GIT_CONFIG_GLOBAL", self.outside("gitconfig"))
            .env("LC_ALL", "C.UTF-8")
            .envs(&self.variables);
        command
    }
}

fn fork_logs(root: &Path) -> Vec<PathBuf> {
    let is_log = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("fork-"));
    files_under(root).into_iter().filter(is_log).collect()
}

impl Drop for Project {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.scratch.disable_cleanup(true);
            eprintln!("The project is kept in {}", self.root.display());
        }
    }
}
