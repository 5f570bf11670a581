//! The small project that most tests of the command line start from.

use br_tests::Project;
use serde_json::Value;

pub const FIXTURE: &str = "fixtures/shop";
pub const ALL: &[&str] = &["single", "bulk", "left", "empty"];
pub const PRICES: &str = "src/main/java/shop/Prices.java";
pub const STOCK: &str = "src/main/java/shop/Stock.java";

pub fn recorded() -> Project {
    let project = Project::new(FIXTURE);
    project.run(&["test"]).succeeds().runs(ALL);
    project
}

/// Changes code that only `left` runs, and keeps it passing.
pub fn rewrite_stock(project: &Project) {
    project.replace(STOCK, "50 - sold", "-sold + 50");
}

pub fn selection(project: &Project, options: &[&str]) -> Value {
    let printed = project.br_select(&[&["select", "--format=json"], options].concat()).exits(0);
    serde_json::from_str(&printed.stdout).expect("the output is JSON")
}

/// The known test methods that `select` picks, sorted.
pub fn selected(project: &Project, options: &[&str]) -> Vec<String> {
    let selection = selection(project, options);
    assert_ne!(selection["run"], "all", "the index is not usable");
    let tests = selection["tasks"].as_array().unwrap().iter().flat_map(|task| task["tests"].as_array().unwrap());
    let mut methods: Vec<String> =
        tests.filter(|test| test["run"] == true).map(|test| test["method"].as_str().unwrap().into()).collect();
    methods.sort();
    methods
}
