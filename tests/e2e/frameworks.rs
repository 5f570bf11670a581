//! Test frameworks and test JVMs.

mod order;

use br_tests::{Build, Project, check_scenario, jdk};

const JUNIT4: (&str, &str) = ("frameworkVersion", "4.13.2");
const TESTNG: (&str, &str) = ("frameworkVersion", "7.10.2");
/// The last Surefire with providers of its own for JUnit 4 and TestNG. Later ones run both on the JUnit Platform.
const PROVIDERS: (&str, &str) = ("surefire.version", "3.5.4");
/// Adds the engine that runs the framework on the JUnit Platform.
const PLATFORM: (&str, &str) = ("platform", "true");

fn project(build: Build, fixture: &str, properties: &[(&str, &str)]) -> Project {
    let project = Project::built_with(build, fixture);
    let lines =
        |prefix: &str| String::from_iter(properties.iter().map(|(key, value)| format!("{prefix}{key}={value}\n")));
    match build.is_gradle() {
        true => project.write("gradle.properties", &lines("")),
        false => project.write(".mvn/maven.config", &lines("-D")),
    }
    project
}

macro_rules! scenarios {
    ($($(#[$attribute:meta])* $name:ident: $build:ident, $file:literal, $properties:expr;)*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            check_scenario(&mut project(Build::$build, concat!("scenarios/", $file), &$properties));
        }
    )*};
}

scenarios! {
    junit4: Maven, "junit4", [JUNIT4, PROVIDERS];
    testng: Maven, "testng", [TESTNG, PROVIDERS];
    #[ignore] other_engines: Maven, "engines", [];
    #[ignore] junit4_runners: Maven, "junit4_runners", [JUNIT4, PROVIDERS];
    #[ignore] junit4_oldest: Maven, "junit4", [("frameworkVersion", "4.12"), ("surefire.version", "2.22.2")];
    #[ignore] junit4_vintage: Maven, "junit4", [JUNIT4, PLATFORM];
    #[ignore] junit4_categories: Maven, "junit4", [JUNIT4, PROVIDERS, ("excludedGroups", "java.io.Closeable")];
    #[ignore] junit4_gradle: Gradle9, "junit4", [JUNIT4];
    #[ignore] testng_oldest: Maven, "testng", [("frameworkVersion", "7.0.0"), ("surefire.version", "2.22.2")];
    #[ignore] testng_platform: Maven, "testng", [("frameworkVersion", "7.12.0"), PROVIDERS, PLATFORM];
    #[ignore] testng_gradle: Gradle9, "testng", [("frameworkVersion", "7.5.1")];
    #[ignore] kotlin: Maven, "kotlin_junit4", [];
    #[ignore] spock: Maven, "spock", [];
    #[ignore] jupiter_oldest: Maven, "bodies", [("jupiter.version", "5.4.2"), ("surefire.version", "2.22.2")];
    #[ignore] jupiter_5: Maven, "jupiter", [("jupiter.version", "5.14.4")];
}

/// Maven itself stays on the default JDK.
fn check_on_jvm(feature: u32, scenarios: &[&str]) {
    let (java, release) = (jdk(feature).join("bin/java").display().to_string(), feature.to_string());
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port().to_string();
    let properties = [
        ("jvm", &*java),
        ("serverPort", &port),
        ("maven.compiler.release", &release),
        ("jupiter.version", "5.14.4"),
        ("argLine", "-XX:TieredStopAtLevel=1"),
    ];
    for scenario in scenarios {
        check_scenario(&mut project(Build::Maven, &format!("scenarios/{scenario}"), &properties));
    }
}

macro_rules! test_jvms {
    ($($(#[$attribute:meta])* $name:ident: $feature:literal, $scenarios:expr;)*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            check_on_jvm($feature, &$scenarios);
        }
    )*};
}

test_jvms! {
    jvm_8: 8, ["java8"];
    #[ignore] jvm_11: 11, ["java8", "leftovers"];
    #[ignore] jvm_17: 17, ["java8", "inputs", "state", "leftovers", "loaders"];
    #[ignore] jvm_21: 21, ["java8", "inputs", "state", "leftovers", "loaders"];
}

#[test]
#[ignore]
fn a_testng_suite_file_follows_set_up_that_fails_or_appears() {
    const GOALS: &[&str] = &["test", "-Dmaven.test.failure.ignore"];
    let project = project(Build::Maven, "fixtures/testng_suite", &[TESTNG, PROVIDERS]);
    let (main, maker) = ("src/main/java/shop/Box.java", "src/test/java/shop/Maker.java");
    project.run(GOALS).succeeds().runs(&["cost", "first", "second"]);
    project.run(GOALS).succeeds().runs(&[]);

    // The first test passes and then its clean-up fails, for which TestNG skips the second.
    project.replace(main, "return true", "return false");
    for _ in 0..2 {
        assert!(project.run(GOALS).succeeds().failed().contains("shop.Made#check"));
    }
    project.replace(main, "return false", "return true");
    assert!(project.run(GOALS).succeeds().ran().contains("shop.Made#second"));

    project.replace(maker, "/* more */", "@BeforeSuite public void prepare() {}");
    project.run(GOALS).succeeds().runs(&["cost", "first", "second"]);
}
