//! The copy of the repository that the builds run in. It borrows the user's objects, and writes nothing there.

use crate::files;
use crate::git::Git;
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// What decides which files a checkout holds and how they are written, and where a partial clone gets the rest.
const SETTINGS: &str =
    r"^(core\.(autocrlf|eol|sparsecheckout.*)|filter\..*|remote\..*\.(url|promisor|partialclonefilter))$";
const SUBMODULE_MODE: &str = "160000 ";

pub struct Scratch {
    origin: Git,
    copy: Git,
}

impl Scratch {
    /// Replaces whatever is at `root`, which a killed replay may have left in any state.
    pub fn create(origin: &Path, root: &Path) -> Result<Self> {
        files::remove(root)?;
        std::fs::create_dir_all(root)?;
        let (origin, copy) = (Git(origin.into()), Git(root.into()));
        let format = origin.run(&["rev-parse", "--show-object-format"])?;
        copy.run(&["init", "--template=", &format!("--object-format={format}")])?;
        let objects = origin.path_of("objects")?;
        files::replace(&copy.path_of("objects/info/alternates")?, objects.as_os_str().as_encoded_bytes())?;
        for name in ["shallow", "info/sparse-checkout"] {
            if let Ok(bytes) = std::fs::read(origin.path_of(name)?) {
                files::replace(&copy.path_of(name)?, &bytes)?;
            }
        }
        let settings = origin.run(&["config", "--null", "--get-regexp", SETTINGS]).unwrap_or_default();
        for (key, value) in settings.split('\0').filter_map(|setting| setting.split_once('\n')) {
            copy.run(&["config", "--", key, value])?;
        }
        // Many builds take their version from the nearest tag.
        let tags = origin.run(&["for-each-ref", "--format=update %(refname) %(objectname)", "refs/tags"])?;
        if !tags.is_empty() {
            let list = copy.path_of("borrowed-tags")?;
            files::replace(&list, format!("{tags}\n").as_bytes())?;
            copy.run_with_input(&["update-ref", "--stdin"], std::fs::File::open(list)?.into())?;
        }
        Ok(Self { origin, copy })
    }

    pub fn root(&self) -> &Path {
        &self.copy.0
    }

    /// The same place in the copy, for a path inside the user's checkout.
    pub fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        Some(self.root().join(path.strip_prefix(&self.origin.0).ok()?))
    }

    /// Makes the tracked files those of a commit. With `clean`, nothing else is left, as in a fresh clone.
    pub fn check_out(&self, id: &str, clean: bool) -> Result<()> {
        self.copy.run(&["reset", "--quiet", "--hard", "--no-recurse-submodules", id])?;
        if clean {
            self.copy.run(&["clean", "-ffdxq", "--exclude=.gradle"])?;
        }
        for (submodule, id) in self.submodules()? {
            submodule
                .check_out(&id, clean)
                .with_context(|| format!("in the submodule {}", submodule.origin.0.display()))?;
        }
        Ok(())
    }

    /// The submodules that the user has checked out, and the commit that each should be at. The others stay empty.
    fn submodules(&self) -> Result<Vec<(Self, String)>> {
        let mut found = vec![];
        for entry in self.copy.run(&["ls-files", "--stage", "-z"])?.split('\0') {
            let Some((id, path)) = entry.strip_prefix(SUBMODULE_MODE).and_then(|rest| rest.split_once(" 0\t")) else {
                continue;
            };
            let (origin, root) = (self.origin.0.join(path), self.root().join(path));
            if root.join(".git").exists() {
                found.push((Self { origin: Git(origin), copy: Git(root) }, id.into()));
            } else if origin.join(".git").exists() {
                found.push((Self::create(&origin, &root)?, id.into()));
            }
        }
        Ok(found)
    }

    /// The names, without their folders, of the tracked files that match a pattern.
    pub fn tracked_names(&self, pattern: &str) -> Result<BTreeSet<OsString>> {
        let listed = self.copy.run(&["ls-files", "-z", "--", pattern])?;
        let mut names: BTreeSet<OsString> =
            listed.split('\0').filter_map(|path| Some(Path::new(path).file_name()?.into())).collect();
        for (submodule, _) in self.submodules()? {
            names.extend(submodule.tracked_names(pattern)?);
        }
        Ok(names)
    }

    /// Whether output built at one commit could outlive its source at another: build tools notice edits, but not
    /// every deletion, nor a change to their own configuration.
    pub fn could_go_stale(&self, from: &str, to: &str) -> Result<bool> {
        let listed = self.copy.run(&["diff-tree", "-r", "--raw", "--no-renames", "-z", from, to])?;
        let words: Vec<&str> = listed.split('\0').collect();
        Ok(words.as_chunks().0.iter().any(|[modes_and_status, path]| {
            let configures =
                ["pom.xml", ".gradle", ".gradle.kts", "gradle.properties", ".versions.toml", "lombok.config"];
            !modes_and_status.ends_with(['A', 'M'])
                || modes_and_status.starts_with(&format!(":{SUBMODULE_MODE}"))
                || configures.iter().any(|end| path.ends_with(end))
                || path.contains(".mvn/")
        }))
    }
}

#[cfg(test)]
mod tests;
