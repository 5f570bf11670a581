//! The GitHub action, and the workflow in the manual.

use br_tests::Project;

fn indented(text: &str, spaces: usize) -> String {
    text.lines().map(|line| format!("{:spaces$}{line}\n", "")).collect()
}

#[test]
fn they_pass_actionlint() {
    let (project, action) = (Project::empty("project"), include_str!("../../../action.yml"));
    project.git(&["init"]);
    project.write("action.yml", action);
    project.write(".github/workflows/recipe.yml", include_str!("../../../docs/ci/github.yml"));
    // Only a workflow's steps are checked, so the action's are put in one.
    let (inputs, steps) =
        action.split_once("\ninputs:\n").unwrap().1.split_once("runs:\n  using: composite\n").unwrap();
    let (inputs, steps) = (indented(inputs, 4), indented(steps, 2));
    let workflow =
        format!("on:\n  workflow_dispatch:\n    inputs:\n{inputs}jobs:\n  action:\n    runs-on: ubuntu-24.04\n{steps}");
    project.write(".github/workflows/action.yml", &workflow);
    project.execute(br_tests::tool("actionlint").join("actionlint"), &[]).exits(0);
}
