//! `br-select doctor`. Only the build knows its test JVMs and class paths, so it is run, with every test task skipped.

use super::init::hook::Build;
use super::run::Options;
use crate::build_tool::{BuildCommand, Tool};
use crate::run_folder::RunFolder;
use crate::text::{count, plain};
use crate::{payload, process};
use anyhow::Result;
use br_index::{Project, Store, jdk};
use br_selector::diagnosis::Obstacle;
use br_selector::hook_line;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

/// How much of a failed build's output is shown.
const LAST_LINES: usize = 15;

type Check = Result<String, Obstacle>;

#[derive(clap::Args)]
pub struct Arguments {
    /// The build to look at, such as `mvn verify`. By default, the project's wrapper or tool with `test`
    #[arg(trailing_var_arg = true, value_name = "BUILD")]
    build: Vec<OsString>,
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let mut problems = 0;
    let mut say = |check: Check| {
        problems += u64::from(check.is_err());
        match check {
            Ok(text) => writeln!(out, "ok       {}", plain(&text)),
            Err(Obstacle { cause, remedy }) => writeln!(out, "problem  {}\n  remedy {}", plain(&cause), plain(&remedy)),
        }?;
        out.flush()
    };
    say(default_jdk())?;
    if Options::is_off() {
        say(Err(Obstacle::new("BR_SELECT is off, so all tests run", "unset BR_SELECT")))?;
    }
    match build_command(arguments.build) {
        Err(obstacle) => say(Err(obstacle))?,
        Ok((project, words)) => {
            say(Ok(format!("the build in {}: {}", project.root.display(), words.join(" ".as_ref()).display())))?;
            let hooks = Build::around(&project.root).into_iter().filter_map(|build| hook(&build));
            [options(&project), index(&project)].into_iter().chain(hooks).try_for_each(&mut say)?;
            let tasks =
                tasks(&project, &words).map_err(|error| Obstacle::of(error, "check that the build runs by itself"));
            tasks.unwrap_or_else(|obstacle| vec![Err(obstacle)]).into_iter().try_for_each(&mut say)?;
        }
    }
    writeln!(out, "Found {}.", if problems == 0 { "no problem".into() } else { count(problems, "problem") })?;
    Ok(u8::from(problems > 0).into())
}

fn default_jdk() -> Check {
    let home =
        jdk::default_home().ok_or_else(|| Obstacle::new("there is no JDK", "set JAVA_HOME, or put java on PATH"))?;
    let agent = payload::cache_folder().and_then(|cache| payload::agent(&cache));
    let agent = agent.map_err(|error| Obstacle::of(error, "set XDG_CACHE_HOME to a folder that you can write to"))?;
    payload::try_agent(&agent, &home)?;
    Ok(format!("JDK {} in {} loads the agent", jdk::release(&home), home.display()))
}

fn build_command(mut words: Vec<OsString>) -> Result<(Project, Vec<OsString>), Obstacle> {
    let remedy = "start in the project's folder, or name the build, as in `br-select doctor -- mvn -f app verify`";
    if words.is_empty() {
        let folder = Path::new(".").canonicalize().unwrap_or_default();
        let none =
            || Obstacle::new(format!("there is no Maven or Gradle build in or around {}", folder.display()), remedy);
        let build = Build::around(&folder).into_iter().next().ok_or_else(none)?;
        let (tool, windows) = if build.tool == Tool::Maven { ("mvn", "cmd") } else { ("gradle", "bat") };
        let extension = if cfg!(windows) { windows } else { "" };
        let wrapper = build.root.join(format!("{tool}w")).with_extension(extension);
        let program = if wrapper.is_file() { wrapper } else { Path::new(tool).with_extension(extension) };
        words = vec![program.into(), "test".into()];
    }
    let project = BuildCommand::recognise(&words).and_then(|command| command.project());
    Ok((project.map_err(|error| Obstacle::of(error, remedy))?, words))
}

fn options(project: &Project) -> Check {
    let resolved = Options::default().resolve(project);
    resolved.map_err(|error| Obstacle::of(error, "correct or remove that setting"))?;
    Ok("br-select.toml and the BR_SELECT_ variables hold no error".into())
}

fn index(project: &Project) -> Check {
    let (stores, folder) = (Store::all(project), Store::root(project));
    for store in &stores {
        let remedy = "upgrade br-select if a newer one wrote it; otherwise delete it, and the next run records afresh";
        store.load().map_err(|error| Obstacle::new(error, remedy))?;
    }
    let place = if folder.exists() { &folder } else { &project.root };
    let unwritable =
        |error| Obstacle::new(format!("cannot write to {}: {error}", place.display()), "make it a writable folder");
    tempfile::tempfile_in(place).map_err(unwritable)?;
    Ok(format!("{} has the records of {}", folder.display(), count(stores.len() as u64, "task")))
}

fn hook(build: &Build) -> Option<Check> {
    let has_line = std::fs::read(build.settings()).is_ok_and(|text| hook_line::is_in(&text));
    let is_whole = has_line && build.is_installed() && payload::has_executable(&build.folder());
    (has_line || build.is_installed()).then(|| match is_whole {
        true => Ok(format!("plain {:?} builds select tests", build.tool)),
        false => {
            Err(Obstacle::new(format!("plain {:?} builds lack part of the hook", build.tool), "run `br-select init`"))
        }
    })
}

fn tasks(project: &Project, words: &[OsString]) -> Result<Vec<Check>> {
    let run = RunFolder::for_doctor(project.root.clone())?;
    let output = process::output(&BuildCommand::recognise(words)?.with_shim(&run)?)?;
    let mut checks: Vec<Check> = run.outcomes().into_iter().filter_map(|outcome| outcome.diagnosis).collect();
    if !output.status.success() {
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).replace(['\t', '\r'], " ");
        let lines: Vec<&str> = said.lines().filter(|line| !line.trim().is_empty()).collect();
        let last = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n           ");
        checks.push(Err(Obstacle::new(
            format!("the build failed:\n           {last}"),
            "make it pass without its tests",
        )));
    } else if checks.is_empty() {
        let remedy = "name a build that runs tests with Surefire, Failsafe or a Test task, as in `br-select doctor -- mvn verify`";
        checks.push(Err(Obstacle::new("the build came to no test task", remedy)));
    }
    Ok(checks)
}
