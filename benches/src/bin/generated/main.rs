//! Benchmarks on projects that are generated for them.

mod jvm;
mod monorepo;
mod recording;
mod sources;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use jvm::Tools;
use std::path::PathBuf;

#[derive(Parser)]
struct Arguments {
    /// [default: all]
    benchmarks: Vec<Benchmark>,
    /// Keep the projects here, so that the next run need not generate and record them again
    #[arg(long)]
    folder: Option<PathBuf>,
    /// The size of the monorepo, in groups of 10 modules, 1,000 classes, 2,000 tests and 6 jars
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u16).range(10..1000))]
    groups: u16,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Benchmark {
    /// Eight threads in one loop, beside JaCoCo
    HotLoop,
    /// 20,000 tiny tests in one JVM with 10,000 classes
    Boundaries,
    /// The agent's memory over a million tests
    Memory,
    /// Each command on a monorepo, and on a tenth of it
    Monorepo,
}

fn main() -> Result<()> {
    let (Arguments { benchmarks, folder, groups, rounds }, scratch) = (Arguments::parse(), tempfile::tempdir()?);
    let tools = Tools::in_folder(folder.as_deref().unwrap_or(scratch.path()))?;
    for benchmark in Benchmark::value_variants().iter().filter(|one| benchmarks.is_empty() || benchmarks.contains(one))
    {
        match benchmark {
            Benchmark::HotLoop => recording::hot_loop(&tools, rounds)?,
            Benchmark::Boundaries => recording::boundaries(&tools, rounds)?,
            Benchmark::Memory => recording::memory(&tools)?,
            Benchmark::Monorepo => monorepo::compare(&tools, groups.into(), rounds)?,
        }
        println!();
    }
    Ok(())
}
