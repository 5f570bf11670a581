//! A project of three modules, compiled once. A case changes what git holds as the base, and never the sources.

use br_index::Project;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;
use tempfile::TempDir;

const PACKAGES: &str = "java.util java.util.function java.lang.annotation org.springframework.beans.factory.annotation \
    org.springframework.cache.annotation org.springframework.context org.springframework.context.annotation \
    org.springframework.context.event org.springframework.core.annotation org.springframework.core.convert.converter \
    org.springframework.scheduling.annotation org.springframework.stereotype org.springframework.web.bind.annotation \
    org.springframework.web.reactive.function.server";

pub struct Fixture {
    _scratch: TempDir,
    pub project: Project,
    pub class_path: String,
    /// Each file's path and text.
    pub files: Vec<(String, String)>,
}

pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{command:?}\n{out}{errors}");
    out
}

pub fn beside_tests(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shop").join(name)
}

/// A source's text, with the package and the common imports on its first line.
pub fn completed(path: &str, text: &str) -> String {
    let imports: String = PACKAGES.split(' ').map(|package| format!("import {package}.*; ")).collect();
    if path.ends_with(".java") { format!("package shop; {imports}{text}") } else { text.into() }
}

/// The jars in one of the folders that `pom.xml` fills, as a class path.
pub fn jars(folder: &str) -> String {
    static FETCHED: Once = Once::new();
    let all = Path::new(env!("CARGO_TARGET_TMPDIR")).join("impact-jars");
    FETCHED.call_once(|| {
        let arguments = ["-B", "-q", "dependency:copy", &format!("-Djars={}", all.display())];
        run(Command::new("mvn").args(arguments).current_dir(beside_tests("")));
    });
    let paths = all.join(folder).read_dir().unwrap().map(|jar| jar.unwrap().path());
    std::env::join_paths(paths).unwrap().into_string().unwrap()
}

fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

impl Fixture {
    /// The project in one of the text files beside the tests, not compiled yet.
    pub fn new(name: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("the shop é");
        let all = fs::read_to_string(beside_tests(name)).unwrap();
        let mut files = Vec::<(String, String)>::new();
        for line in all.lines() {
            match line.strip_prefix("-- ").filter(|path| !path.contains(' ')) {
                Some(path) => files.push((path.into(), completed(path, ""))),
                None => files.last_mut().unwrap().1.extend([line, "\n"]),
            }
        }
        files.iter().for_each(|(path, text)| write(&root.join(path), text));
        let class_path = jars("libraries");
        let fixture = Self { _scratch: scratch, project: Project::at(root), class_path, files };
        fixture.git(&["init", "-q"]);
        fixture.git(&["add", "."]);
        fixture.git(&["commit", "-qm", "Present"]);
        fixture.git(&["tag", "present"]);
        fixture
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"];
        run(Command::new("git").args(settings).args(arguments).current_dir(&self.project.root))
    }

    pub fn sources(&self, module: &str) -> impl Iterator<Item = &String> {
        let paths = self.files.iter().map(|(path, _)| path);
        paths.filter(move |path| path.starts_with(&format!("{module}src/main/")) && !path.contains("/resources/"))
    }

    pub fn compile(&self, module: &str, output: &str) {
        let mut javac = Command::new("javac");
        javac.args(["-J-XX:TieredStopAtLevel=1", "-proc:none", "-parameters", "-d", &format!("{module}{output}")]);
        javac.args(["-cp", &format!("api/target/classes:{}", self.class_path)]).args(self.sources(module));
        run(javac.current_dir(&self.project.root));
    }

    /// Makes `HEAD` a commit in which these files have other texts, or do not exist.
    pub fn set_base(&self, files: &[(String, Option<String>)]) {
        self.git(&["read-tree", "present"]);
        for (path, text) in files {
            let Some(text) = text else {
                self.git(&["update-index", "--force-remove", path]);
                continue;
            };
            write(&self.project.root.join(".git/old"), text);
            let blob = self.git(&["hash-object", "-w", "--no-filters", ".git/old"]);
            self.git(&["update-index", "--add", "--cacheinfo", "100644", blob.trim(), path]);
        }
        self.git(&["commit", "-q", "--allow-empty", "-m", "Base"]);
    }
}
