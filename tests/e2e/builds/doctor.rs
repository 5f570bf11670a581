use crate::shop;
use br_tests::{Build, Project};

#[test]
#[ignore]
fn doctor_names_each_obstacle_and_run_goes_round_it() {
    let project = Project::new("fixtures/obstacles");
    project.execute("chmod", &["+x", "jdk/bin/java"]).succeeds();
    let found = project.wrap(&["doctor"], &["verify"]).exits(1).runs(&[]).forks(0).prints("Found 2 problems");
    let found = found.prints("ok       test: maven-surefire-plugin 3.7.0, JDK").prints("JUnit Jupiter 6.1.3");
    found.prints("remedy set forkCount=1").prints("cannot load the agent: wrong ELF class\n  remedy use a JDK");

    let run = project.run(&["verify"]).exits(0).forks(2).remarks("forkCount=0").remarks("cannot load the agent");
    assert_eq!(run.stdout.matches("Running obstacles.PlainTest").count(), 3, "{run}");
}

#[test]
#[ignore]
fn doctor_finds_the_gradle_wrapper_and_runs_no_test() {
    let project = Project::built_with(Build::Gradle9, shop::FIXTURE);
    project.write("gradlew", &format!("#!/bin/sh\nexec '{}' \"$@\"\n", project.build.words()[0]));
    project.execute("chmod", &["+x", "gradlew"]).succeeds();
    project.br_select(&["doctor"]).succeeds().forks(0).prints("gradlew test").prints("test: Gradle 9.");
}

#[test]
fn doctor_reports_what_is_wrong_without_a_build() {
    let project = Project::empty("project");
    project.br_select(&["doctor"]).exits(1).prints("loads the agent").prints("no Maven or Gradle build");
    project.write("pom.xml", "<project>");
    project.write("br-select.toml", "max-ago = 1");
    project.write(".br-select/tasks/test/index", "rubbish");
    let found = project.br_select(&["doctor"]).exits(1).prints("max-ago").prints("tasks/test/index");
    found.prints("the build failed").prints("Found 3 problems");
}
