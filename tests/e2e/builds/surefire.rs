use crate::by_hand::arg_line;
use crate::shop::{self, ALL};
use br_tests::{Build, Project, binary};

#[test]
#[ignore]
fn a_pass_on_a_rerun_is_no_evidence() {
    let project = Project::built_with(Build::Maven39, "fixtures/flaky");
    let goals = ["test", "-Dsurefire.rerunFailingTestsCount=1"];
    project.run(&goals).succeeds().runs(&["wavers", "steady"]);
    project.run(&goals).succeeds().runs(&["wavers"]);
}

#[test]
fn a_debugger_keeps_an_agent_that_is_attached_by_hand_from_recording() {
    let project = Project::new(shop::FIXTURE);
    let debugger = " -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0";
    project.maven(&["test", &arg_line(&project, debugger)]).exits(0).runs(ALL).warns_once("debugger");
    project.br_select(&["status"]).prints("Nothing usable is recorded");
}

#[test]
#[ignore]
fn odd_paths_to_the_program_and_its_cache_work_in_any_locale() {
    let mut project = Project::new(shop::FIXTURE);
    let program = project.outside("outils, é=1/br-select");
    std::fs::create_dir(program.parent().unwrap()).unwrap();
    project.execute("cp", &[binary(), &program].map(|path| path.to_str().unwrap())).succeeds();
    for (cache, locale) in [("cache, é 商", "C.UTF-8"), ("cache é", "C")] {
        project.variables.insert("XDG_CACHE_HOME".into(), project.outside(cache).display().to_string());
        project.variables.insert("LC_ALL".into(), locale.into());
        project.execute(&program, &["run", "--", "mvn", "--batch-mode", "test"]).succeeds().runs(ALL);
    }
}

#[test]
fn tests_that_run_out_of_sight_are_pointed_out() {
    let project = Project::empty("project");
    project.write("mvn", "sleep 0.1; mkdir out; echo '<testsuite><testcase name=\"a\"/></testsuite>' > out/TEST-a.xml");
    project.br_select(&["run", "--", "sh", "mvn"]).exits(0).warns_once("tests ran and none was recorded");
}
