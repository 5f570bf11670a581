//! Compiles and tests generated modules with no build tool, which would take longer than all that is measured.

use anyhow::{Context, Result};
use br_benches::{Cost, agent_option, fetch, measure, run};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const JUNIT: &str = "org.junit.platform:junit-platform-console-standalone:6.1.3";

pub struct Tools {
    pub folder: PathBuf,
    pub agent: String,
    /// JUnit and the launcher.
    jars: [PathBuf; 2],
}

/// One JVM's run.
pub struct Tested {
    pub cost: Cost,
    pub tests: f64,
    /// Without the JVM's start and the search for tests.
    pub seconds: f64,
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs::write(path, content)?)
}

impl Tools {
    pub fn in_folder(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder)?;
        let folder = folder.canonicalize()?;
        let jars = [fetch(JUNIT, &folder)?, folder.join("launch.jar")];
        let tools = Self { agent: agent_option(&folder)?, jars, folder };
        let (sources, classes) = (tools.folder.join("launch/src"), tools.folder.join("launch/classes"));
        if !tools.jars[1].exists() {
            write(&sources.join("Launch.java"), include_str!("Launch.java"))?;
            tools.compile(&sources, &classes, &[])?;
            pack(&classes, &tools.jars[1])?;
        }
        Ok(tools)
    }

    pub fn compile(&self, sources: &Path, classes: &Path, class_path: &[PathBuf]) -> Result<()> {
        let files = br_tests::files_under(sources).into_iter().map(|file| format!("{file:?}\n"));
        let list = self.folder.join("sources");
        write(&list, String::from_iter(files))?;
        let mut javac = Command::new("javac");
        javac.args(["-J-XX:TieredStopAtLevel=1", "-g", "-proc:none", "-Xlint:all", "-Werror", "-d"]).arg(classes);
        javac.arg("-cp").arg(std::env::join_paths(class_path.iter().chain(&self.jars[..1]))?);
        run(javac.arg(format!("@{}", list.display()))).map(drop)
    }

    /// Compiles a module's classes and its tests.
    pub fn build(&self, module: &Path, dependencies: &[PathBuf]) -> Result<()> {
        write(&module.join("pom.xml"), "<project/>")?;
        let classes = module.join("target/classes");
        self.compile(&module.join("src/main"), &classes, dependencies)?;
        self.compile(
            &module.join("src/test"),
            &module.join("target/test-classes"),
            &[&[classes], dependencies].concat(),
        )
    }

    pub fn test(&self, module: &Path, dependencies: &[PathBuf], options: &[&str]) -> Result<Tested> {
        let own = ["target/test-classes", "target/classes"].map(|folder| module.join(folder));
        let class_path = std::env::join_paths(own.iter().chain(dependencies).chain(&self.jars))?;
        let cost =
            measure(Command::new("java").args(options).arg("-cp").arg(class_path).arg("Launch").current_dir(module))?;
        let (tests, seconds) = cost.output.trim().split_once(' ').context("the launcher printed no result")?;
        Ok(Tested { tests: tests.parse()?, seconds: seconds.parse()?, cost })
    }
}

pub fn pack(classes: &Path, jar: &Path) -> Result<()> {
    let mut archive = rawzip::ZipArchiveWriter::new(vec![]);
    for file in br_tests::files_under(classes) {
        let name = file.strip_prefix(classes)?.to_string_lossy().replace('\\', "/");
        let (mut entry, settings) = archive.new_file(&*name).start()?;
        let mut writer = settings.wrap(&mut entry);
        std::io::copy(&mut fs::File::open(&file)?, &mut writer)?;
        let (_, descriptor) = writer.finish()?;
        entry.finish(descriptor)?;
    }
    write(jar, archive.finish()?)
}
