//! An index on a file system that is full or read-only. Each is a real mount, in a namespace of the build's own.

use super::{STEPS, recorded_steps};
use crate::shop::selected;
use br_tests::{Outcome, Project, binary};

/// Runs `script` and then the build. Afterwards the mount's files take the place of the index.
fn build_after(project: &Project, script: &str) -> Outcome {
    let script = format!(
        "cp -a .br-select ../before && mount -t tmpfs -o size=4m none .br-select && cp -a ../before/. .br-select && \
         {script} && \"$0\" run -- mvn --batch-mode --offline surefire:test; status=$?; \
         cp -a .br-select ../after && umount .br-select && rm -rf .br-select ../before ../after/ballast && \
         mv ../after .br-select && exit $status"
    );
    project.execute("unshare", &["--map-root-user", "--mount", "bash", "-c", &script, &binary().to_string_lossy()])
}

#[test]
#[ignore]
fn a_full_or_read_only_disk_fails_no_build_and_loses_no_record() {
    let project = recorded_steps();
    let mount = ["--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", "data"];
    if !project.command("unshare").args(mount).output().is_ok_and(|tried| tried.status.success()) {
        return eprintln!("skipped: this system lets no user mount a file system");
    }
    // Room for nothing, for a part of the journal, and for the journal but not the new index.
    let fill = |room: u32| format!("(cat /dev/zero >.br-select/ballast; truncate -s -{room}K .br-select/ballast)");
    let mut failures = 0;
    for (round, script) in ["mount -o remount,ro .br-select".into(), fill(0), fill(40), fill(120)].iter().enumerate() {
        project.write("data/b1", &format!("good {round}"));
        let built = build_after(&project, script).exits(0);
        assert!(built.ran().contains("steps.BTest#b1"), "{built}");
        failures += usize::from(!built.warnings().is_empty());
        project.write("data/c2", &format!("bad {round}"));
        let due = selected(&project, &[]);
        assert!(due.contains(&"c2".into()) && due.len() <= 2, "{due:?} are selected after `{script}`");
        project.write("data/c2", "good\n");
    }
    assert!(failures >= 3, "the disk was not full");
    assert!(project.run(&["test"]).succeeds().ran().len() < STEPS.len());
    project.run(&["test"]).succeeds().runs(&[]);
}
