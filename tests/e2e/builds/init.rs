use super::gradle::COMPOSITE;
use br_tests::{Build, Project};

const CORE: &[&str] = &["coreTitle", "coreFooter"];

fn undo(project: &Project) {
    project.br_select(&["init", "--undo"]).succeeds().prints("  - ");
    assert_eq!(project.git(&["diff", "--stat", "main"]), "");
    assert!(!project.root.join(".br-select/hook").exists());
}

#[test]
#[ignore]
fn plain_maven_selects_from_any_module() {
    let mut project = Project::new("fixtures/reactor");
    project.br_select(&["init", "--dry-run"]).succeeds().prints("  + -Dmaven.ext.class.path=");
    assert_eq!(project.git(&["status", "--short", "--ignored"]), "");
    project.br_select(&["init"]).succeeds().prints("create ");
    assert_eq!(project.git(&["status", "--short", "--untracked-files"]), "?? .mvn/jvm.config\n");

    let goals = ["test", "-pl", "core"];
    project.plain(&goals).succeeds().runs(CORE).remarks("ran 2 of 2");
    project.run(&goals).succeeds().runs(&[]).remarks("ran 0 of 2");
    let in_core =
        |project: &Project, option| project.execute("sh", &["-c", &format!("cd core && mvn -B test {option}")]);
    in_core(&project, "").succeeds().runs(&[]).forks(0);
    in_core(&project, "-Didea.version=2025.1").succeeds().runs(CORE);
    project.variables.insert("BR_SELECT_ALL".into(), "true".into());
    project.plain(&goals).succeeds().runs(CORE).remarks("--all");
    project.variables.clear();

    // A colleague has the line, and nothing else.
    project.git(&["clean", "-dXf"]);
    project.plain(&goals).succeeds().runs(CORE);
    assert!(!project.root.join(".br-select").exists());
    undo(&project);
    assert!(!project.root.join(".mvn").exists());
}

#[test]
#[ignore]
fn plain_gradle_selects_in_included_builds_too() {
    let mut project = Project::built_with(Build::Gradle9, "fixtures/composite");
    project.br_select(&["init"]).succeeds().prints("edit ");
    let goals = ["check", "--configuration-cache"];
    project.plain(&goals).succeeds().runs(COMPOSITE).remarks("ran 6 of 6");
    project.plain(&goals).succeeds().runs(&[]).prints("Reusing configuration cache").remarks("ran 0 of 6");
    project.run(&goals).succeeds().runs(&[]).remarks("ran 0 of 6");

    project.write(".br-select/hook/attach.gradle", &(project.read(".br-select/hook/attach.gradle") + "// older"));
    project.plain(&goals).exits(0).runs(COMPOSITE).warns_once("another version");
    project.variables.insert("BR_SELECT".into(), "off".into());
    let off = project.plain(&goals).succeeds().runs(COMPOSITE);
    assert!(!off.stderr.contains("br-select"), "{off}");
    undo(&project);
}

#[test]
fn init_changes_nothing_that_it_cannot_take_back() {
    let project = Project::empty("project");
    project.br_select(&["init"]).exits(2).remarks("no Maven or Gradle build");
    project.write("build.gradle.kts", "");
    project.br_select(&["init"]).succeeds();
    project.br_select(&["init"]).succeeds().prints("keep ");
    project.replace("settings.gradle.kts", "exists()) apply", "exists())\n    apply");
    project.br_select(&["init", "--undo"]).exits(2).remarks("has been edited");
    assert!(project.root.join(".br-select/hook").exists());
}
