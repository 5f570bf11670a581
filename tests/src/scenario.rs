//! Checks a project whose test names say what the edit must do to them.

use crate::Project;
use std::collections::BTreeSet;

/// Builds four times: to record, unchanged, after the edit, and without br-select to see what the edit really breaks.
pub fn check_scenario(project: &mut Project) {
    let goals = &["clean", "test", project.build.ignore_failures()];
    let first = project.run(goals).succeeds();
    assert!(!first.ran().is_empty() && first.failed().is_empty(), "the first run must pass\n{first}");
    let unchanged = project.run(goals).succeeds().ran();
    project.apply_edit();
    let edited = project.run(goals).succeeds();
    let truth = project.plain(goals).succeeds();
    let (all, broken, selected) = (truth.ran(), truth.failed(), edited.ran());
    assert!(!broken.is_empty(), "the edit must break a test\n{truth}");

    let mut faults = vec![];
    let mut report = |fault: &str, tests: BTreeSet<String>| {
        for test in tests {
            faults.push(format!("{fault}: {test}"));
        }
    };
    let always = named(&all, "always");
    report("the fixture is wrong about", &broken ^ &named(&all, "breaks"));
    report("MISSED", &(&broken | &(&named(&all, "runs") | &always)) - &selected);
    report("MISSED with no edit", &always - &unchanged);
    report("differs from the full run", &edited.failed() ^ &(&broken & &selected));
    report("needless", named(&selected, "spared"));
    report("needless with no edit", &unchanged - &always);
    assert!(faults.is_empty(), "{}\n{}", faults.join("\n"), edited.stderr);
}

fn named(tests: &BTreeSet<String>, prefix: &str) -> BTreeSet<String> {
    tests.iter().filter(|test| test.contains(&format!("#{prefix}"))).cloned().collect()
}
