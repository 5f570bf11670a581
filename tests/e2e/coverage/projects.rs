//! Several modules, several shards, and an index from before coverage.

use super::report;
use br_index::Store;
use br_tests::{Project, copy_folder};
use std::fs;
use std::path::Path;

fn example() -> Project {
    let project = Project::empty("my café");
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/checkout");
    copy_folder(&example.join("src"), &project.root.join("src"));
    fs::copy(example.join("pom.xml"), project.root.join("pom.xml")).unwrap();
    project
}

#[test]
#[ignore]
fn shards_merge_into_one_report() {
    let [first, second] = ["1/2", "2/2"].map(|shard| {
        let project = example();
        project.wrap(&["run", "--shard", shard], &["test"]).succeeds();
        project
    });
    let part = report(&first, &[]);
    first.br_select(&["index", "merge", second.root.to_str().unwrap()]).succeeds();
    let merged = report(&first, &[]);
    second.wrap(&["run", "--all"], &["test"]).succeeds();
    assert_eq!(merged, report(&second, &[]));
    assert_ne!(merged, part);
}

#[test]
fn a_report_says_when_it_rests_on_format_1() {
    let project = example();
    project.maven(&["test-compile"]).succeeds();
    let store = Store::of_task(&br_index::Project::at(project.root.clone()), "test").unwrap();
    fs::write(store.index_path(), include_bytes!("../../../crates/index/tests/format-1.index")).unwrap();
    project.br_select(&["coverage", "--fail-under=80"]).exits(0).remarks("index format 1");
}

#[test]
#[ignore]
fn modules_are_found_without_flags() {
    let project = Project::new("fixtures/reactor");
    project.replace(
        "core/src/main/java/core/Text.java",
        "\"Bye\"; }",
        "\"Bye\"; }\npublic static int two() { return 2; }",
    );
    project.replace(
        "web/src/test/java/web/PageTest.java",
        "assertEquals(\"Bye\",",
        "core.Text.two(); assertEquals(\"Bye\",",
    );
    project.write("tools/src/main/java/Idle.java", "class Idle {}");
    project.run(&["test"]).succeeds();
    let report = report(&project, &[]);
    let files = report["files"].as_array().unwrap();
    let of_module = |module: &str| files.iter().find(|file| file["module"] == module).unwrap();
    assert_eq!(of_module("core")["path"], "core/src/main/java/core/Text.java");
    assert_eq!(of_module("core")["total"]["lines"]["covered"], 2, "the other module's test counts");
    assert_eq!(of_module("tools")["total"]["lines"]["missed"], 1);
    project.br_select(&["coverage", "--format=xml"]).succeeds().prints(r#"<group name="core">"#);
}
