//! The coverage benchmark, on a project whose differences from JaCoCo are known.

use br_tests::Project;

#[test]
#[ignore = "takes half a minute"]
fn it_finds_the_lines_that_exceptions_left() {
    let project = Project::new("fixtures/coverage");
    project.run(&["test"]).succeeds();
    let outcome = project.execute(env!("CARGO_BIN_EXE_coverage"), &[".", "--rounds=1"]).exits(0);
    outcome.prints("From the index, 3 of").prints("From the .exec file, 0 of");
}
