//! `br-select task`: one side of the conversation with the build tool's shim. The shim describes a test task, is told
//! how to change it, runs it, and says when it has ended.

mod attend;
mod wire;

use crate::payload;
use crate::run_folder::{Orders, RunFolder, TaskFolder, TaskOutcome};
use anyhow::Result;
use br_index::format::{self, Effort};
use br_index::options::Options;
use br_index::{Millis, Name, Plan, Project, World};
use br_selector::audit::Audit;
use br_selector::config::Config;
use br_selector::diagnosis::{self, Obstacle};
use br_selector::execution::{Changes, Description, Execution};
use br_selector::task::{Report, Running};
use br_selector::tests_ran_in;
use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// A run folder, or the hook folder of a build that has none yet
    run: PathBuf,
}

struct Conversation<'c> {
    out: &'c mut dyn Write,
    folder: TaskFolder,
    execution: Box<dyn Execution>,
    agent: PathBuf,
    plans: u32,
    /// Whether the shim has had its last answer.
    is_over: bool,
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    if !RunFolder::is_at(&arguments.run) {
        _ = attend::attend(&arguments.run, out);
        return Ok(ExitCode::SUCCESS);
    }
    let (folder, orders) = TaskFolder::create(&arguments.run)?;
    let execution = wire::receive()?.into_execution();
    let mut conversation =
        Conversation { out, folder, execution, agent: orders.agent.clone(), plans: 0, is_over: false };
    let outcome = conversation.serve(orders).or_else(|error| {
        let mut outcome = TaskOutcome::default();
        let effect =
            if conversation.is_over { "the tests were not recorded" } else { "all tests ran and none was recorded" };
        outcome.report.warnings.push(format!("{effect}: {error:#}"));
        if !conversation.is_over {
            conversation.folder.report(&outcome)?;
            conversation.answer(&[])?;
        }
        anyhow::Ok(outcome)
    });
    // The build was killed, or has ended, and nobody is left to tell.
    _ = outcome.and_then(|outcome| conversation.folder.report(&outcome));
    Ok(ExitCode::SUCCESS)
}

impl Conversation<'_> {
    fn serve(&mut self, Orders { root, mut request, audit, is_doctors, .. }: Orders) -> Result<TaskOutcome> {
        let project = Project::at(root);
        if is_doctors {
            return self.diagnose(&project);
        }
        let trial = br_replay::Trial::begin(&project)?;
        let (config, world) = (Config::load(&project)?, self.checked_world(&project)?);
        let started = world.context.started;
        if self.execution.names_tests() {
            request.name_tests();
        }
        request.reports = self.execution.reports();
        let running = Running::begin(world, &config, &request)?;
        if trial.only_watches(&running.selection)? {
            self.answer(&[])?;
            return Ok(TaskOutcome::default());
        }
        let report = self.record(&project, running, started, audit.is_none())?;

        let mut findings = vec![];
        if let Some((count, seed)) = audit {
            let (mut audit, scratch) = (Audit::of(&project, &report.task)?, self.folder.0.clone());
            for id in audit.sample(count, seed) {
                let mut alone = |plan: &Plan, excluded: &BTreeSet<Name>| self.execute(plan, excluded, false).map(drop);
                findings.push(audit.check(&id, &scratch, &mut alone)?);
            }
            self.answer(&[("skip", String::new())])?;
        }
        Ok(TaskOutcome { report, findings, diagnosis: None })
    }

    /// Has the selected tests run, and accounts for them and for the others.
    fn record(&mut self, project: &Project, running: Running, started: Millis, is_last: bool) -> Result<Report> {
        let coverage = self.execution.jacoco_file();
        // Its agent would replace the last build's file, but there may be no JVM this time.
        if self.execution.jacoco_option("append", "true").as_deref() == Some("false") {
            _ = coverage.as_ref().map(std::fs::remove_file);
        }
        let ending = self.execute(&running.plan(), running.excluded(), is_last)?;
        let have_run = self.execution.reports().is_some_and(|reports| tests_ran_in(&reports.folder, started));
        let mut report = running.finish(self.execution.saw_all_classes(&ending))?;
        if have_run && report.warnings.is_empty() && report.tests.iter().all(|test| test.outcome.is_none()) {
            report.warnings.push(format!("tests of {} ran and none was recorded; try `br-select doctor`", report.task));
        }
        if let Some(file) = coverage.filter(|_| report.tests.iter().any(|test| test.outcome.is_none())) {
            let added = br_coverage::jacoco::append_skipped(project, &report.task, &file);
            let failed = |error| Some(format!("JaCoCo sees only the tests that ran: {error:#}"));
            report.warnings.extend(added.unwrap_or_else(failed));
        }
        Ok(report)
    }

    /// Has the shim run the tests under a plan, and waits until they have ended.
    fn execute(&mut self, plan: &Plan, excluded: &BTreeSet<Name>, is_last: bool) -> Result<Description> {
        // Surefire refuses to run twice with one configuration, so each plan has a name of its own.
        self.plans += 1;
        let path = self.folder.0.join(format!("plan-{}", self.plans));
        std::fs::write(&path, format::encode(plan, Effort::Fast))?;
        let jvm_arguments = vec![format!("-agentpath:{}={}", self.agent.display(), Options::naming(&path))];
        let mut answer = self.execution.answer(&Changes { jvm_arguments, excluded });
        answer.extend((!excluded.is_empty() || !plan.skip.is_empty()).then(|| ("mayRunNothing", String::new())));
        answer.extend((!is_last).then(|| ("again", String::new())));
        self.answer(&answer)
    }

    fn answer(&mut self, pairs: &[(&str, String)]) -> Result<Description> {
        self.is_over = pairs.iter().all(|(key, _)| *key != "again");
        wire::answer(self.out, pairs)
    }

    /// Tells `doctor` what recording would meet, and has the tests skipped.
    fn diagnose(&mut self, project: &Project) -> Result<TaskOutcome> {
        let task = self.execution.name(project);
        let found = self.checked_world(project).map_err(|error| Obstacle::of(error, "please report this"));
        let diagnosis = match found.and_then(|world| diagnosis::describe(&world)) {
            Ok(text) => Ok(format!("{task}: {}, {text}", self.execution.runner())),
            Err(Obstacle { cause, remedy }) => Err(Obstacle::new(format!("{task}: {cause}"), remedy)),
        };
        self.answer(&[("skip", String::new())])?;
        Ok(TaskOutcome { report: Report { task, ..Report::default() }, diagnosis: Some(diagnosis), findings: vec![] })
    }

    fn checked_world(&self, project: &Project) -> Result<World> {
        let world = self.execution.world(project)?;
        payload::check_fit(&self.agent, &world.context.java_home(project))?;
        Ok(world)
    }
}
