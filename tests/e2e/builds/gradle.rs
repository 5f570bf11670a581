use crate::shop::{self, ALL};
use br_tests::{Build, Project};

pub const COMPOSITE: &[&str] = &["title", "footer", "coreTitle", "coreFooter", "webTitle", "colour"];

#[test]
fn every_task_of_a_composite_build_selects_under_both_caches() {
    let mut project = Project::in_folder(Build::Gradle9, "fixtures/composite", "my büro, a=商店");
    project.write("gradle.properties", "org.gradle.caching=true\norg.gradle.configuration-cache=true\n");
    let goals = ["check", "--continue", "--parallel", "--warning-mode=fail"];
    project.run(&goals).succeeds().runs(COMPOSITE);
    project.run(&goals).succeeds().runs(&[]).forks(0).prints("Reusing configuration cache").remarks("skipped 6");
    project.variables.insert("COLOUR".into(), "blue".into());
    project.run(&goals).succeeds().runs(&["colour"]).forks(1).remarks("system property colour");
    let explained = project.br_select(&["explain", "coreTitle", "--full"]).succeeds().prints("parts/core:test");
    assert!(!explained.stdout.contains("gradle"), "Gradle's worker is no input\n{explained}");
    // Neither up to date nor from the cache.
    project.plain(&goals).succeeds().runs(COMPOSITE);

    project.apply_edit();
    project.run(&goals).exits(1).runs(&["title", "coreTitle", "webTitle"]).remarks("(3 failed)");
    project.run(&["-p", "parts/core", "test", "--tests", "*Footer*"]).succeeds().runs(&["coreFooter"]);
    project.run(&[":parts:core:test", "--tests", "Typo"]).exits(1).remarks("No tests found");
}

#[test]
#[ignore]
fn gradle_8_audits_and_takes_no_evidence_from_a_dry_run_or_a_changed_filter() {
    let project = Project::built_with(Build::Gradle8, shop::FIXTURE);
    project.run(&["test", "--test-dry-run"]).exits(0).warns_once("dry run");
    let script = project.read("build.gradle");
    project.write("build.gradle", &format!("{script}test.exclude {{ it.name.startsWith('Stock') }}"));
    project.run(&["test"]).succeeds().runs(&["single", "bulk"]);
    project.write("build.gradle", &script);
    project.run(&["test"]).succeeds().runs(&["left", "empty"]);
    project.run(&["test", "--warning-mode=fail"]).succeeds().runs(&[]).forks(0);
    project.wrap(&["audit", "--sample=2"], &["test"]).succeeds().forks(2).prints("Audited 2 tests alone: no hole");
}

#[test]
fn gradle_records_by_hand_and_takes_the_selection() {
    let mut project = Project::built_with(Build::Gradle9, shop::FIXTURE);
    let agent = project.br_select(&["agent-path"]).succeeds().stdout;
    let script = format!("{}test.jvmArgs '-agentpath:{}'", project.read("build.gradle"), agent.trim());
    project.write("build.gradle", &script);
    project.plain(&["test"]).succeeds().runs(ALL);
    assert_eq!(shop::selected(&project, &[]), [""; 0]);

    project.apply_edit();
    project.write("build.gradle", &script);
    project.write("src/test/java/NewIT.java", "class NewIT { @org.junit.jupiter.api.Test void fresh() {} }");
    let filter = project.br_select(&["select", "--format=gradle"]).succeeds().stdout;
    let goals: Vec<&str> = ["test"].into_iter().chain(filter.split_whitespace()).collect();
    project.plain(&goals).exits(1).runs(&["single", "bulk", "fresh"]);
    assert_eq!(shop::selected(&project, &[]), ["bulk"]);
}
