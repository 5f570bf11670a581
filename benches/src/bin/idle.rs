//! Measures what br-select costs a checkout in which little or nothing has changed.

use anyhow::{Context, Result};
use br_benches::{br_select, in_turns, measure, median, print_ratios, run};
use clap::Parser;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Records a Maven project, and times `run` with nothing changed and `select` after an edit.
#[derive(Parser)]
struct Arguments {
    /// A git checkout. It is copied, and the copy is built
    checkout: PathBuf,
    /// The Java file to edit, relative to the checkout. Its first `return` gets a statement before it [default: the first
    /// in `src/main` that has one]
    #[arg(long, value_name = "FILE")]
    edit: Option<PathBuf>,
    #[arg(long, default_value_t = 11)]
    rounds: usize,
    /// Further arguments for `mvn test`
    #[arg(last = true)]
    maven: Vec<String>,
}

const RETURN: &str = "  return ";

fn first_editable(root: &Path) -> Option<PathBuf> {
    let is_main = |file: &PathBuf| file.ancestors().any(|folder| folder.ends_with("src/main/java"));
    let returns = |file: &PathBuf| std::fs::read_to_string(file).is_ok_and(|text| text.contains(RETURN));
    br_tests::files_under(root).into_iter().filter(is_main).filter(returns).min()
}

fn main() -> Result<()> {
    let (Arguments { checkout, edit, rounds, maven }, scratch) = (Arguments::parse(), tempfile::tempdir()?);
    let root = &scratch.path().join("checkout");
    br_benches::copy(&checkout, root)?;
    let edit = root.join(edit.or_else(|| first_editable(root)).context("no source has a `return`; give --edit")?);
    let plain = |more: &str| measure(Command::new("mvn").args(["-B", "test", more]).args(&maven).current_dir(root));
    let wrapped = |options: &[&str]| measure(br_select(root, options).args(["--", "mvn", "-B", "test"]).args(&maven));
    wrapped(&["run", "--all"])?;
    let files = br_tests::files_under(&root.join(".br-select")).into_iter().filter(|file| file.ends_with("index"));
    let bytes: u64 = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
    println!("The index is {:.2} MB.\n", bytes as f64 / 1e6);

    let build = |turn| Ok(if turn == 0 { plain("-DskipTests")? } else { wrapped(&["run"])? }.seconds);
    print_ratios("Build", &["Tests skipped", "`run`, nothing changed"], &in_turns(2, rounds, build)?);

    let known: Value = serde_json::from_str(&run(&mut br_select(root, &["select", "--format=json"]))?)?;
    let tests =
        known["tasks"].as_array().context("nothing is recorded")?.iter().filter_map(|task| task["tests"].as_array());
    let suite: f64 = tests.flatten().filter_map(|test| test["seconds"].as_f64()).sum();
    println!("\nThe tests take {suite:.1} s.");
    let text = std::fs::read_to_string(&edit)?;
    std::fs::write(&edit, text.replacen(RETURN, "  Thread.yield(); return ", 1))?;
    for state in ["not compiled", "compiled"] {
        let costs = (0..rounds).map(|_| measure(&mut br_select(root, &["select"]))).collect::<Result<Vec<_>>>()?;
        let (seconds, said) = (median(costs.iter().map(|cost| cost.seconds)), costs[0].output.lines().last());
        println!("`select` takes {:.0} ms with the edit {state}: {}", seconds * 1e3, said.unwrap_or_default());
        plain("-DskipTests")?;
    }
    Ok(())
}
