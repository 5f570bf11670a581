//! Where options come from, the JSON result, and shadow runs.

use super::{entry, read_json};
use crate::shop::{self, ALL, selected};
use br_tests::Project;

const FILE: &str = "br-select.toml";

#[test]
#[ignore]
fn the_command_line_overrides_variables_which_override_the_file() {
    let mut project = shop::recorded();
    project.write(FILE, "[run]\nall = true\njson = 'out/result.json'\n");
    assert_eq!(selected(&project, &[]).len(), ALL.len());
    project.variables.insert("BR_SELECT_ALL".into(), "no".into());
    assert_eq!(selected(&project, &[]), [""; 0]);
    assert_eq!(selected(&project, &["--all"]).len(), ALL.len());

    project.apply_edit();
    project.run(&["test"]).exits(1).runs(&["bulk"]);
    let result = read_json(&project, "out/result.json");
    let (bulk, left) = (entry(&result, "bulk"), entry(&result, "left"));
    assert!(result["version"] == 1 && result["exitStatus"] == 1, "{result}");
    assert!(bulk["run"] == true && bulk["cause"] == "code" && bulk["outcome"] == "failed", "{bulk}");
    assert!(left["run"] == false && left["outcome"].is_null() && left["executions"] == 1, "{left}");

    project.variables.insert("BR_SELECT_ALL".into(), "perhaps".into());
    project.br_select(&["select"]).exits(2).remarks("BR_SELECT_ALL cannot be `perhaps`");
    project.variables.insert("BR_SELECT_ALL".into(), String::new());
    project.write(FILE, "[run]\nshadwo = true\n");
    project.br_select(&["select"]).exits(2).remarks("`shadwo` under [run]");

    let stored = project.stored();
    project.variables.insert("BR_SELECT".into(), "off".into());
    let off = project.run(&["test"]).exits(1).runs(ALL);
    assert!(!off.stderr.contains("br-select") && project.stored() == stored, "{off}");
}

#[test]
fn a_build_that_cannot_be_recorded_says_so_in_its_result() {
    let project = Project::empty("project");
    project
        .br_select(&["run", "--json=result.json", "--", "sh", "-c", "exit 3"])
        .exits(3)
        .warns_once("none was recorded");
    let result = read_json(&project, "result.json");
    assert!(result["exitStatus"] == 3 && result["tasks"][0]["warnings"][0].is_string(), "{result}");
}
