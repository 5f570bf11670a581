//! Records that travel between CI jobs whose builds carry stamps.

use super::{clone, with_store};
use br_tests::Project;

/// A job of its own, with all that a CI system sets differently each time.
fn job(origin: &Project, name: &str) -> Project {
    let mut job = clone(origin, name);
    for variable in ["GITHUB_RUN_ID", "GITHUB_SHA", "RUNNER_NAME", "BUILD_NUMBER", "HOSTNAME", "USER"] {
        job.variables.insert(variable.into(), name.into());
    }
    job
}

#[test]
#[ignore]
fn two_shards_leave_a_shallow_clone_what_one_full_recording_would() {
    let mut origin = Project::new("fixtures/stamped");
    let mut full = job(&origin, "full");
    assert_eq!(full.run(&["test"]).succeeds().ran().len(), 8);
    with_store(&mut origin);
    let shard =
        |shard: &str| job(&origin, &shard[..1]).wrap(&["run", "--push", "--shard", shard], &["test"]).succeeds().ran();
    let (first, second) = (shard("1/2"), shard("2/2"));
    assert!(first.is_disjoint(&second) && first.len() == 4 && second.len() == 4, "{first:?} {second:?}");

    origin.apply_edit();
    origin.commit();
    let affected = &["saving", "builtAt", "commit", "everyStamp", "runNumber"];
    let third = job(&origin, "third");
    third.run(&["test"]).exits(1).runs(affected);
    full.git(&["pull"]);
    full.variables.insert("GITHUB_RUN_ID".into(), "later".into());
    full.run(&["test"]).exits(1).runs(affected);

    third.run(&["test"]).exits(1).remarks("build.time in resource META-INF/build-info.properties changed");
    third
        .br_select(&["status"])
        .succeeds()
        .prints("Inputs that keep selecting tests:")
        .prints("build.time in resource");
}
