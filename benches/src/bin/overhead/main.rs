//! Compares test-JVM wall time with no agent, with JaCoCo's and with br-select's.

mod agents;
mod build;
mod launcher;

use anyhow::{Result, ensure};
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
    /// Further arguments for `mvn test`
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
    let mut seconds = vec![vec![]; agents.len()];
    for round in 0..usize::from(arguments.rounds) {
        // Each round starts with another agent, so that none always follows the same one.
        for turn in (round..round + agents.len()).map(|turn| turn % agents.len()) {
            let (name, run) = (agents[turn].name, checkout.test(&agents[turn])?);
            eprintln!("Round {}, {name}: {:.2} s", round + 1, run.seconds);
            ensure!(
                run.executions == expected,
                "results differ with {name}: {:#?}",
                differences(&run.executions, &expected)
            );
            seconds[turn].push(run.seconds);
        }
    }

    println!("{} tests, with the same results in all {} rounds\n", expected.len(), arguments.rounds);
    println!("| Agent | Median | Range | Ratio |\n|---|---|---|---|");
    seconds.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
    for (agent, times) in agents.iter().zip(&seconds) {
        let (middle, least, most) = (median(times), times[0], times[times.len() - 1]);
        println!(
            "| {} | {middle:.2} s | {least:.2} to {most:.2} s | {:.2} |",
            agent.name,
            middle / median(&seconds[0])
        );
    }
    Ok(())
}

fn differences<'e>(left: &'e [Execution], right: &'e [Execution]) -> Vec<&'e Execution> {
    (&BTreeSet::from_iter(left) ^ &BTreeSet::from_iter(right)).into_iter().take(10).collect()
}

fn median(sorted: &[f64]) -> f64 {
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}
