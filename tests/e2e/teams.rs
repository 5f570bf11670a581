//! The options of a run, shared indexes, shards and shadow runs.

mod merging;
mod options;
mod recipes;
mod reports;
mod s3;
mod shards;
mod stamps;
mod stores;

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

/// A clone of depth 1 of what `origin` has checked out, with its variables.
fn clone(origin: &Project, folder: &str) -> Project {
    let mut clone = Project::empty(folder);
    clone.git(&["clone", "--depth=1", &format!("file://{}", origin.root.display()), "."]);
    (clone.build, clone.variables) = (origin.build, origin.variables.clone());
    clone
}

/// Names a folder outside the project as its store. It does not exist yet.
fn with_store(project: &mut Project) -> std::path::PathBuf {
    let store = project.outside("shared störe #1");
    project.variables.insert("BR_SELECT_STORE".into(), store.to_string_lossy().into());
    store
}

fn dump(project: &Project) -> String {
    project.br_select(&["index", "dump"]).succeeds().stdout
}
