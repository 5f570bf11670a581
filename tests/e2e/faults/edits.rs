//! Files that change at awkward moments, or without showing it.

use super::{STEPS, held_at, recorded_steps, release};
use crate::shop::{self, selected};
use br_tests::Project;
use std::fs::File;

const VERDICT: &str = "src/main/java/steps/Verdict.java";

#[test]
#[ignore]
fn two_builds_at_once_each_keep_all_their_tests() {
    let project = Project::new("fixtures/steps");
    project.plain(&["test-compile"]).exits(0);
    let goals = ["surefire:test", "-DreuseForks=false"];
    let first = held_at(&project, "c1", &goals);
    // Surefire itself needs a folder for each.
    project.run(&[&goals[..], &["-DtempDir=second"]].concat()).succeeds().runs(&STEPS);
    release(&project);
    let (status, log) = first.end();
    assert!(status == Some(0) && log.contains("br-select: ran 6 of 6") && !log.contains("br-select: warning"), "{log}");

    STEPS.iter().for_each(|step| project.write(&format!("data/{step}"), "bad"));
    assert_eq!(selected(&project, &[]), STEPS);
}

#[test]
#[ignore]
fn a_source_that_is_edited_during_a_run_counts_as_changed() {
    let project = recorded_steps();
    let build = held_at(&project, "b1", &["test"]);
    project.replace(VERDICT, "\"bad\"", "\"good\"");
    release(&project);
    assert_eq!(build.end().0, Some(0));
    assert_eq!(selected(&project, &[]), STEPS);
    assert_eq!(project.run(&["test"]).exits(1).failed().len(), STEPS.len());
}

#[test]
#[ignore]
fn a_test_that_read_a_passing_edit_runs_once_it_is_taken_back() {
    let project = Project::new("fixtures/steps");
    let test = "src/test/java/steps/CTest.java";
    project.replace(test, "take(\"c1\")", "take(\"a1\")");
    let resource = "assertEquals('+', Step.class.getResourceAsStream(\"/sign\").read());";
    project.replace(test, "Step.take(\"c2\");", resource);
    project.replace("src/test/java/steps/ATest.java", "Step.take(\"a2\");", resource);
    let write = |data: &str, sign: &str| {
        project.write("data/a1", data);
        project.write("target/test-classes/sign", sign);
    };
    write("bad", "-");
    let build = held_at(&project, "b1", &["test"]);
    write("good", "+");
    release(&project);
    assert_eq!(build.end().0, Some(1));
    write("bad", "-");
    assert_eq!(project.run(&["test"]).exits(1).failed().len(), 4);
}

#[test]
#[ignore]
fn an_edit_that_the_build_did_not_compile_stays_an_edit() {
    let mut project = shop::recorded();
    project.apply_edit();
    project.run(&["surefire:test"]).succeeds().runs(&[]);
    assert!(selected(&project, &[]).contains(&"bulk".into()));
    project.run(&["test"]).exits(1).runs(&["bulk"]);
}

#[test]
fn an_edit_that_keeps_size_and_time_stamp_is_seen() {
    let project = recorded_steps();
    let edit_unnoticed = |path: &str, old: &str, new: &str| {
        let before = project.root.join(path).metadata().unwrap();
        project.replace(path, old, new);
        let file = File::options().write(true).open(project.root.join(path)).unwrap();
        file.set_modified(before.modified().unwrap()).unwrap();
        assert_eq!(file.metadata().unwrap().len(), before.len());
    };
    edit_unnoticed("data/b2", "good", "bad!");
    project.run(&["test"]).exits(1).runs(&["b2"]);

    edit_unnoticed(VERDICT, "\"bad\"", "\"goo\"");
    assert_eq!(selected(&project, &[]), STEPS);
    // Maven goes by the time stamp, and compiles nothing.
    project.run(&["test"]).exits(1).runs(&["b2"]);
    assert_eq!(selected(&project, &[]), STEPS);
    project.run(&["clean", "test"]).exits(1).runs(&STEPS);
}
