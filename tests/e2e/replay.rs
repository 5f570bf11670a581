//! Replays and mutants.

mod history;
mod mutants;

use br_tests::Project;
use serde_json::Value;
use std::path::Path;

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn outside(project: &Project, name: &str) -> String {
    project.outside(name).to_str().unwrap().into()
}

/// One field of each item of a list, or null.
fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}

/// The command lines of the processes that have their current folder below `folder`, or name it.
fn processes_in(folder: &str) -> Vec<String> {
    let found = std::fs::read_dir("/proc").unwrap().flatten().filter_map(|process| {
        let line = String::from_utf8_lossy(&std::fs::read(process.path().join("cmdline")).ok()?).into_owned();
        (line.contains(folder) || process.path().join("cwd").read_link().ok()?.starts_with(folder)).then_some(line)
    });
    // One that has been killed loses its command line first.
    found.filter(|line| !line.is_empty()).collect()
}
