//! `--order`, under each framework.

use br_tests::{Build, Project};

/// How a framework is named, imported and told an order: for a class, and for each of its methods.
struct Dialect {
    library: [&'static str; 3],
    imports: &'static str,
    ordered_class: &'static str,
    ordered_test: fn(usize) -> String,
}

const JUPITER: Dialect = Dialect {
    library: ["org.junit.jupiter", "junit-jupiter", "6.1.3"],
    imports: "import org.junit.jupiter.api.*;",
    ordered_class: "@TestMethodOrder(MethodOrderer.OrderAnnotation.class)",
    ordered_test: |place| format!("@Test @Order({place})"),
};
const JUNIT4: Dialect = Dialect {
    library: ["junit", "junit", "4.12"],
    imports: "import org.junit.*;",
    ordered_class: "@FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING)",
    ordered_test: |_| "@Test".into(),
};
const TESTNG: Dialect = Dialect {
    library: ["org.testng", "testng", "7.10.2"],
    imports: "import org.testng.annotations.*;",
    ordered_class: "",
    ordered_test: |place| {
        if place == 0 { "@Test".into() } else { format!("@Test(dependsOnMethods = \"m{}\")", place - 1) }
    },
};

fn lay_out(dialect: &Dialect) -> Project {
    let keys = ["frameworkGroup", "frameworkName", "frameworkVersion"];
    let project =
        super::project(Build::Maven, "fixtures/order", &Vec::from_iter(keys.into_iter().zip(dialect.library)));
    for class in ["AlphaTest", "FixedTest", "PriceTest", "ZuluTest"] {
        let method = |place| {
            let annotation = if class == "FixedTest" { (dialect.ordered_test)(place) } else { "@Test".into() };
            // Every test runs the edit, but this one is its namesake's and does not wait.
            let wait = if (class, place) == ("PriceTest", 3) { 0 } else { 60 };
            format!(
                "{annotation} public void m{place}() throws Exception {{ Log.ran(); Price.net(); Thread.sleep({wait}); }}\n"
            )
        };
        let annotation = if class == "FixedTest" { dialect.ordered_class } else { "" };
        let methods = String::from_iter((0..5).map(method));
        let source = format!("package order; {} {annotation} public class {class} {{\n{methods}}}", dialect.imports);
        project.write(&format!("src/test/java/order/{class}.java"), &source);
    }
    project
}

/// The tests in the order in which they ran.
fn run(project: &Project, options: &[&str]) -> Vec<String> {
    let outcome = project.wrap(&[&["run"], options].concat(), &["test"]).succeeds();
    let ran: Vec<_> =
        outcome.stdout.lines().filter_map(|line| line.strip_prefix("ran order.")).map(String::from).collect();
    assert_eq!(ran.len(), 20, "{outcome}");
    assert!(ran.iter().filter(|test| test.starts_with("FixedTest")).is_sorted(), "{ran:?}");
    ran
}

fn check(dialect: &Dialect) {
    let project = lay_out(dialect);
    let random = run(&project, &["--order", "random:7"]);
    let other = run(&project, &["--all", "--order", "random:8"]);
    let within = |ran: &[String]| Vec::from_iter(ran.iter().filter(|test| test.starts_with("Alpha")).cloned());
    assert_ne!(within(&random), within(&other));
    assert_ne!(random[0][..1], other[0][..1], "the seeds are chosen to begin with different classes");

    project.replace("src/main/java/order/Price.java", "return 1", "return 2");
    assert_eq!(run(&project, &["--order", "failfast"])[0], "PriceTest#m3");
}

#[test]
#[ignore]
fn jupiter() {
    check(&JUPITER);
}

#[test]
#[ignore]
fn junit4() {
    check(&JUNIT4);
}

#[test]
#[ignore]
fn testng() {
    check(&TESTNG);
}

#[test]
#[ignore]
fn a_random_order_prints_the_seed_that_repeats_it() {
    let project = lay_out(&JUPITER);
    let first = project.wrap(&["run", "--order", "random"], &["test"]).succeeds();
    let order = first.stderr.split_whitespace().find(|word| word.starts_with("random:")).expect("the seed is printed");
    let again = run(&project, &["--all", "--order", order.trim_end_matches(|c: char| !c.is_ascii_digit())]);
    assert!(first.stdout.lines().filter_map(|line| line.strip_prefix("ran order.")).eq(again));
}
