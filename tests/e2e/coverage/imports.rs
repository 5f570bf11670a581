//! JaCoCo's files as input.

use super::{TILL, line, report, xml_lines};
use br_tests::{Project, copy_folder};
use std::fs;
use std::path::{Path, PathBuf};

const EXEC: &str = "target/jacoco.exec";

/// Copies the build's output, as a server that runs this version would have it.
pub fn keep(project: &Project) -> PathBuf {
    let old = project.outside("old version");
    copy_folder(&project.root.join("target"), &old);
    old
}

/// The project has been edited since `old` was kept, and `jacocos` are the lines of JaCoCo's own report on it.
pub fn check(project: &Project, old: &Path, jacocos: &[String]) {
    let import = |options: &[&str]| project.br_select(&[&["coverage", "--no-index", "--exec"], options].concat());
    let own = import(&[EXEC, "--format=xml"]).succeeds().remarks("matches no class of the report");
    assert_eq!(xml_lines(&own.stdout), jacocos);

    let old = old.to_str().unwrap();
    import(&[old]).exits(0).warns_once("other versions of these classes; give those with --classes: till.Till");
    import(&[old, "--classes", old]).succeeds().remarks("which have changed since: till.Till.label");
    let carried = report(project, &["--no-index", "--exec", old, "--classes", old]);
    assert_eq!(line(project, &carried, "n = -n")["status"], "partial");
    assert_eq!(line(project, &carried, "String.join")["status"], "missed");
    let merged = report(project, &["--no-index", "--exec", old, EXEC, "--classes", old]);
    assert_eq!(line(project, &merged, "String.join")["status"], "covered");

    let whole = fs::read(project.root.join(EXEC)).unwrap();
    for (bytes, cause) in [(&whole[..whole.len() - 1], "cut short"), (&[], "empty"), (b"PK", "not JaCoCo's")] {
        fs::write(project.root.join("bad.exec"), bytes).unwrap();
        import(&[EXEC, "bad.exec"]).exits(2).remarks("cannot read bad.exec").remarks(cause);
    }
    project.write(TILL, &format!("// A heading.\n\n\n{}", project.read(TILL)));
    import(&[EXEC]).exits(2).remarks("Till.java is not the source of its classes");
}
