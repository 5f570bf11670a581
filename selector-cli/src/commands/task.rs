//! `br-select task`: one side of the conversation with the build tool's shim. The shim describes a test task, is told
//! how to change it, runs it, and says when it has ended.

use crate::payload;
use crate::run_folder::{Orders, TaskFolder, TaskOutcome};
use anyhow::{Result, bail};
use br_index::format::{self, Effort};
use br_index::{Name, Plan, Project};
use br_selector::audit::Audit;
use br_selector::config::Config;
use br_selector::execution::{Changes, Description, Execution};
use br_selector::task::Running;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use std::collections::BTreeSet;
use std::io::{BufRead, Write};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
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
    let (folder, orders) = TaskFolder::create(&arguments.run)?;
    let execution = receive()?.into_execution();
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

/// Fails if the build has gone.
fn receive() -> Result<Description> {
    let mut words = std::io::stdin().lock().split(0).map(|word| Ok(String::from_utf8(word?)?));
    let mut next = || words.next().unwrap_or_else(|| bail!("the build ended before its tests did"));
    let mut pairs = vec![];
    loop {
        match next()? {
            key if key.is_empty() => return Ok(pairs.into_iter().collect()),
            key => pairs.push((key, next()?)),
        }
    }
}

impl Conversation<'_> {
    fn serve(&mut self, Orders { root, mut request, audit, .. }: Orders) -> Result<TaskOutcome> {
        let project = Project::at(root);
        let (config, world) = (Config::load(&project)?, self.execution.world(&project)?);
        payload::check_fit(&self.agent, &world.context.java_home(&project))?;
        if self.execution.names_tests() {
            request.name_tests();
        }
        let running = Running::begin(world, &config, &request)?;
        let ending = self.execute(&running.plan(), running.excluded(), audit.is_none())?;
        let report = running.finish(self.execution.saw_all_classes(&ending))?;

        let mut findings = vec![];
        if let Some((count, seed)) = audit {
            let (mut audit, scratch) = (Audit::of(&project, &report.task)?, self.folder.0.clone());
            for id in audit.sample(count, seed) {
                let mut alone = |plan: &Plan, excluded: &BTreeSet<Name>| self.execute(plan, excluded, false).map(drop);
                findings.push(audit.check(&id, &scratch, &mut alone)?);
            }
            let mut nothing = self.execution.answer(&Changes { jvm_arguments: vec![], excluded: &audit.units() });
            nothing.push(("mayRunNothing", String::new()));
            self.answer(&nothing)?;
        }
        Ok(TaskOutcome { report, findings })
    }

    /// Has the shim run the tests under a plan, and waits until they have ended.
    fn execute(&mut self, plan: &Plan, excluded: &BTreeSet<Name>, is_last: bool) -> Result<Description> {
        // Surefire refuses to run twice with one configuration, so each plan has a name of its own.
        self.plans += 1;
        let path = self.folder.0.join(format!("plan-{}", self.plans));
        std::fs::write(&path, format::encode(plan, Effort::Fast))?;
        let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let jvm_arguments = vec![format!("-agentpath:{}=plan={path}", self.agent.display())];
        let mut answer = self.execution.answer(&Changes { jvm_arguments, excluded });
        answer.extend((!excluded.is_empty() || !plan.skip.is_empty()).then(|| ("mayRunNothing", String::new())));
        answer.extend((!is_last).then(|| ("again", String::new())));
        self.answer(&answer)
    }

    fn answer(&mut self, pairs: &[(&str, String)]) -> Result<Description> {
        self.is_over = pairs.iter().all(|(key, _)| *key != "again");
        pairs.iter().try_for_each(|(key, value)| write!(self.out, "{key}\0{value}\0"))?;
        self.out.write_all(&[0])?;
        self.out.flush()?;
        receive()
    }
}
