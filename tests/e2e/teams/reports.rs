//! Shadow runs, the Markdown summary and JUnit XML.

use super::{entry, read_json};
use crate::shop;
use br_tests::reports::{self, Status};
use br_tests::{Build, Project, binary};

#[test]
fn a_shadow_run_names_the_failure_that_selection_would_have_skipped() {
    let project = Project::new("fixtures/fickle");
    project.wrap(&["run", "--shadow"], &["test"]).succeeds().remarks("would have skipped 0, and missed no failure");
    project.write("fail", "");
    project.write("out/page.md", "Earlier steps.\n");
    let shadow = project.wrap(&["run", "--shadow", "--json=out/result.json", "--summary=out/page.md"], &["test"]);
    let shadow = shadow.exits(1).runs(&["fickle", "steady"]).remarks("would have skipped 2, saving about");
    shadow.remarks("would have been missed: fickle.FickleTest#fickle");
    let result = read_json(&project, "out/result.json");
    assert!(entry(&result, "fickle")["run"] == false && entry(&result, "fickle")["outcome"] == "failed", "{result}");
    let page = project.read("out/page.md");
    assert!(page.starts_with("Earlier steps.\n") && page.contains("| ` fickle.FickleTest#fickle ` |"), "{page}");
    let status = project.br_select(&["status"]).succeeds();
    status.prints("In 2 shadow runs, selection would have skipped 2 of 4 tests").prints("missed 1 failure");
}

/// Builds over the reports of the build before, and returns each reported test.
fn report(project: &Project) -> Vec<(String, Status)> {
    let [program, option] = project.build.words();
    project.command(binary()).args(["run", "--", &program, &option, "test"]).output().unwrap();
    let cases = reports::find(&project.root).into_iter().flat_map(|report| reports::read(&report));
    let mut cases: Vec<_> = cases.map(|case| (case.name.trim_end_matches("()").to_string(), case.status)).collect();
    cases.sort();
    cases
}

#[test]
#[ignore]
fn every_test_is_in_the_xml_once_and_no_stale_report_remains() {
    use Status::{Failed, Passed, Skipped};
    let cases =
        |cases: &[(&str, Status)]| Vec::from_iter(cases.iter().map(|&(name, status)| (name.to_string(), status)));
    for build in [Build::Maven, Build::Gradle9] {
        let mut project = Project::built_with(build, shop::FIXTURE);
        assert_eq!(
            report(&project),
            cases(&[("bulk", Passed), ("empty", Passed), ("left", Passed), ("single", Passed)])
        );
        assert_eq!(
            report(&project),
            cases(&[("bulk", Skipped), ("empty", Skipped), ("left", Skipped), ("single", Skipped)])
        );
        project.apply_edit();
        project.delete("src/test/java/shop/StockTest.java");
        assert_eq!(report(&project), cases(&[("bulk", Failed), ("single", Skipped)]));
        let xml = std::fs::read_to_string(&reports::find(&project.root)[0]).unwrap();
        assert!(xml.contains("skipped=\"1\" tests=\"2\"") && xml.contains("message=\"br-select: it passed"), "{xml}");
    }
}
