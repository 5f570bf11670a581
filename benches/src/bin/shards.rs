//! Measures how evenly `--shard` divides the tests that seeded faults select.

use anyhow::{Context, Result, ensure};
use br_benches::mutants::{self, Mutants};
use br_benches::{br_select, git, median, run};
use clap::Parser;
use serde_json::Value;
use std::collections::BTreeMap;

/// Compares the longest shard's recorded time with the least that any division could give it.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    mutants: mutants::Choice,
    #[arg(long, default_value_t = 4)]
    shards: usize,
}

fn with_store(mutants: &Mutants, arguments: &[&str]) -> Result<String> {
    run(br_select(&mutants.root, arguments).env("BR_SELECT_STORE", mutants.scratch.path().join("store")))
}

/// The recorded seconds of each selected test.
fn select(mutants: &Mutants, options: &[&str]) -> Result<BTreeMap<String, f64>> {
    let selection: Value =
        serde_json::from_str(&with_store(mutants, &[&["select", "--format=json"], options].concat())?)?;
    let tests = selection["tasks"][0]["tests"].as_array().context("nothing is recorded")?.iter();
    let time = |test: &Value| (test["id"].to_string(), test["seconds"].as_f64().unwrap_or_default());
    Ok(tests.filter(|test| test["run"] == true).map(time).collect())
}

/// The longest shard's time, and a bound below which no division can bring it.
fn divide(mutants: &Mutants, count: usize, options: &[&str]) -> Result<(f64, f64)> {
    let shard = |number| select(mutants, &[options, &["--shard", &format!("{number}/{count}")]].concat());
    let (all, shards) = (select(mutants, options)?, (1..=count).map(shard).collect::<Result<Vec<_>>>()?);
    let mut divided: Vec<&String> = shards.iter().flat_map(BTreeMap::keys).collect();
    divided.sort();
    ensure!(divided.into_iter().eq(all.keys()), "the shards are not disjoint and complete");
    let longest = shards.iter().map(|shard| shard.values().sum()).fold(0.0, f64::max);

    let mut times = Vec::from_iter(all.into_values());
    times.sort_by(|a, b| b.total_cmp(a));
    // Of the `count * n + 1` longest tests, some shard has `n + 1`.
    let crowded = (0..times.len()).step_by(count).map(|last| times[last - last / count..=last].iter().sum());
    Ok((longest, crowded.fold(times.iter().sum::<f64>() / count as f64, f64::max)))
}

fn main() -> Result<()> {
    let Arguments { mutants, shards } = Arguments::parse();
    let mutants = Mutants::new(mutants)?;
    with_store(&mutants, &["index", "push"])?;
    git(&mutants.root, &["commit", "--allow-empty", "--message=After the push"])?;

    let (longest, least) = divide(&mutants, shards, &["--all"])?;
    println!("All tests: the longest shard takes {:.3} times the least possible", longest / least);
    let mut times = vec![];
    mutants.each(|file| {
        let (longest, least) = divide(&mutants, shards, &[])?;
        eprintln!("{longest:8.3} s of at least {least:8.3} s  {file}");
        times.extend((least > 0.0).then_some((longest, least)));
        Ok(())
    })?;
    ensure!(!times.is_empty(), "no fault selects a test");
    let overall = times.iter().map(|time| time.0).sum::<f64>() / times.iter().map(|time| time.1).sum::<f64>();
    let middle = median(times.iter().map(|(longest, least)| longest / least));
    println!("{} faults select a test: {overall:.3} added up, and {middle:.3} in the median", times.len());
    times.retain(|(longest, least)| *longest > least * 1.15);
    let excess = times.iter().map(|(longest, least)| longest - least).fold(0.0, f64::max);
    println!("{} are not within 15%, and take at most {excess:.2} s longer", times.len());
    Ok(())
}
