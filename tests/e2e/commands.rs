//! The commands that answer questions.

use crate::shop::{self, ALL, selected, selection};
use br_tests::Project;

const FILTER_FORMATS: [&str; 3] = ["maven", "excludes", "gradle"];

fn filter(project: &Project, format: &str) -> String {
    project.br_select(&["select", "--format", format]).succeeds().stdout
}

#[test]
fn with_no_index_everything_runs_and_nothing_is_created() {
    let project = Project::new(shop::FIXTURE);
    project.br_select(&["select"]).succeeds().prints("All tests run");
    assert_eq!(selection(&project, &[])["run"], "all");
    project.br_select(&["status"]).succeeds().prints("br-select run");
    project.br_select(&["explain", "PricesTest"]).exits(2);
    project.br_select(&["who", "Prices.java"]).exits(2).remarks("FILE:LINE");
    assert!(!project.root.join(".br-select").exists());
}

#[test]
fn select_tells_none_from_all_and_changes_nothing() {
    let mut project = Project::new(shop::FIXTURE);
    let for_all = FILTER_FORMATS.map(|format| filter(&project, format));
    project.run(&["test"]).succeeds();
    let stored = project.stored();

    project.br_select(&["select"]).succeeds().prints("No test needs to run");
    let json = selection(&project, &[]);
    assert_eq!((json["version"].as_u64(), json["run"].as_str()), (Some(1), Some("none")));
    for (format, all) in FILTER_FORMATS.iter().zip(for_all) {
        let none = filter(&project, format);
        assert!(!none.trim().is_empty() && none != all, "{format} gives `{none}` for no tests");
    }
    let none = format!("-Dtest={}", filter(&project, "maven").trim());
    project.maven(&["test", &none, "-Dsurefire.failIfNoSpecifiedTests=false"]).succeeds().runs(&[]);
    assert_eq!(selected(&project, &["--all"]).len(), ALL.len());

    project.apply_edit();
    project.maven(&["test-compile"]).succeeds();
    project.br_select(&["select"]).succeeds().prints("shop.PricesTest#bulk: Prices.java:4").prints("1 of 4");
    assert_eq!(unquoted_words(&filter(&project, "gradle")), ["--tests", "shop.PricesTest.bulk"]);
    assert!(project.stored() == stored, "`select` changed the index");
}

fn unquoted_words(text: &str) -> Vec<&str> {
    text.split_whitespace().map(|word| word.trim_matches('\'')).collect()
}

#[test]
fn explain_who_and_status_describe_the_records() {
    let mut project = shop::recorded();
    let who = |place: &str| project.br_select(&["who", place]).succeeds();
    assert_eq!(who("Prices.java:4").stdout, "shop.PricesTest#bulk\n");
    assert_eq!(who(&format!("{}:3", shop::PRICES)).stdout, "shop.PricesTest#bulk\nshop.PricesTest#single\n");
    assert_eq!(who("Prices.java:99").remarks("No recorded code").stdout, "");
    project.br_select(&["who", "Missing.java:1"]).exits(2).remarks("Missing.java");

    project.br_select(&["status"]).succeeds().prints("4 tests").prints("0 would run now");
    project.br_select(&["explain", "PricesTest#bulk"]).succeeds().prints("is skipped").prints("shop.Prices\n");
    project.br_select(&["explain", "NoSuchTest"]).exits(2).remarks("NoSuchTest");
    project.apply_edit();
    project.br_select(&["explain", "shop.PricesTest.bulk"]).succeeds().prints("runs: ").prints("Prices.java");
}

#[test]
#[ignore]
fn audit_finds_no_hole_behind_a_shared_cache() {
    let project = Project::new("fixtures/memo");
    let audit = project.wrap(&["audit", "--sample=3"], &["test"]).succeeds();
    audit.prints("Audited 3 tests alone: no hole.").forks(4);
}
