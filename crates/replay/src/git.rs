//! Runs `git`, and reads the commits of a range.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Set inside git's hooks and aliases. They would point each command at the user's checkout, wherever it runs.
pub const LOCATING_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

/// A working tree.
pub struct Git(pub PathBuf);

#[derive(Clone)]
pub struct Revision {
    pub id: String,
    pub subject: String,
}

impl Git {
    pub fn around(folder: &Path) -> Result<Self> {
        let root = Self(folder.into()).run(&["rev-parse", "--show-toplevel"]);
        let root = root.with_context(|| format!("cannot find a git checkout around {}", folder.display()))?;
        Ok(Self(Path::new(&root).canonicalize()?))
    }

    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        self.run_with_input(arguments, Stdio::null())
    }

    pub fn run_with_input(&self, arguments: &[&str], input: Stdio) -> Result<String> {
        let mut git = Command::new("git");
        git.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]).args(arguments);
        LOCATING_VARIABLES.iter().for_each(|name| _ = git.env_remove(name));
        let output = git.current_dir(&self.0).stdin(input).output().context("cannot run git")?;
        ensure!(output.status.success(), "git {}: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into())
    }

    /// Where git keeps something, such as `objects`, for this working tree.
    pub fn path_of(&self, name: &str) -> Result<PathBuf> {
        Ok(self.0.join(self.run(&["rev-parse", "--git-path", name])?))
    }

    fn resolve(&self, name: &str) -> Result<String> {
        let name = if name.is_empty() { "HEAD" } else { name };
        let found = self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]);
        found.ok().with_context(|| {
            let is_shallow = self.path_of("shallow").is_ok_and(|path| path.exists());
            let hint = if is_shallow { "; the clone is shallow, so fetch more history" } else { "" };
            format!("git knows no commit `{name}`{hint}")
        })
    }

    fn list(&self, selection: &[&str]) -> Result<Vec<Revision>> {
        let options =
            ["log", "--first-parent", "--reverse", "--no-show-signature", "--encoding=UTF-8", "--format=%H %s"];
        let listed = self.run(&[&options, selection, &["--"]].concat())?;
        let revision = |(id, subject): (&str, &str)| Revision { id: id.into(), subject: subject.into() };
        Ok(listed.lines().filter_map(|line| line.split_once(' ')).map(revision).collect())
    }

    /// For `A..B`, the commits on B's first-parent line that A lacks, oldest first, after the commit that they start
    /// from. For a single revision, that alone.
    pub fn line_of(&self, range: &str) -> Result<Vec<Revision>> {
        ensure!(!range.contains("..."), "`{range}` has three dots; give a range as A..B");
        let Some((from, to)) = range.split_once("..") else { return self.list(&["-1", &self.resolve(range)?]) };
        let (from, to) = (self.resolve(from)?, self.resolve(to)?);
        let count = self.list(&[&format!("{from}..{to}")])?.len();
        ensure!(count > 0, "`{range}` holds no commit; the older end goes first");
        self.list(&[&format!("-{}", count + 1), &to])
    }
}

/// A commit's id, as people read it.
pub fn short(id: &str) -> &str {
    id.get(..7).unwrap_or(id)
}
