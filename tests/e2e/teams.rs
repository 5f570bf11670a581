//! The options of a run, shared indexes, shards and shadow runs.

mod options;

use br_tests::Project;
use serde_json::Value;

fn read_json(project: &Project, path: &str) -> Value {
    serde_json::from_str(&project.read(path)).expect("the file is JSON")
}

/// The entry of a test method in the first task of a result.
fn entry<'v>(result: &'v Value, method: &str) -> &'v Value {
    let tests = result["tasks"][0]["tests"].as_array().expect("the task has tests");
    tests.iter().find(|test| test["method"] == method).unwrap_or_else(|| panic!("{method} is not in {result}"))
}
