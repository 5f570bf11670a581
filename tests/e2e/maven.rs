//! The shapes that a Maven build can take.

use crate::shop::{self, ALL};
use br_tests::Project;
use std::collections::BTreeSet;

#[test]
fn a_parallel_reactor_selects_across_modules() {
    let mut project = Project::new("fixtures/reactor");
    project.run(&["-T2", "test"]).succeeds().runs(&["coreTitle", "coreFooter", "webTitle", "webFooter", "tool"]);
    // From here on, `web` gets `core` as a jar, and no longer as a folder.
    project.run(&["-T2", "package"]).succeeds().runs(&[]).forks(0);
    project.apply_edit();
    let edited = project.run(&["-T2", "package", "-Dmaven.test.failure.ignore"]).succeeds();
    assert_eq!(edited.runs(&["coreTitle", "webTitle"]).forks(2).failed().len(), 2);
}

#[test]
#[ignore]
fn several_forks_feed_one_index() {
    let mut project = Project::new(shop::FIXTURE);
    let goals = ["test", "-DforkCount=2"];
    project.run(&goals).succeeds().runs(ALL).forks(2);
    project.run(&goals).succeeds().runs(&[]).forks(0);
    project.apply_edit();
    shop::rewrite_stock(&project);
    project.run(&goals).exits(1).runs(&["bulk", "left"]);
}

#[test]
#[ignore]
fn a_class_with_nothing_to_run_gets_no_jvm_of_its_own() {
    let project = Project::new(shop::FIXTURE);
    let goals = ["test", "-DreuseForks=false"];
    project.run(&goals).succeeds().runs(ALL).forks(2);
    shop::rewrite_stock(&project);
    project.run(&goals).succeeds().runs(&["left"]).forks(1);
}

#[test]
#[ignore]
fn failsafe_is_a_task_of_its_own() {
    let mut project = Project::new("fixtures/failsafe");
    project.run(&["verify"]).succeeds().runs(&["unit", "starts", "stops"]);
    project.run(&["verify"]).succeeds().runs(&[]).forks(0);
    project.apply_edit();
    project.run(&["verify"]).exits(1).runs(&["starts"]).forks(1);
    project.br_select(&["select", "--format=failsafe"]).succeeds().prints("AppIT#starts");
}

#[test]
#[ignore]
fn jacoco_reports_the_same_coverage_and_costs_no_precision() {
    let mut project = Project::new("fixtures/jacoco");
    let coverage = |project: &Project| {
        let report = project.read("target/site/jacoco/jacoco.xml");
        report[report.find("<package").expect("the report has a package")..].to_string()
    };
    project.maven(&["test"]).succeeds();
    let plain = coverage(&project);
    assert!(plain.contains(r#"<counter type="BRANCH" missed="2" covered="3"/>"#), "{plain}");
    project.run(&["clean", "test"]).succeeds().runs(&["negative", "zero"]);
    assert_eq!(coverage(&project), plain);
    project.apply_edit();
    project.run(&["test"]).exits(1).runs(&["negative"]);
}

#[test]
#[ignore]
fn the_poms_arg_line_and_excludes_keep_working() {
    let mut project = Project::new("fixtures/own_settings");
    project.run(&["test"]).succeeds().runs(&["greeting", "plain"]);
    project.replace("src/test/java/own/GreetingTest.java", "\"greeting\")", "\"greeting\", \"\")");
    project.run(&["test"]).succeeds().runs(&["greeting"]);
    project.apply_edit();
    project.run(&["test"]).succeeds().runs(&["greeting", "plain"]).remarks("JVM flags");
}

#[test]
fn a_failure_is_the_builds_status_and_runs_until_it_is_fixed() {
    let mut project = shop::recorded();
    project.apply_edit();
    let edited = project.run(&["test"]).exits(1).runs(&["bulk"]);
    edited.remarks("ran 1 of 4 tests (1 failed)").remarks("Prices.java:4 changed in Prices.of");
    project.run(&["test"]).exits(1).runs(&["bulk"]);
    project.br_select(&["status"]).succeeds().prints("failed: shop.PricesTest#bulk");
}

#[test]
#[ignore]
fn tests_see_the_same_world_as_without_br_select() {
    let project = Project::new("fixtures/observer");
    project.maven(&["test"]).succeeds().runs(&["look"]);
    let plain = project.read("target/seen.txt");
    project.delete("target/seen.txt");
    project.run(&["test"]).succeeds().runs(&["look"]);
    let seen = project.read("target/seen.txt");
    let [plain, seen] = [&plain, &seen].map(|text| BTreeSet::from_iter(text.lines()));
    assert!(plain.contains("property java.specification.name=Java Platform API Specification"));
    assert_eq!(&plain ^ &seen, BTreeSet::new());
}

#[test]
fn an_unknown_build_tool_runs_as_it_is() {
    let project = Project::empty("project");
    project.br_select(&["run", "--", "sh", "-c", "echo built; exit 7"]).exits(7).prints("built").warns_once("mvn");
}

#[test]
#[ignore]
fn odd_paths_and_crlf_sources_work_without_git() {
    let project = Project::without_git(shop::FIXTURE, "my büro, 商店 100%");
    project.write(shop::PRICES, &project.read(shop::PRICES).replace('\n', "\r\n"));
    project.run(&["test"]).succeeds().runs(ALL);
    project.br_select(&["who", "Prices.java:4"]).succeeds().prints("shop.PricesTest#bulk");
    project.replace(shop::PRICES, "* 8", "* 7");
    assert!(shop::selected(&project, &[]).contains(&"bulk".into()));
    project.run(&["test"]).exits(1).runs(&["bulk"]);
    project.wrap(&["run", "--base=HEAD"], &["test"]).exits(1).runs(ALL).warns_once("all tests run");
}
