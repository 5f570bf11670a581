//! Runs the JDK's tools and `Verify.java`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const LINKS: &str = "ok";

pub fn beside_tests(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/verifier").join(name)
}

#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{command:?} failed\n{stdout}{stderr}");
    stdout
}

pub fn verify(options: &[String], action: &str, folders: &[&Path]) -> String {
    let classes = tempfile::tempdir().unwrap();
    run(Command::new("javac")
        .args(["-Xlint:all", "-Werror", "-d"])
        .arg(classes.path())
        .arg(beside_tests("Verify.java")));
    let mut java = Command::new("java");
    java.args(["-Xverify:all", "-Xshare:off", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]).args(options);
    run(java.arg("-cp").arg(classes.path()).args(["Verify", action]).args(folders).current_dir(&classes))
}

/// [`LINKS`] or an error, for each class file by its path below `folder`.
pub fn link(options: &[String], action: &str, folder: &Path) -> BTreeMap<String, String> {
    let printed = verify(options, action, &[folder]);
    printed
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .map(|(file, verdict)| (file.into(), verdict.into()))
        .collect()
}
