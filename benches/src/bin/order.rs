//! Measures how soon `--order failfast` comes to the first failure that a seeded fault causes.

use anyhow::{Context, Result, ensure};
use br_benches::mutants::{self, Mutants};
use br_benches::{br_select, median, run};
use br_tests::reports::{self, Execution, Status};
use clap::Parser;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::time::{Duration, Instant};

/// A fault that takes longer has made a test hang.
const LIMIT: Duration = Duration::from_secs(40);

/// Runs each fault's selection in both orders, and adds up the test time until the first failure.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    mutants: mutants::Choice,
    /// Further arguments for Maven, as in the recording
    #[arg(last = true)]
    maven: Vec<String>,
}

/// The executions up to and with the first that fails. `None` if none does.
fn until_failure(mutants: &Mutants, order: &str, maven: &[String]) -> Result<Option<Vec<Execution>>> {
    let (root, log) = (&mutants.root, mutants.scratch.path().join("log"));
    reports::find(root).iter().try_for_each(fs::remove_file)?;
    let mut build = br_select(root, &["run", "--order", order, "--", "mvn", "--batch-mode", "surefire:test"]);
    build.args(maven).stdout(File::create(&log)?).stderr(File::create(log.with_extension("errors"))?);
    let (started, printed) =
        (Instant::now(), || String::from_utf8_lossy(&fs::read(&log).unwrap_or_default()).into_owned());
    // Surefire has written a class's report by the time that it names the next.
    let has_failed = || printed().split_once("<<< FAILURE!").is_some_and(|(_, rest)| rest.contains("] Running "));
    br_replay::run_while(&mut build, root, || !has_failed() && started.elapsed() < LIMIT)?;

    let (printed, mut executions) = (printed(), vec![]);
    for class in printed.lines().filter_map(|line| Some(line.split_once("] Running ")?.1)) {
        let report = root.join(format!("target/surefire-reports/TEST-{class}.xml"));
        let ran = report.exists().then(|| reports::read(&report)).into_iter().flatten();
        for execution in ran.filter(|execution| execution.status != Status::Skipped) {
            executions.push(execution);
            if executions.last().is_some_and(|last| last.status == Status::Failed) {
                return Ok(Some(executions));
            }
        }
    }
    Ok(None)
}

fn main() -> Result<()> {
    let Arguments { mutants, maven } = Arguments::parse();
    let mutants = Mutants::new(mutants)?;
    let (index, saved) = (mutants.root.join(".br-select"), mutants.scratch.path().join("index"));
    br_benches::copy(&index, &saved)?;
    let known: Value = serde_json::from_str(&run(&mut br_select(&mutants.root, &["select", "--format=json"]))?)?;
    let tests = known["tasks"][0]["tests"].as_array().context("nothing is recorded")?.iter();
    let each_execution = |test: &Value| {
        Some((test["name"].as_str()?.to_owned(), test["seconds"].as_f64()? / test["executions"].as_f64()?))
    };
    let recorded: BTreeMap<String, f64> = tests.filter_map(each_execution).collect();

    // For each order and fault, the seconds as recorded and in that run.
    let mut times = [vec![], vec![]];
    mutants.each(|file| {
        let mut found = vec![];
        for order in ["failfast", "normal"] {
            let executions = until_failure(&mutants, order, &maven)?;
            fs::remove_dir_all(&index)?;
            br_benches::copy(&saved, &index)?;
            let Some(executions) = executions else { return Ok(()) };
            let as_recorded = executions.iter().filter_map(|execution| recorded.get(&execution.test()));
            let millis: u64 = executions.iter().map(|execution| execution.millis).sum();
            found.push([as_recorded.sum(), millis as f64 / 1e3]);
        }
        eprintln!("{found:7.3?}  {file}");
        times.iter_mut().zip(found).for_each(|(all, one)| all.push(one));
        Ok(())
    })?;
    ensure!(!times[0].is_empty(), "no fault made a test fail");
    println!(
        "{} faults made a test fail\n\n| Median time to it | failfast | normal | Ratio |\n|---|---|---|---|",
        times[0].len()
    );
    for (at, name) in ["As recorded", "In that run"].iter().enumerate() {
        let [fast, normal] = times.each_ref().map(|all| median(all.iter().map(|one| one[at])));
        println!("| {name} | {:.1} ms | {:.1} ms | {:.2} |", fast * 1e3, normal * 1e3, fast / normal);
    }
    Ok(())
}
