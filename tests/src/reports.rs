//! Reads the build tools' XML reports, the independent account of what ran.

use crate::files_under;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Skipped,
    Passed,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Execution {
    pub class: String,
    /// The method, and then any parameters and invocation number.
    pub name: String,
    pub status: Status,
    pub millis: u64,
}

impl Execution {
    /// As `package.Class#method`, with no parameters or invocation numbers.
    pub fn test(&self) -> String {
        [&self.class, &self.name].map(|text| text.split(['(', '[', '{']).next().unwrap_or_default()).join("#")
    }
}

pub fn find(project: &Path) -> Vec<PathBuf> {
    let is_report = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let folder = path.parent().unwrap_or(path);
        let is_gradles = folder.parent().is_some_and(|above| above.ends_with("test-results"));
        name.starts_with("TEST-")
            && name.ends_with(".xml")
            && (is_gradles || folder.to_string_lossy().ends_with("-reports"))
    };
    files_under(project).into_iter().filter(is_report).collect()
}

pub fn read(report: &Path) -> Vec<Execution> {
    let bytes = std::fs::read(report).expect("the report was just listed");
    let text = String::from_utf8_lossy(&bytes);
    let document = roxmltree::Document::parse(&text).unwrap_or_else(|error| panic!("{}: {error}", report.display()));
    let execution = |case: roxmltree::Node| {
        let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
        let status = match (has("failure") || has("error"), has("skipped")) {
            (true, _) => Status::Failed,
            (_, true) => Status::Skipped,
            _ => Status::Passed,
        };
        let [class, name] = ["classname", "name"].map(|key| case.attribute(key).unwrap_or_default().to_string());
        let seconds: f64 = case.attribute("time").and_then(|time| time.parse().ok()).unwrap_or_default();
        Execution { class, name, status, millis: (seconds * 1e3).round() as u64 }
    };
    document.descendants().filter(|node| node.has_tag_name("testcase")).map(execution).collect()
}
