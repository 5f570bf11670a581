//! Runs that see only some of the tests must not make the others look done.

use crate::shop::{self, ALL};
use br_tests::Project;

const HALTING: &str = "fixtures/halting";

#[test]
#[ignore]
fn named_tests_always_run_and_settle_no_others() {
    let project = Project::new(shop::FIXTURE);
    let named = ["test", "-Dtest=PricesTest#bulk"];
    project.run(&named).succeeds().runs(&["bulk"]);
    project.run(&["test"]).succeeds().runs(&["single", "left", "empty"]);
    project.run(&named).succeeds().runs(&["bulk"]);
    project.wrap(&["run", "--all"], &["test"]).succeeds().runs(ALL);
}

#[test]
#[ignore]
fn a_test_that_has_passed_with_a_new_member_is_not_selected_by_it_again() {
    let project = shop::recorded();
    project.replace(shop::STOCK, "50 - sold; }", "50 - sold - lost; } static int lost;");
    project.run(&["test"]).succeeds().runs(&["left"]);
    project.run(&["test"]).succeeds().runs(&[]);
}

#[test]
fn a_tag_filter_settles_no_other_tests() {
    let project = Project::new(HALTING);
    project.run(&["test", "-DexcludedGroups=slow"]).succeeds().runs(&["first", "second", "third", "quick"]);
    project.run(&["test"]).succeeds().runs(&["slow"]);
}

#[track_caller]
fn assert_the_rest_runs(project: &Project) {
    let next = project.run(&["test"]).exits(0);
    for test in ["StepsTest#second", "StepsTest#third", "TailTest#slow", "TailTest#quick"] {
        assert!(next.ran().contains(&format!("halting.{test}")), "{test} was skipped\n{next}");
    }
}

#[test]
fn a_halted_jvm_settles_no_later_tests() {
    let project = Project::new(HALTING);
    project.write("halt", "");
    project.run(&["test", "-Dsurefire.runOrder=alphabetical"]).exits(1);
    assert_the_rest_runs(&project);
}

#[cfg(unix)]
#[test]
#[ignore]
fn a_killed_build_settles_no_later_tests() {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;

    let project = Project::new(HALTING);
    project.write("hang", "");
    let mut command = project.command(br_tests::binary());
    command.args(["run", "--", "mvn", "--batch-mode", "test", "-Dsurefire.runOrder=alphabetical"]);
    let mut build = command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
    while project.root.join("hang").exists() {
        assert!(build.try_wait().unwrap().is_none(), "the build ended before the test that hangs");
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    project.execute("bash", &["-c", &format!("kill -KILL -- -{}", build.id())]).exits(0);
    build.wait().unwrap();
    assert_the_rest_runs(&project);
}

#[test]
fn a_cache_is_inherited_whichever_test_filled_it_last() {
    const TEST: &str = "src/test/java/memo/MemoTest.java";
    let mut project = Project::new("fixtures/memo");
    project.run(&["test"]).succeeds();
    project.replace(TEST, r#"@Test void a() { assertEquals(1, Memo.get(), "a"); }"#, "");
    project.replace(TEST, r#""c""#, r#""third""#);
    let partial = project.run(&["test"]).succeeds();
    assert!(partial.ran().contains("memo.MemoTest#c"), "{partial}");
    let tests = project.read(TEST);
    project.apply_edit();
    project.write(TEST, &tests);
    project.run(&["test"]).exits(1).runs(&["b", "c"]);
}

#[test]
fn a_failed_discovery_settles_no_class() {
    let project = Project::new("fixtures/broken_discovery");
    project.write("sabotage", "");
    project.run(&["test"]).exits(1);
    std::fs::remove_file(project.root.join("sabotage")).unwrap();
    project.run(&["test"]).succeeds().runs(&["plain"]);
}
