//! `--shard`, and `select --format modules`.

use super::{clone, read_json, with_store};
use br_tests::{Build, Outcome, Project};
use std::collections::BTreeSet;

const KNOWN: &[&str] = &["slowOne", "slowTwo", "slowThree", "slowFour", "quickHeavy", "quickLight", "quickOld"];
const AFFECTED: &[&str] = &["slowOne", "slowTwo", "slowThree", "slowFour", "newMethod", "newClass"];

fn shard(project: &Project, shard: &str) -> Outcome {
    project.wrap(&["run", "--shard", shard, "--push", "--json=target/result.json"], &["test"])
}

#[track_caller]
fn assert_partition(shards: &[Outcome], methods: &[&str]) {
    let mut ran: Vec<String> =
        shards.iter().flat_map(Outcome::ran).map(|test| test.split('#').collect::<Vec<_>>()[1].into()).collect();
    ran.sort();
    assert_eq!(ran, Vec::from_iter(BTreeSet::from_iter(methods.iter().copied())), "{}\n{}", shards[0], shards[1]);
}

#[test]
#[ignore]
fn they_are_disjoint_complete_and_balanced_while_the_store_changes() {
    let mut origin = Project::new("fixtures/timed");
    let store = with_store(&mut origin);
    let (first, second) = (clone(&origin, "first"), clone(&origin, "second"));
    let recording = [shard(&first, "1/2").succeeds(), shard(&second, "2/2").succeeds().remarks("number of tests")];
    assert_partition(&recording, KNOWN);

    // One job has an index of its own and the other none, and the second starts after two more pushes.
    origin.apply_edit();
    origin.commit();
    let fresh = clone(&origin, "fresh");
    first.git(&["pull"]);
    let early = shard(&fresh, "1/2").succeeds().remarks("balanced by the times of commit");
    first.br_select(&["index", "push"]).succeeds();
    let shards = [early, shard(&first, "2/2").succeeds()];
    assert_partition(&shards, AFFECTED);
    assert_eq!(shards[0].ran().iter().filter(|test| test.contains("#slow")).count(), 2, "{}", shards[0]);
    let results = [&fresh, &first].map(|job| job.root.join("target/result.json").to_string_lossy().into_owned());
    origin.br_select(&["report", &results[0], &results[1]]).succeeds().prints("ran 6 of 9 tests");
    origin.br_select(&["report", &results[0]]).exits(1).prints("shard 2/2 has no result");
    origin.run(&["test"]).succeeds().runs(&[]).forks(0);

    let preview = |shard| origin.br_select(&["select", "--all", "--format=json", "--shard", shard]).succeeds().stdout;
    assert_eq!(["1/2", "2/2"].map(|shard| preview(shard).matches("\"method\": \"slow").count()), [2, 2]);

    // A job that is given another store divides the tests otherwise, and the report says so.
    first.wrap(&["run", "--shard=2/2", "--store=elsewhere", "--json=target/result.json"], &["test"]).succeeds();
    origin.br_select(&["report", &results[0], &results[1]]).exits(1).remarks("in different ways");

    // The pushes that the first shards went by are gone, so a shard that is run again cannot know its part.
    origin.br_select(&["index", "prune", "--remote", "--keep=1"]).succeeds().remarks("dropped 2 snapshots");
    let again = fresh.wrap(&["run", "--all", "--shard=1/2", "--json=target/result.json"], &["test"]);
    assert_eq!(again.exits(0).warns_once("ran the other shards' tests too").ran().len(), 9);
    assert!(read_json(&fresh, "target/result.json")["tasks"][0]["split"].is_null());
    assert_eq!(store.join("records").read_dir().unwrap().count(), 3);
}

#[test]
#[ignore]
fn they_need_no_records_under_gradle_or_a_testng_suite_file() {
    let cases = [
        (Build::Gradle9, "fixtures/timed", KNOWN),
        (Build::Maven, "fixtures/testng_suite", &["cost", "first", "second"]),
    ];
    for (build, fixture, methods) in cases {
        let goals = &["test", "-DframeworkVersion=7.10.2", "-Dsurefire.version=3.5.4"];
        let project = Project::built_with(build, fixture);
        let shards = ["1/2", "2/2"].map(|shard| project.wrap(&["run", "--shard", shard], goals).succeeds());
        assert_partition(&shards, methods);
        project.run(goals).succeeds().runs(&[]);
    }
}

#[test]
#[ignore]
fn a_partial_reactor_builds_the_modules_that_select_names_and_keeps_the_other_records() {
    let mut project = Project::new("fixtures/reactor");
    let modules = |project: &Project| project.br_select(&["select", "--format=modules"]).succeeds().stdout;
    assert_eq!(modules(&project), "core,tools,web\n");
    project.run(&["test"]).succeeds();
    assert_eq!(modules(&project), "\n");
    project.apply_edit();
    assert_eq!(modules(&project), "core,web\n");
    project.run(&["test", "-pl", "core,web", "-Dmaven.test.failure.ignore"]).exits(0).runs(&["coreTitle", "webTitle"]);
    project.br_select(&["explain", "ToolTest"]).succeeds().prints("is skipped");
}
