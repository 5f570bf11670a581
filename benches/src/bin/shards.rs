//! Measures how evenly `--shard` divides the tests that seeded faults select.

use anyhow::{Context, Result, ensure};
use br_replay::Sampler;
use clap::Parser;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

/// Compares the longest shard's recorded time with the least that any division could give it.
#[derive(Parser)]
struct Arguments {
    /// A git checkout of a one-module Maven project that `br-select run` has just recorded. It is copied
    checkout: PathBuf,
    #[arg(long, default_value_t = 4)]
    shards: u32,
    #[arg(long, default_value_t = 100)]
    mutants: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

struct Checkout {
    root: PathBuf,
    store: PathBuf,
}

impl Checkout {
    fn br_select(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut command = Command::new(br_tests::binary());
        let output = command.args(arguments).env("BR_SELECT_STORE", &self.store).current_dir(&self.root).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(output.stdout)
    }

    /// The recorded seconds of each selected test.
    fn select(&self, options: &[&str]) -> Result<BTreeMap<String, f64>> {
        let selection: Value =
            serde_json::from_slice(&self.br_select(&[&["select", "--format=json"], options].concat())?)?;
        let tests = selection["tasks"][0]["tests"].as_array().context("nothing is recorded")?.iter();
        let time = |test: &Value| (test["id"].to_string(), test["seconds"].as_f64().unwrap_or_default());
        Ok(tests.filter(|test| test["run"] == true).map(time).collect())
    }

    /// The longest shard's time, and a bound below which no division can bring it.
    fn divide(&self, count: u32, options: &[&str]) -> Result<(f64, f64)> {
        let shard = |number| self.select(&[options, &["--shard", &format!("{number}/{count}")]].concat());
        let (all, shards) = (self.select(options)?, (1..=count).map(shard).collect::<Result<Vec<_>>>()?);
        let mut divided: Vec<&String> = shards.iter().flat_map(BTreeMap::keys).collect();
        divided.sort();
        ensure!(divided.into_iter().eq(all.keys()), "the shards are not disjoint and complete");
        let longest = shards.iter().map(|shard| shard.values().sum()).fold(0.0, f64::max);
        Ok((longest, all.values().copied().fold(all.values().sum::<f64>() / f64::from(count), f64::max)))
    }
}

/// A real fault comes with an edit of its source file and a compile, and shards go by both.
fn edit_source(root: &Path, file: &str) -> Result<Option<(PathBuf, Vec<u8>)>> {
    let Some(class) = file.strip_suffix(".class").and_then(|class| class.split('$').next()) else { return Ok(None) };
    let source = root.join(format!("src/main/java/{class}.java"));
    let original = fs::read(&source)?;
    fs::write(&source, [&original, &b"\n"[..]].concat())?;
    let compiled = fs::File::options().write(true).open(root.join(format!("target/classes/{class}.class")))?;
    compiled.set_modified(SystemTime::now() + Duration::from_secs(1))?;
    Ok(Some((source, original)))
}

fn main() -> Result<()> {
    let (arguments, scratch) = (Arguments::parse(), tempfile::tempdir()?);
    let checkout = Checkout { root: scratch.path().join("checkout"), store: scratch.path().join("store") };
    let root = &checkout.root;
    ensure!(Command::new("cp").arg("-a").arg(&arguments.checkout).arg(root).status()?.success(), "cannot copy it");
    checkout.br_select(&["index", "push"])?;
    let author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"];
    let commit = Command::new("git")
        .args(author)
        .args(["commit", "-q", "--allow-empty", "-m", "After the push"])
        .current_dir(root)
        .status()?;
    ensure!(commit.success(), "cannot commit");

    let (longest, least) = checkout.divide(arguments.shards, &["--all"])?;
    println!("All tests: the longest shard takes {:.3} times the least possible", longest / least);
    let mut sampler = Sampler::new(&[root.join(".br-select")], root, &Default::default(), arguments.seed)?;
    let mut results = vec![];
    for fault in std::iter::from_fn(|| sampler.next_fault()).take(arguments.mutants) {
        fault.patch.apply()?;
        let edited = edit_source(root, &fault.patch.file)?;
        let (longest, least) = checkout.divide(arguments.shards, &[])?;
        eprintln!("{longest:8.3} s of at least {least:8.3} s  {}", fault.patch.file);
        results.extend((least > 0.0).then_some((longest, least)));
        edited.map_or(Ok(()), |(source, original)| fs::write(source, original))?;
        fault.patch.take_back()?;
    }

    let mut ratios: Vec<f64> = results.iter().map(|(longest, least)| longest / least).collect();
    ratios.sort_by(f64::total_cmp);
    let (median, worst) = (ratios.get(ratios.len() / 2).context("no fault selects a test")?, ratios[ratios.len() - 1]);
    let overall = results.iter().map(|times| times.0).sum::<f64>() / results.iter().map(|times| times.1).sum::<f64>();
    let within = ratios.iter().filter(|ratio| **ratio <= 1.15).count();
    println!(
        "{} faults select a test: {overall:.3} overall, median {median:.3}, worst {worst:.3}, {within} within 15%",
        ratios.len()
    );
    Ok(())
}
