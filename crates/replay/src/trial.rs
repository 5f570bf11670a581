//! A mutant's way into a build. The build compiles as usual; the mutant is put in place just before each task's tests,
//! and looked for again after them, so that no compiler can undo it unnoticed.

use crate::files;
use crate::patch::Patch;
use crate::process::FOLDER_VARIABLE;
use anyhow::Result;
use br_index::Project;
use br_selector::Selection;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const FOLDER: &str = "trial";
const ORDER: &str = "order";
const DISPLACED: &str = "displaced";
const VERDICTS: &str = "verdicts-";

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub patch: Option<Patch>,
    /// The selector decides, but all tests run, with no agent.
    pub only_watch: bool,
}

/// The selector's word on one test.
#[derive(Serialize, Deserialize)]
pub(crate) struct Verdict {
    /// With dots.
    pub class: String,
    pub method: String,
    pub runs: bool,
    pub executions: u32,
}

/// What the test tasks of a build had to say.
pub(crate) struct Notes {
    pub verdicts: Vec<Verdict>,
    /// Whether some task's tests started with the patch in place, and none ended without it.
    pub held: bool,
}

/// One test task's part in a replay of mutants. In any other build it does nothing.
pub struct Trial(Option<(PathBuf, Order)>);

impl Trial {
    /// Puts the mutant in place. Call it before the class path is read, and keep the value until the tests have ended.
    pub fn begin(project: &Project) -> Result<Self> {
        let replay = std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from).filter(|up| project.root.starts_with(up));
        let Some(folder) = replay.map(|replay| replay.join(FOLDER)) else { return Ok(Self(None)) };
        let Ok(file) = std::fs::File::open(folder.join(ORDER)) else { return Ok(Self(None)) };
        // Tasks may start at the same time.
        file.lock()?;
        let order: Order = serde_json::from_reader(std::io::BufReader::new(&file))?;
        if let Some(Err(error)) = order.patch.as_ref().map(Patch::apply) {
            std::fs::write(folder.join(DISPLACED), "")?;
            return Err(error);
        }
        Ok(Self(Some((folder, order))))
    }

    /// Notes the verdicts, and says whether all tests are to run regardless, with no agent.
    pub fn only_watches(&self, selection: &Selection) -> Result<bool> {
        let Some((folder, order)) = &self.0 else { return Ok(false) };
        let verdicts = selection.existing().map(|(_, verdict)| Verdict {
            class: verdict.name.class.replace('/', "."),
            method: verdict.name.method.to_string(),
            runs: verdict.runs(),
            executions: verdict.executions,
        });
        let name = format!("{VERDICTS}{:x}", br_classfile::digest(selection.task.as_bytes()));
        files::replace(&folder.join(name), &serde_json::to_vec(&Vec::from_iter(verdicts))?)?;
        Ok(order.only_watch)
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        if let Some((folder, Order { patch: Some(patch), .. })) = &self.0
            && !patch.is_in_place()
        {
            _ = std::fs::write(folder.join(DISPLACED), "");
        }
    }
}

impl Notes {
    /// Those that are selected, and all, as last recorded.
    pub fn executions(&self) -> (u64, u64) {
        let executions = |verdict: &Verdict| u64::from(verdict.executions);
        let all = self.verdicts.iter();
        (all.clone().filter(|verdict| verdict.runs).map(executions).sum(), all.map(executions).sum())
    }
}

impl Order {
    /// Holds for the builds that `build` runs. Afterwards the patch is taken back.
    pub fn during<T>(&self, replay: &Path, build: impl FnOnce() -> Result<T>) -> Result<(T, Notes)> {
        let folder = replay.join(FOLDER);
        files::replace(&folder.join(ORDER), &serde_json::to_vec(self)?)?;
        let built = build()?;
        self.patch.iter().try_for_each(Patch::take_back)?;
        let mut notes = Notes { verdicts: vec![], held: false };
        for path in files::below(&folder) {
            if path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(VERDICTS)) {
                notes.verdicts.extend(serde_json::from_slice::<Vec<Verdict>>(&std::fs::read(path)?)?);
                notes.held = !folder.join(DISPLACED).exists();
            }
        }
        Self::withdraw(replay)?;
        Ok((built, notes))
    }

    pub fn withdraw(replay: &Path) -> Result<()> {
        files::remove(&replay.join(FOLDER))
    }
}
