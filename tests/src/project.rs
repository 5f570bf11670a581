//! A project in a temporary folder, which is kept if its test fails.

use crate::binary::{binary, profile_folder};
use crate::fixture::{self, Fixture, State};
use crate::{Build, Outcome, build, files, files_under, reports};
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
    pub build: Build,
    /// Its text.
    fixture: String,
    scratch: TempDir,
}

impl Project {
    /// A fixture before its edit, committed on `main` in a new repository.
    pub fn new(fixture: &str) -> Self {
        Self::built_with(Build::Maven, fixture)
    }

    pub fn built_with(build: Build, fixture: &str) -> Self {
        let project = Self::in_folder(build, fixture, "project");
        project.git(&["init", "--initial-branch=main"]);
        project.commit();
        project
    }

    pub fn without_git(fixture: &str, folder: &str) -> Self {
        Self::in_folder(Build::Maven, fixture, folder)
    }

    /// With no repository.
    pub fn in_folder(build: Build, fixture: &str, folder: &str) -> Self {
        Self::from_text(build, fixture::read(fixture), folder)
    }

    pub fn from_text(build: Build, fixture: String, folder: &str) -> Self {
        let mut project = Self::empty(folder);
        project.lay_out(Fixture::parse(&fixture, State::Before, build));
        if build == Build::Gradle8 {
            project.variables.insert("JAVA_HOME".into(), crate::older_jdk());
        }
        (project.build, project.fixture) = (build, fixture);
        project
    }

    pub fn empty(folder: &str) -> Self {
        let scratch = TempDir::with_prefix("br-tests-").expect("there is a temporary folder");
        let root = scratch.path().join(folder);
        fs::create_dir_all(&root).expect("the temporary folder is writable");
        Self { root, variables: BTreeMap::new(), build: Build::Maven, fixture: String::new(), scratch }
    }

    /// A path outside the project that is removed with it.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Makes the fixture's edit, and leaves it uncommitted.
    pub fn apply_edit(&mut self) {
        let [before, after] =
            [State::Before, State::After].map(|state| Fixture::parse(&self.fixture, state, self.build));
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

    /// Makes `library.jar`, which is multi-release. Each source comes with its file's name and the jar's folder for it.
    pub fn pack_library(&self, sources: &[(&str, &str, &str)]) {
        for group in sources.chunk_by(|a, b| a.0 == b.0) {
            let files = Vec::from_iter(group.iter().map(|(_, name, _)| format!("../library/{name}")));
            files.iter().zip(group).for_each(|(file, (.., text))| self.write(file, text));
            let options = ["-J-XX:TieredStopAtLevel=1".into(), "-d".into(), format!("../jar/{}", group[0].0)];
            self.execute("javac", &Vec::from_iter(options.iter().chain(&files).map(String::as_str))).exits(0);
        }
        self.write("../jar/META-INF/MANIFEST.MF", "Manifest-Version: 1.0\nMulti-Release: true\n");
        self.execute("jar", &["--create", "--no-manifest", "--file", "library.jar", "-C", "../jar", "."]).exits(0);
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

    /// `br-select run -- BUILD GOALS`.
    pub fn run(&self, goals: &[&str]) -> Outcome {
        self.wrap(&["run"], goals)
    }

    /// `br-select ARGUMENTS -- BUILD GOALS`.
    pub fn wrap(&self, arguments: &[&str], goals: &[&str]) -> Outcome {
        let [program, option] = self.build.words();
        self.br_select(&[arguments, &["--", &program, &option], goals].concat())
    }

    /// The project's build tool with no wrapper.
    pub fn plain(&self, goals: &[&str]) -> Outcome {
        let [program, option] = self.build.words();
        self.execute(program, &[&[&*option], goals].concat())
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
        build::set_options(&mut command);
        let is_setting =
            |name: &String| ["BR_SELECT", "AWS_", "GITHUB_", "CI_"].iter().any(|start| name.starts_with(start));
        for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(is_setting) {
            command.env_remove(name);
        }
        command
            .current_dir(&self.root)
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
