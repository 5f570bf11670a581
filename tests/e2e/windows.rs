//! `--base`, in each kind of checkout.

use crate::shop::{self, ALL, rewrite_stock, selected};
use br_tests::{Project, copy_folder};

#[track_caller]
fn assert_selects(project: &Project, base: &str, method: &str) {
    let methods = selected(project, &["--base", base]);
    assert!(methods.contains(&method.into()), "{method} is not among {methods:?}");
}

#[test]
#[ignore]
fn base_adds_tests_that_have_passed_since() {
    let project = shop::recorded();
    project.git(&["switch", "--create", "topic"]);
    rewrite_stock(&project);
    project.run(&["test"]).succeeds().runs(&["left"]);
    assert_eq!(selected(&project, &[]), [""; 0]);

    assert_selects(&project, "HEAD", "left");
    project.git(&["add", "--all"]);
    assert_selects(&project, "HEAD", "left");
    project.commit();
    assert_eq!(selected(&project, &["--base=HEAD"]), [""; 0]);

    // What happened on `main` after the fork is not this branch's change.
    project.git(&["switch", "main"]);
    project.replace(shop::PRICES, "* 8", "* 7");
    project.commit();
    project.git(&["switch", "topic"]);
    let since = project.wrap(&["run", "--base=main"], &["test"]).succeeds();
    assert!(since.ran().contains("shop.StockTest#left"), "{since}");
    assert!(since.ran().iter().all(|test| test.contains("StockTest")), "{since}");
    project.br_select(&["select", "--base=nowhere"]).exits(2).remarks("nowhere");
}

#[test]
fn untracked_and_deleted_files_count() {
    let project = Project::new(shop::FIXTURE);
    let looks_for =
        |file: &str| format!(r#"@org.junit.jupiter.api.Test void {file}() {{ new java.io.File("{file}").exists(); }}"#);
    project.write(
        "src/test/java/FilesTest.java",
        &format!("class FilesTest {{ {} {} }}", looks_for("fresh"), looks_for("stale")),
    );
    project.write("stale", "");
    project.commit();
    project.write("fresh", "");
    project.delete("stale");
    project.run(&["test"]).succeeds();
    assert_eq!(selected(&project, &[]), [""; 0]);
    assert_eq!(selected(&project, &["--base=HEAD"]), ["fresh", "stale"]);
}

#[test]
#[ignore]
fn a_shallow_clone_uses_a_copied_index_and_runs_all_without_a_merge_base() {
    let mut project = shop::recorded();
    project.git(&["switch", "--create", "topic"]);
    rewrite_stock(&project);
    project.commit();
    project.write("README.md", "This commit puts the merge base beyond the clone's depth.\n");
    project.commit();
    let (origin, clone) = (project.root.clone(), project.outside("clone"));
    let url = format!("file://{}", origin.display());
    project.git(&["clone", "--depth=1", "--no-single-branch", &url, clone.to_str().unwrap()]);
    copy_folder(&origin.join(".br-select"), &clone.join(".br-select"));
    project.root = clone;
    project.run(&["test"]).succeeds().runs(&["left"]);
    project.wrap(&["run", "--base=origin/main"], &["test"]).exits(0).runs(ALL).warns_once("shallow");
}

#[test]
fn a_build_below_the_root_of_a_worktree_sees_its_changes() {
    let mut project = Project::without_git(shop::FIXTURE, "repository/services/shop");
    project.root = project.outside("repository");
    project.git(&["init", "--initial-branch=main"]);
    project.commit();
    let worktree = project.outside("worktree");
    project.git(&["worktree", "add", "-b", "topic", worktree.to_str().unwrap()]);
    project.root = worktree.join("services/shop");
    rewrite_stock(&project);
    project.run(&["test"]).succeeds().runs(ALL);
    assert_eq!(selected(&project, &[]), [""; 0]);
    assert_selects(&project, "main", "left");
    assert!(!selected(&project, &["--base=main"]).contains(&"bulk".into()));
}
