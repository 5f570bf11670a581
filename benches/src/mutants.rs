//! Seeded faults in a copy of a recorded checkout.

use anyhow::Result;
use br_replay::Sampler;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

#[derive(clap::Args)]
pub struct Choice {
    /// A git checkout of a one-module Maven project that `br-select run` has just recorded. It is copied
    checkout: PathBuf,
    #[arg(long, default_value_t = 100)]
    mutants: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub struct Mutants {
    pub root: PathBuf,
    pub scratch: TempDir,
    choice: Choice,
}

impl Mutants {
    pub fn new(choice: Choice) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let root = scratch.path().canonicalize()?.join("checkout");
        crate::copy(&choice.checkout, &root)?;
        Ok(Self { root, scratch, choice })
    }

    /// Calls `judge` with the name of the faulty file while each fault is in place.
    pub fn each(&self, mut judge: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let root = &self.root;
        let mut sampler = Sampler::new(&[root.join(".br-select")], root, &Default::default(), self.choice.seed)?;
        for fault in std::iter::from_fn(|| sampler.next_fault()).take(self.choice.mutants) {
            let source = source_of(root, &fault.patch.file);
            let original = fs::read(&source)?;
            // A real fault comes with an edit of its source and a compile, and shards go by both.
            fs::write(&source, [&original, &b"\n"[..]].concat())?;
            fault.patch.apply()?;
            mark_as_compiled(root, &fault.patch.file)?;
            judge(&fault.patch.file)?;
            fs::write(source, original)?;
            fault.patch.take_back()?;
        }
        Ok(())
    }
}

fn top_level(file: &str) -> Option<&str> {
    file.strip_suffix(".class")?.split('$').next()
}

fn source_of(root: &Path, file: &str) -> PathBuf {
    let name = top_level(file).map_or(file.into(), |class| format!("{class}.java"));
    br_tests::files_under(&root.join("src")).into_iter().find(|path| path.ends_with(&name)).unwrap_or(name.into())
}

fn mark_as_compiled(root: &Path, file: &str) -> Result<()> {
    let Some(class) = top_level(file) else { return Ok(()) };
    let compiled = fs::File::options().write(true).open(root.join(format!("target/classes/{class}.class")))?;
    Ok(compiled.set_modified(std::time::SystemTime::now() + std::time::Duration::from_millis(20))?)
}
