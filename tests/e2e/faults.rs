//! No fault may cause a wrong skip, a lost record, a hang, or the failure of a build that would have passed.

mod disks;
mod edits;
mod kills;
mod limits;
mod oversized;

use br_tests::{Project, binary};
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(120);

/// `br-select run -- mvn …` in a process group of its own.
struct Background<'b> {
    project: &'b Project,
    run: Child,
}

impl<'b> Background<'b> {
    fn start(project: &'b Project, goals: &[&str]) -> Self {
        let log = File::create(project.outside("background.log")).unwrap();
        let mut command = project.command(binary());
        command.args(["run", "--", "mvn", "--batch-mode"]).args(goals).process_group(0).stdin(Stdio::null());
        command.env("TMPDIR", project.outside("")).stdout(log.try_clone().unwrap()).stderr(log);
        Self { project, run: command.spawn().unwrap() }
    }

    /// Runs `pgrep` or `pkill` on the group's living processes whose command lines match, and says if there is one.
    fn among(&self, program: &[&str], pattern: &str) -> bool {
        let mut command = self.project.command(program[0]);
        command.args(&program[1..]).args(["-r", "D,R,S", "-g", &self.run.id().to_string(), "-f", pattern]);
        command.output().unwrap().status.success()
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.project.outside("background.log")).unwrap()
    }

    #[track_caller]
    fn wait_until(&self, what: &str, has_happened: impl Fn() -> bool) {
        let started = Instant::now();
        while !has_happened() {
            assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}\n{}", self.log());
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Waits until no process is left, and returns the exit status and the output.
    #[track_caller]
    fn end(mut self) -> (Option<i32>, String) {
        self.wait_until("all its processes had ended", || !self.among(&["pgrep"], "."));
        (self.run.wait().unwrap().code(), self.log())
    }
}

const STEPS: [&str; 6] = ["a1", "a2", "b1", "b2", "c1", "c2"];

fn recorded_steps() -> Project {
    let project = Project::new("fixtures/steps");
    project.run(&["test"]).succeeds().runs(&STEPS);
    project
}

/// Starts a build, and returns once one of its tests waits for [`release`].
fn held_at<'p>(project: &'p Project, step: &str, goals: &[&str]) -> Background<'p> {
    project.write(&format!("data/{step}"), "good wait");
    project.write("../hold", "");
    let build = Background::start(project, goals);
    build.wait_until("the test began", || project.outside("waiting").exists());
    build
}

fn release(project: &Project) {
    std::fs::remove_file(project.outside("waiting")).unwrap();
}
