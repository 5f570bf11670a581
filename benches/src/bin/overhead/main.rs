//! Compares test-JVM wall time with no agent, with JaCoCo's and with br-select's.

mod agents;
mod build;
mod launcher;

use anyhow::{Result, ensure};
use br_benches::{in_turns, print_ratios};
use br_tests::reports::Execution;
use build::Checkout;
use clap::Parser;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// Times a Maven project's test JVMs with no agent, with JaCoCo and with br-select recording every test.
#[derive(Parser)]
struct Arguments {
    /// A Maven project. It is copied, and the copy is built
    checkout: PathBuf,
    /// How many times to run the tests with each agent
    #[arg(long, default_value_t = 5, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Further arguments for `mvn test`. If the pom takes Surefire's `jvm` from a property, set that to `{java}`
    #[arg(last = true)]
    maven: Vec<String>,
}

fn main() -> Result<()> {
    if let Some(launch) = launcher::requested() {
        std::process::exit(launch?);
    }
    let arguments = Arguments::parse();
    let checkout = Checkout::copy(&arguments.checkout, arguments.maven)?;
    let agents = agents::all(checkout.scratch())?;

    eprintln!("Compiling and warming up");
    let expected = checkout.test(&agents[0])?.executions;
    let seconds = in_turns(agents.len(), arguments.rounds.into(), |turn| {
        let (name, run) = (agents[turn].name, checkout.test(&agents[turn])?);
        eprintln!("{name}: {:.2} s", run.seconds);
        let differences = differences(&run.executions, &expected);
        ensure!(differences.is_empty(), "results differ with {name}: {differences:#?}");
        Ok(run.seconds)
    })?;
    println!("{} tests, with the same results in all {} rounds\n", expected.len(), arguments.rounds);
    print_ratios("Agent", &agents.map(|agent| agent.name), &seconds);
    Ok(())
}

fn differences<'e>(left: &'e [Execution], right: &'e [Execution]) -> Vec<&'e Execution> {
    (&BTreeSet::from_iter(left) ^ &BTreeSet::from_iter(right)).into_iter().take(10).collect()
}
