//! Recording and selecting with no wrapper around Maven.

use crate::shop::{self, ALL, selected};
use br_tests::Project;

/// The `-DargLine` that attaches the agent. `options` is empty, or starts with `=`.
pub fn arg_line(project: &Project, options: &str) -> String {
    format!("-DargLine=-agentpath:{}{options}", project.br_select(&["agent-path"]).succeeds().stdout.trim())
}

#[test]
#[ignore]
fn plain_maven_records_and_takes_the_selection() {
    let mut project = Project::new(shop::FIXTURE);
    project.maven(&["test", &arg_line(&project, "")]).succeeds().runs(ALL);
    assert_eq!(selected(&project, &[]), [""; 0]);

    project.apply_edit();
    project.write("src/test/java/NewTest.java", "class NewTest { @org.junit.jupiter.api.Test void fresh() {} }");
    assert_eq!(selected(&project, &[]), ["bulk", "single"], "before compiling, the whole class counts as changed");
    let filter = |format: &str| project.br_select(&["select", "--format", format]).succeeds().stdout;
    let run_named = || {
        let tests = format!("-Dtest={}", filter("maven").trim());
        project.maven(&["test", &tests, "-Dsurefire.failIfNoSpecifiedTests=false"]).exits(1)
    };
    run_named().runs(&["bulk", "single", "fresh"]);

    assert_eq!(selected(&project, &[]), ["bulk"]);
    run_named().runs(&["bulk", "fresh"]);

    let run_rest = || {
        project.write("target/skipped.txt", &filter("excludes"));
        project.maven(&["test", "-Dsurefire.excludesFile=target/skipped.txt"]).exits(1)
    };
    // An exclude that names a method would hide any nested tests of the new class, so only whole classes are left out.
    run_rest().runs(&["bulk", "single", "fresh"]);
    project.delete("src/test/java/NewTest.java");
    project.delete("target/test-classes/NewTest.class");
    run_rest().runs(&["bulk"]);
}
