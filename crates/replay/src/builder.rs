//! Runs the user's build in the scratch copy, with selection or without, and reads what came of it.

use crate::account::Account;
use crate::folder::Folder;
use crate::junit::Cases;
use crate::scratch::Scratch;
use crate::tool::Tool;
use crate::{files, git, process};
use anyhow::{Context, Result};
use std::cell::OnceCell;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const STORE: &str = ".br-select";
/// Has `run` start the build as it is, and keeps a project that loads br-select by itself from selecting.
const OFF: (&str, &str) = ("BR_SELECT", "off");

pub struct Builder<'b> {
    folder: &'b Folder,
    checkout: &'b Path,
    /// The user's current folder, relative to the checkout.
    start: &'b Path,
    words: &'b [OsString],
    tool: Tool,
    executable: PathBuf,
    /// Made when it is first needed, which is never if the replay has finished before.
    scratch: OnceCell<Scratch>,
}

#[derive(PartialEq)]
pub enum Ending {
    /// It ran all its tests, whether they passed or not.
    Finished,
    Failed(String),
    TimedOut,
}

pub struct Build {
    pub ending: Ending,
    pub time: Duration,
    pub cases: Cases,
}

impl Ending {
    pub fn cause(&self) -> Option<String> {
        match self {
            Self::Finished => None,
            Self::Failed(cause) => Some(cause.clone()),
            Self::TimedOut => Some("the build ran out of time; --timeout gives it more".into()),
        }
    }
}

impl<'b> Builder<'b> {
    pub fn new(
        folder: &'b Folder,
        checkout: &'b Path,
        start: &'b Path,
        words: &'b [OsString],
        tool: Tool,
    ) -> Result<Self> {
        let (start, executable) = (start.strip_prefix(checkout)?, std::env::current_exe()?);
        Ok(Self { folder, checkout, start, words, tool, executable, scratch: OnceCell::new() })
    }

    pub fn scratch(&self) -> Result<&Scratch> {
        if self.scratch.get().is_none() {
            let created = Scratch::create(self.checkout, &self.folder.copy_of(self.checkout));
            _ = self.scratch.set(created.context("cannot make the scratch copy")?);
        }
        Ok(self.scratch.get().expect("it was just set"))
    }

    /// The build with no br-select in it.
    pub fn plain(&self, log: &str, limit: Duration) -> Result<Build> {
        self.drop_stores()?;
        let mut command = Command::new(&self.executable);
        self.execute(command.env(OFF.0, OFF.1).args(["run", "--"]).args(self.words()?), log, limit)
    }

    /// The build under `br-select run`, on a copy of a saved index.
    pub fn selecting(&self, index: &Path, log: &str, limit: Duration) -> Result<(Build, Account)> {
        self.drop_stores()?;
        files::copy_tree(index, self.scratch()?.root())?;
        let result = self.folder.path().join("run.json");
        files::remove(&result)?;
        let mut command = Command::new(&self.executable);
        command.env_remove(OFF.0).args(["run", "--isolated", "--json"]).arg(&result).arg("--").args(self.words()?);
        Ok((self.execute(&mut command, log, limit)?, Account::read(&result)?))
    }

    /// Saves the index that the last selecting build left.
    pub fn save_index(&self, index: &Path) -> Result<()> {
        files::remove(index)?;
        let root = self.scratch()?.root();
        self.stores()?.iter().try_for_each(|store| files::copy_tree(store, &index.join(store.strip_prefix(root)?)))
    }

    /// The `.br-select` folders, wherever this commit's build has its root.
    pub fn stores(&self) -> Result<Vec<PathBuf>> {
        Ok(files::below(self.scratch()?.root()).into_iter().filter(|path| path.ends_with(STORE)).collect())
    }

    fn drop_stores(&self) -> Result<()> {
        self.stores()?.iter().try_for_each(|store| files::remove(store))
    }

    /// The user's command. An absolute path into the checkout, as after `-f`, is made to lead into the copy.
    fn words(&self) -> Result<Vec<OsString>> {
        let scratch = self.scratch()?;
        let redirect = |word: &OsString| {
            let text = word.to_str()?;
            let (option, path) = text.split_at(text.find('=').filter(|_| text.starts_with('-')).map_or(0, |at| at + 1));
            let path = Some(Path::new(path)).filter(|path| path.is_absolute())?.canonicalize().ok()?;
            let inside = scratch.counterpart(&path).filter(|inside| inside.exists())?;
            Some([option.into(), inside.into_os_string()].into_iter().collect())
        };
        let own = self.words.iter().map(|word| redirect(word).unwrap_or_else(|| word.clone()));
        Ok(own.chain(self.tool.arguments(self.folder.path())).collect())
    }

    fn execute(&self, command: &mut Command, log: &str, limit: Duration) -> Result<Build> {
        let start = self.scratch()?.root().join(self.start);
        if !start.is_dir() {
            let ending = Ending::Failed(format!("it has no folder {}", self.start.display()));
            return Ok(Build { ending, time: Duration::ZERO, cases: Cases::default() });
        }
        self.reports()?.iter().try_for_each(|stale| files::remove(stale))?;
        let log = self.folder.log(log);
        files::replace(&log, b"")?;
        let output = File::options().append(true).open(&log)?;
        command.current_dir(&start).env("PWD", &start).stdin(Stdio::null()).stderr(output.try_clone()?).stdout(output);
        git::LOCATING_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));

        let started = Instant::now();
        let status = process::run(command, self.folder.path(), limit)?;
        let time = started.elapsed();
        let ending = match status {
            None => Ending::TimedOut,
            Some(status) => {
                let failure = self.tool.failure(&String::from_utf8_lossy(&std::fs::read(&log)?), status.success());
                failure.map_or(Ending::Finished, Ending::Failed)
            }
        };
        let mut build = Build { ending, time, cases: Cases::default() };
        for report in self.reports()? {
            let folder = report.parent().unwrap_or(&report).to_string_lossy();
            if let (Err(error), Ending::Finished) = (build.cases.read(&folder, &std::fs::read(&report)?), &build.ending)
            {
                build.ending = Ending::Failed(format!("cannot read {}: {error}", report.display()));
            }
        }
        Ok(build)
    }

    /// A report with the name of a tracked file is some test's fixture, or the build's copy of one.
    fn reports(&self) -> Result<Vec<PathBuf>> {
        let scratch = self.scratch()?;
        let fixtures = scratch.tracked_names("*TEST-*.xml")?;
        let is_report = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default();
            let text = name.to_string_lossy();
            text.starts_with("TEST-") && text.ends_with(".xml") && !fixtures.contains(name) && path.is_file()
        };
        Ok(files::below(scratch.root()).into_iter().filter(is_report).collect())
    }
}
