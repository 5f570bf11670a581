//! Compiles the Java sources with the JDK in `JAVA_HOME` or on `PATH`.

use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for folder in ["api", "runtime", "common", "maven", "gradle"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    compile(&["runtime"], &out.join("runtime"));
    for (tool, resources) in [("maven", &["-C", "maven", "META-INF"][..]), ("gradle", &[])] {
        let (classes, jar) = (out.join(tool), out.join(tool).with_extension("jar"));
        compile(&["common", tool], &classes);
        run(jdk_tool("jar").arg("cfM").arg(jar).args(resources).arg("-C").arg(classes).arg("."));
    }
}

fn compile(parts: &[&str], classes: &Path) {
    _ = std::fs::remove_dir_all(classes);
    std::fs::create_dir_all(classes).expect("OUT_DIR is writable");
    // Newer compilers call Java 8 obsolete, but test JVMs still run it.
    let options = ["--release", "8", "-Xlint:all,-options", "-Werror", "-sourcepath", "api", "-implicit:none", "-d"];
    let sources = parts.iter().flat_map(|part| java_files(Path::new(part)));
    run(jdk_tool("javac").args(options).arg(classes).args(sources));
}

fn jdk_tool(name: &str) -> Command {
    Command::new(std::env::var_os("JAVA_HOME").map_or(name.into(), |home| Path::new(&home).join("bin").join(name)))
}

fn run(command: &mut Command) {
    let tool = command.get_program().to_string_lossy().into_owned();
    let status = command.status().unwrap_or_else(|error| panic!("br-select needs JDK 25 to build: {tool}: {error}"));
    assert!(status.success(), "{tool} failed");
}

fn java_files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flatten().flat_map(|entry| java_files(&entry.path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|extension| extension == "java").then(|| path.into())),
    }
}
