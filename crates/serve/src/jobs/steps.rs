//! The processes of an analysis. No shell is involved, and each sees only the [`variables`] that it needs.

use crate::analyses::Analysis;
use crate::examine::{Findings, Task};
use crate::{Settings, variables};
use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::{PipeWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

/// Of a longer log, the end is kept.
const MAX_LOG_BYTES: usize = 256 << 10;

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<VecDeque<u8>>>);

impl Log {
    pub fn text(&self) -> String {
        let text = String::from_utf8_lossy(self.0.lock().make_contiguous()).into_owned();
        // As a terminal would show it: a carriage return starts its line anew, and colours are not text.
        let plain = |line: &str| {
            let mut parts = line.rsplit('\r').next().unwrap_or(line).split("\x1b[");
            let first = parts.next().into_iter();
            let rest = parts.filter_map(|part| Some(part.split_once(|c: char| c.is_ascii_alphabetic())?.1));
            first.chain(rest).chain(["\n"]).collect::<String>()
        };
        text.lines().map(plain).collect()
    }
}

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let mut kept = self.0.lock();
        kept.extend(bytes);
        let excess = kept.len().saturating_sub(MAX_LOG_BYTES);
        kept.drain(..excess);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub struct Steps<'s> {
    pub log: Log,
    settings: &'s Settings,
    /// Marks the processes, so that those which leave their group are found too.
    folder: PathBuf,
    may_go_on: &'s dyn Fn() -> bool,
    output: PipeWriter,
    drained: mpsc::Receiver<()>,
}

impl<'s> Steps<'s> {
    pub fn new(settings: &'s Settings, folder: PathBuf, may_go_on: &'s dyn Fn() -> bool) -> Result<Self> {
        let (log, (mut reader, output), (tell, drained)) = (Log::default(), std::io::pipe()?, mpsc::channel());
        let mut sink = log.clone();
        std::thread::spawn(move || {
            _ = std::io::copy(&mut reader, &mut sink);
            _ = tell.send(());
        });
        Ok(Self { log, settings, folder, may_go_on, output, drained })
    }

    /// Returns the log.
    pub fn finish(self) -> String {
        br_replay::stop_strays(&self.folder);
        drop(self.output);
        _ = self.drained.recv_timeout(Duration::from_secs(2));
        self.log.text()
    }

    /// Also fills in the commits, and the name of the main branch.
    pub fn clone_into(&self, analysis: &mut Analysis, checkout: &Path) -> Result<()> {
        _ = std::fs::remove_dir_all(checkout);
        std::fs::create_dir_all(checkout)?;
        let (branch, mut clone) = (format!("--branch={}", analysis.branch), self.git(checkout));
        clone.args(["clone", "--progress", "--no-local", &branch, "--", &analysis.repository, "."]);
        self.run_logged(clone)?;
        let ask = |arguments: &[&str]| {
            let answer = self.git(checkout).args(arguments).output().ok().filter(|answer| answer.status.success())?;
            Some(String::from_utf8_lossy(&answer.stdout).trim().to_string())
        };
        let commit = |name: &str| ask(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]);
        let remote = |name: &str| commit(&format!("refs/remotes/origin/{name}"));
        if analysis.base.is_empty() {
            let head = ask(&["symbolic-ref", "refs/remotes/origin/HEAD"]).unwrap_or_default();
            // The HEAD of someone's working copy is just the branch that they are on.
            let head = head.strip_prefix("refs/remotes/origin/");
            let mut names =
                head.filter(|head| *head != analysis.branch).into_iter().chain(["main", "master"]).chain(head);
            analysis.base =
                names.find(|name| remote(name).is_some()).context("there is no main branch; name a base")?.into();
        }
        let base = remote(&analysis.base).or_else(|| commit(&analysis.base));
        analysis.base_commit = base.with_context(|| format!("there is no branch, tag or commit {}", analysis.base))?;
        analysis.head_commit = commit("HEAD").context("the branch has no commit")?;
        Ok(())
    }

    pub fn build(&self, checkout: &Path) -> Result<()> {
        let has = |name: &str| checkout.join(name).exists();
        let tool = |wrapper: &str, plain: &str| if has(wrapper) { checkout.join(wrapper) } else { plain.into() };
        let is_gradle = ["build", "settings"]
            .iter()
            .any(|stem| has(&format!("{stem}.gradle")) || has(&format!("{stem}.gradle.kts")));
        let (program, arguments): (PathBuf, Vec<&str>) = match &self.settings.build[..] {
            [program, arguments @ ..] => (program.into(), arguments.iter().map(String::as_str).collect()),
            [] if has("pom.xml") => (tool("mvnw", "mvn"), vec!["--batch-mode", "--no-transfer-progress", "compile"]),
            [] if is_gradle => (tool("gradlew", "gradle"), vec!["--no-daemon", "--console=plain", "classes"]),
            [] => bail!("the repository has no Maven or Gradle build at its top"),
        };
        let mut build = self.command(program, checkout);
        build.args(arguments);
        let result = self.run_logged(build);
        br_replay::stop_strays(&self.folder);
        result
    }

    pub fn examine(&self, task: &Task) -> Result<Findings> {
        let (mut input, mut output, mut json) = (tempfile::tempfile()?, tempfile::tempfile()?, vec![]);
        input.write_all(&serde_json::to_vec(task)?).and_then(|()| input.rewind())?;
        let mut examiner = self.command(&self.settings.examiner[0], &task.checkout);
        examiner.args(&self.settings.examiner[1..]).stdin(input).stdout(output.try_clone()?);
        self.run(examiner)?;
        output.rewind().and_then(|()| output.read_to_end(&mut json))?;
        Ok(serde_json::from_slice(&json)?)
    }

    fn command(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(variables::for_builds(self.settings)).current_dir(folder).stdin(Stdio::null());
        command
    }

    fn git(&self, folder: &Path) -> Command {
        let mut git = self.command("git", folder);
        git.envs(variables::for_git());
        git.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh").env("GIT_TERMINAL_PROMPT", "0");
        git
    }

    fn run_logged(&self, mut command: Command) -> Result<()> {
        let words = [command.get_program()].into_iter().chain(command.get_args()).map(OsStr::to_string_lossy);
        writeln!(&self.output, "$ {}", Vec::from_iter(words).join(" "))?;
        command.stdout(self.output.try_clone()?);
        self.run(command)
    }

    fn run(&self, mut command: Command) -> Result<()> {
        command.stderr(self.output.try_clone()?);
        let status = br_replay::run_while(&mut command, &self.folder, self.may_go_on)?.context("it took too long")?;
        ensure!(status.success(), "{status}");
        Ok(())
    }
}
