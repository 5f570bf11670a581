//! The HTML report, in a browser and by keyboard alone.

use super::browser::Browser;
use br_index::Store;
use br_tests::Project;

const MARKUP: &str = "<img src=x onerror=alert(2)>";

/// The project has had its edit, which `labels` fails on.
pub fn check(project: &Project) {
    // Java's names cannot hold markup, but Kotlin's and Spock's can.
    let store = Store::all(&br_index::Project::at(project.root.clone())).remove(0);
    let mut index = store.load().unwrap();
    index.tests.values_mut().find(|test| &*test.name.method == "labels").unwrap().name.method = MARKUP.into();
    store.save(&index).unwrap();

    let mut browser = Browser::start(&project.outside("browser"));
    let open = |options: &[&str], name: &str| {
        let file = project.outside(name);
        project
            .br_select(&[&["coverage", "-o", file.to_str().unwrap()], options].concat())
            .succeeds()
            .prints("Covered");
        file
    };
    let [change, whole] = [open(&["--base=main"], "change.html"), open(&["--lang=zh"], "whole.html")];

    browser.open(&change);
    browser.shows(&["66.6% covered", "Failed tests", MARKUP], &["String.join"]);
    browser.tab_to("Till.java:31");
    browser.shows(&["</td><script>alert(1)</script>", "\"&amp;\"", "Added", "Modified"], &["Failed tests"]);
    assert_eq!(browser.evaluate("document.querySelectorAll('script, img').length"), 0);
    browser.tab_to("1");
    browser.shows(&["Tests that ran this line: 1", &format!("{MARKUP} (failed)")], &[]);
    browser.press("Escape", 27);
    browser.shows(&["Modified"], &["Tests that ran"]);

    browser.open(&whole);
    browser.shows(&["已覆盖", "失败的测试"], &["Unused.java", "covered"]);
    ["project", "till", "Unused.java"].into_iter().for_each(|link| browser.tab_to(link));
    browser.shows(&["0.0% 已覆盖", "int never()"], &["Till.java"]);
}
