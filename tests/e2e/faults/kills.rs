//! Processes that end before their time.

use super::{Background, STEPS, held_at, recorded_steps, release};
use crate::shop::selected;
use br_tests::Project;
use std::time::Instant;

const GOALS: &[&str] = &["--offline", "surefire:test"];
const TEST_JVM: &str = "surefirebooter";
const SELECTOR: &str = "br-select[^ ]* task";
/// Patterns for the command lines of what is killed. The last is the whole build.
const VICTIMS: [&str; 5] = [TEST_JVM, "classworlds", SELECTOR, "br-select[^ ]* run --", "."];

fn data(project: &Project, step: &str) -> String {
    project.read(&format!("data/{step}")).trim().into()
}

/// Each test that came to its end, with the data that it read, in order.
fn ended(project: &Project) -> Vec<String> {
    std::fs::read_to_string(project.outside("ended")).unwrap().lines().map(String::from).collect()
}

/// `BR_TESTS_KILLS` sets the number of points.
#[test]
#[ignore]
fn a_kill_at_any_point_skips_nothing_wrongly_and_loses_no_record() {
    let points = std::env::var("BR_TESTS_KILLS").map_or(10, |number| number.parse().expect("a number"));
    let (project, mut random) = (recorded_steps(), fastrand::Rng::with_seed(11));
    let started = Instant::now();
    project.wrap(&["run", "--all"], GOALS).succeeds();
    let (whole, mut hits) = (started.elapsed(), 0);

    for point in 0..points {
        for step in STEPS.into_iter().filter(|_| random.u8(..4) > 0).collect::<Vec<_>>() {
            let quality = if random.u8(..8) == 0 { "bad" } else { "good" };
            project.write(&format!("data/{step}"), &format!("{quality} {point}"));
        }
        let (due, earlier) = (selected(&project, &[]), ended(&project).len());
        let (victim, build) = (VICTIMS[point % VICTIMS.len()], Background::start(&project, GOALS));
        let is_short_lived = [TEST_JVM, SELECTOR].contains(&victim);
        build.wait_until("the victim began", || build.among(&["pgrep"], victim) || !build.among(&["pgrep"], "."));
        std::thread::sleep(whole.mul_f64(random.f64() * if is_short_lived { 0.45 } else { 0.9 }));
        hits += usize::from(build.among(&["pkill", "-KILL"], victim));
        let (status, log) = build.end();

        let (context, ended) = (format!("point {point}, killing `{victim}`\n{log}"), ended(&project));
        let is_good = |step: &str| data(&project, step).starts_with("good");
        if victim == SELECTOR && STEPS.into_iter().all(is_good) {
            assert_eq!(status, Some(0), "the build failed at {context}");
        }
        let still_due = selected(&project, &[]);
        let was_recorded = !log.contains("all tests of this module run");
        for step in STEPS {
            let proof = ended.iter().rposition(|line| *line == format!("{step} {}", data(&project, step)));
            let is_due = still_due.iter().any(|test| test == step);
            assert!(is_due || (proof.is_some() && is_good(step)), "{step} is wrongly skipped after {context}");
            // Its class had ended, and the writer had the time of two more tests.
            let is_finished =
                was_recorded && is_good(step) && proof.is_some_and(|at| at >= earlier && at + 3 < ended.len());
            let has_record = is_finished || !due.iter().any(|test| test == step);
            assert!(!(is_due && has_record), "the record of {step} is lost after {context}");
        }
    }
    assert!(hits * 2 >= points, "only {hits} of {points} kills found their victim");
    eprintln!("{hits} of {points} kills found their victim");
}

#[test]
#[ignore]
fn a_test_that_ends_its_jvm_runs_again_and_earlier_classes_keep_their_records() {
    let project = recorded_steps();
    for ending in ["exit", "halt"] {
        STEPS.iter().for_each(|step| project.write(&format!("data/{step}"), &format!("good before {ending}s")));
        project.write("data/b2", &format!("good {ending}"));
        project.run(GOALS).exits(1);
        assert_eq!(selected(&project, &[]), ["b1", "b2", "c1", "c2"], "after {ending}");
    }
}

#[test]
#[ignore]
fn an_interrupted_build_leaves_no_process_and_no_temporary_folder() {
    let project = recorded_steps();
    // A terminal signals the whole group, and a CI system only the process that it started.
    for (signal, group) in [("-INT", "-"), ("-TERM", "")] {
        let build = held_at(&project, "b1", GOALS);
        project.execute("kill", &[signal, "--", &format!("{group}{}", build.run.id())]).exits(0);
        let (status, log) = build.end();
        assert!(status.is_some_and(|status| status != 0), "{log}");
        assert_eq!(selected(&project, &[]), ["b1"]);
        release(&project);
    }
    let left = project.outside("").read_dir().unwrap().flatten().map(|entry| entry.file_name());
    assert_eq!(left.filter(|name| name.to_string_lossy().starts_with("br-select-")).count(), 0);
}

#[test]
#[ignore]
fn a_test_that_fills_the_heap_passes_and_keeps_its_inputs() {
    let project = recorded_steps();
    let goals = [GOALS, &["-DargLine=-Xmx24m -XX:+UseSerialGC"]].concat();
    project.write("data/b1", "good hoard");
    project.run(&goals).exits(0).runs(&STEPS);
    project.write("data/b1.more", "");
    assert!(project.run(&goals).exits(1).failed().contains("steps.BTest#b1"));
}
