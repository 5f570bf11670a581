use super::{each, outside, processes_in, read_json};
use br_tests::{Build, Project};
use serde_json::json;

#[test]
#[ignore]
fn each_kind_of_mutant_is_judged_alone() {
    let project = Project::new("e2e/replay/faults");
    let [folder, json] = ["work", "results.json"].map(|name| outside(&project, name));
    project
        .wrap(&["replay", "--mutants=9", "--reruns=1", "--folder", &folder, "--json", &json], &["test"])
        .exits(1)
        .remarks("1 of 10 executions are selected with no mutant")
        .prints("8 killed, 1 timed out")
        .prints("skipped 1 killing test.");
    let mutants = &read_json(json.as_ref())["mutants"];
    let kinds = "condition constant string return removed-call initialiser added-override removed-override resource";
    assert_eq!(each(mutants, "/kind"), json!(Vec::from_iter(kinds.split(' '))));
    assert_eq!(each(mutants, "/killing"), json!([0, 1, 1, 1, 1, 1, 1, 1, 1]));
    assert_eq!(each(mutants, "/missed"), json!([[], [], [], [], [], [], [], [], ["faults.FaultsTest#resource"]]));
    // Its own test, and the one that always fails.
    assert_eq!(mutants[1]["executionsSelected"], 2);
    assert_eq!(processes_in(&folder), [""; 0]);
}

/// Gradle undoes any change to its output, and hands one module to the next as a jar.
#[test]
#[ignore]
fn commits_and_mutants_reach_the_modules_of_a_gradle_build() {
    let mut project = Project::built_with(Build::Gradle9, "e2e/replay/modules");
    project.apply_edit();
    project.commit();
    let [folder, json] = ["work", "results.json"].map(|name| outside(&project, name));
    project
        .wrap(&["replay", "HEAD~1..HEAD", "--mutants=3", "--folder", &folder, "--json", &json], &["test"])
        .exits(0)
        .prints("ran 1 of 3 executions")
        .prints("1 failure: no would-miss test")
        .remarks("room for only 2 mutants");
    let mutants = &read_json(json.as_ref())["mutants"];
    assert_eq!(each(mutants, "/outcome"), json!(["killed", "killed"]));
    assert_eq!(each(mutants, "/executionsSelected"), json!([2, 2]));
    assert_eq!(processes_in(&folder), [""; 0]);
}
