//! Coverage reports.

pub mod browser;
mod imports;
mod page;
mod projects;

use br_tests::{Build, Project};
use serde_json::{Value, json};

const TILL: &str = "src/main/java/till/Till.java";
const KEEP_GOING: &str = "-Dmaven.test.failure.ignore";

#[track_caller]
fn report(project: &Project, options: &[&str]) -> Value {
    let printed = project.br_select(&[&["coverage", "--format=json"], options].concat()).exits(0).stdout;
    serde_json::from_str(&printed).unwrap()
}

/// The entry of the line of `TILL` that holds a text.
fn line<'r>(project: &Project, report: &'r Value, text: &str) -> &'r Value {
    let number = project.read(TILL).lines().position(|line| line.contains(text)).unwrap() + 1;
    let file = report["files"].as_array().unwrap().iter().find(|file| file["path"] == TILL).unwrap();
    file["lines"].as_array().unwrap().iter().find(|line| line["line"] == number).unwrap_or(&Value::Null)
}

#[track_caller]
fn assert_as_commented(project: &Project) {
    project.br_select(&["coverage"]).succeeds();
    let (report, mut count) = (report(project, &[]), 0);
    for file in report["files"].as_array().unwrap() {
        for (number, text) in (1..).zip(project.read(file["path"].as_str().unwrap()).lines()) {
            let Some((_, expected)) = text.rsplit_once(" // ") else { continue };
            let found = file["lines"].as_array().unwrap().iter().find(|line| line["line"] == number);
            assert_eq!(found.map_or("none", |line| line["status"].as_str().unwrap()), expected, "{text}");
            count += 1;
        }
    }
    assert!(count > 20);
}

/// The lines of a report in JaCoCo's XML, in any order of files.
fn xml_lines(xml: &str) -> Vec<String> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(xml, options).unwrap();
    let described = document.descendants().filter(|node| node.has_tag_name("line")).map(|line| {
        format!(
            "{:?} {:?}",
            line.parent().unwrap().attribute("name"),
            ["nr", "mi", "ci", "mb", "cb"].map(|key| line.attribute(key))
        )
    });
    let mut lines: Vec<String> = described.collect();
    lines.sort();
    assert!(lines.len() > 20, "{xml}");
    lines
}

#[test]
fn lines_are_exact_and_follow_an_edit() {
    let (mut project, goals) = (Project::new("fixtures/coverage"), ["test", "-Djacoco.skip", KEEP_GOING]);
    project.br_select(&["coverage"]).exits(2).remarks("nothing is recorded");
    project.run(&goals).succeeds();
    assert_as_commented(&project);
    project
        .br_select(&["coverage", "--base=main", "--fail-under=100"])
        .succeeds()
        .prints("No line of code has changed");

    project.apply_edit();
    project.br_select(&["coverage"]).exits(2).remarks("Till.java has changed since its classes were compiled");
    project.run(&goals).succeeds().runs(&["labels"]);
    assert_as_commented(&project);
    let change = report(&project, &["--base=main"]);
    assert_eq!(change["changed"]["lines"], json!({"covered": 2, "missed": 1}));
    assert_eq!(line(&project, &change, "\"many\"")["branches"], json!({"covered": 1, "missed": 1}));
    assert_eq!(line(&project, &change, "2 * n")["change"], "added");
    let argument = line(&project, &change, "\"two\"");
    assert_eq!((&argument["change"], &argument["status"]), (&json!("modified"), &json!("covered")));
    project.br_select(&["coverage", "--base=main", "--fail-under=66.6"]).succeeds().prints("missed: 4");
    project.br_select(&["coverage", "--base=main", "--fail-under=67"]).exits(1).remarks("66.6% of changed lines");
    project.br_select(&["coverage", "--base=main", "--format=md"]).prints(&format!("| `{TILL}` | 66.6% (2/3) |"));
    assert_eq!(report(&project, &["--exclude=**/Unused.class"])["files"].as_array().unwrap().len(), 3);
    page::check(&project);

    project.write(TILL, &format!("{}\r\n", Vec::from_iter(project.read(TILL).lines()).join("\r\n")));
    assert_eq!(report(&project, &["--base=main"]), change);
    project.write("src/main/java/till/Fresh.java", "package till; class Fresh {}");
    project.br_select(&["coverage", "--base=main"]).exits(2).remarks("Fresh.java is not compiled yet");
}

#[test]
#[ignore]
fn jacoco_reports_the_same_after_a_narrowed_run() {
    let (mut project, goals) = (Project::new("fixtures/coverage"), ["clean", "test", KEEP_GOING]);
    let jacocos = |project: &Project| xml_lines(&project.read("target/site/jacoco/jacoco.xml"));
    project.run(&goals).succeeds();
    let (full, old) = (jacocos(&project), imports::keep(&project));
    assert_as_commented(&project);
    project.run(&goals).succeeds().forks(0).prints("All coverage checks have been met");
    assert_eq!(jacocos(&project), full);

    project.apply_edit();
    project.run(&goals).succeeds().runs(&["labels"]);
    let narrowed = jacocos(&project);
    project.maven(&goals).succeeds();
    assert_eq!(narrowed, jacocos(&project));
    imports::check(&project, &old, &narrowed);
}

#[test]
#[ignore]
fn gradle_verifies_the_same_after_a_narrowed_run() {
    let project = Project::built_with(Build::Gradle9, "fixtures/coverage");
    let goals = ["clean", "test", "jacocoTestReport", "jacocoTestCoverageVerification"];
    let jacocos = || xml_lines(&project.read("build/reports/jacoco/test/jacocoTestReport.xml"));
    project.run(&goals).succeeds();
    let full = jacocos();
    assert_as_commented(&project);
    project.run(&goals).succeeds().runs(&[]);
    assert_eq!(jacocos(), full);
}
