//! The example project does what its README shows.

use br_tests::{Project, copy_folder};
use std::path::Path;

#[test]
fn the_readme_walkthrough_holds() {
    let project = Project::empty("checkout");
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/checkout");
    copy_folder(&example.join("src"), &project.root.join("src"));
    std::fs::copy(example.join("pom.xml"), project.root.join("pom.xml")).unwrap();
    let readme = std::fs::read_to_string(example.join("README.md")).unwrap();
    let shown = |summary: &'static str| {
        assert!(readme.contains(summary), "the README does not show `{summary}`");
        summary
    };

    project.run(&["test"]).succeeds().remarks(shown("ran 10 of 10 tests"));
    project.run(&["test"]).succeeds().runs(&[]).remarks(shown("ran 0 of 10 tests"));
    project.replace("src/main/java/checkout/Shipping.java", "return 1200;", "return 1500;");
    let edited = project.run(&["test"]).exits(1).runs(&["heavyParcelsCostMore"]);
    edited.remarks(shown("ran 1 of 10 tests (1 failed)")).remarks(shown("Shipping.java:15 changed in Shipping.cents"));
}
