//! Compares `br-select coverage` with JaCoCo's command-line report: the status of each line, and the time taken.

use anyhow::{Result, ensure};
use clap::Parser;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const FETCH: &str = "--batch-mode org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy -DoutputDirectory=. \
    -Dartifact=org.jacoco:org.jacoco.cli:0.8.16:jar:nodeps -Dmdep.stripVersion";

/// Compares coverage reports on a Maven module whose tests have all run under both br-select and JaCoCo.
#[derive(Parser)]
struct Arguments {
    /// It has target/jacoco.exec
    module: PathBuf,
    /// How many times to write each report
    #[arg(long, default_value_t = 5, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
}

/// Returns the seconds taken.
fn run(folder: &Path, program: impl AsRef<OsStr>, words: &str, last: &[&Path]) -> Result<f64> {
    let start = Instant::now();
    let output = Command::new(program).args(words.split_whitespace()).args(last).current_dir(folder).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    Ok(start.elapsed().as_secs_f64())
}

fn statuses(xml: &Path) -> Result<BTreeMap<String, &'static str>> {
    let (xml, mut lines, mut package, mut file) = (std::fs::read_to_string(xml)?, BTreeMap::new(), "", "");
    for tag in xml.split('<') {
        match (tag.split(' ').next(), &Vec::from_iter(tag.split('"').skip(1).step_by(2))[..]) {
            (Some("package"), [name]) => package = name,
            (Some("sourcefile"), [name]) => file = name,
            (Some("line"), [number, counts @ ..]) => {
                let status = match counts {
                    [_, "0", ..] => "missed",
                    ["0", _, "0", _] => "covered",
                    _ => "partial",
                };
                lines.insert(format!("{package}/{file}:{number}"), status);
            }
            _ => {}
        }
    }
    Ok(lines)
}

fn main() -> Result<()> {
    let (Arguments { module, rounds }, scratch) = (Arguments::parse(), tempfile::tempdir()?);
    run(scratch.path(), "mvn", FETCH, &[])?;
    let jar = scratch.path().join("org.jacoco.cli-nodeps.jar");
    let jacoco = |format: &str, to: &Path| {
        let words =
            format!("report target/jacoco.exec --classfiles target/classes --sourcefiles src/main/java --{format}");
        run(&module, "java", "-jar", &[&[&*jar], &Vec::from_iter(words.split(' ').map(Path::new))[..], &[to]].concat())
    };
    let own = |from: &str, format: &str, to: &Path| {
        run(&module, br_tests::binary(), &format!("coverage {from} --format={format} -o"), &[to])
    };
    let sources = [("the index", ""), ("the .exec file", "--no-index --exec=target/jacoco.exec")];

    let file = scratch.path().join("report");
    let expected = jacoco("xml", &file).and_then(|_| statuses(&file))?;
    for (name, from) in sources {
        let found = own(from, "xml", &file).and_then(|_| statuses(&file))?;
        let places = BTreeSet::from_iter(expected.keys().chain(found.keys()));
        let differing = Vec::from_iter(places.iter().filter(|&&place| found.get(place) != expected.get(place)));
        for &&place in &differing {
            eprintln!("{place} is {:?}, and for JaCoCo {:?}", found.get(place), expected.get(place));
        }
        let percent = 100.0 - 100.0 * differing.len() as f64 / places.len() as f64;
        println!("From {name}, {} of {} lines differ: {percent:.2}% agree", differing.len(), places.len());
    }

    println!("\n| Format | JaCoCo | From the index | From the .exec file |\n|---|---|---|---|");
    for format in ["xml", "html"] {
        let mut seconds = [vec![], vec![], vec![]];
        for _ in 0..rounds {
            seconds[0].push(jacoco(format, &scratch.path().join(format))?);
            for (times, (_, from)) in seconds[1..].iter_mut().zip(sources) {
                times.push(own(from, format, &file)?);
            }
        }
        let [base, index, exec] = seconds.map(|mut times| {
            times.sort_by(f64::total_cmp);
            times[times.len() / 2]
        });
        println!("| {format} | {base:.2} s | {index:.2} s ({:.2}) | {exec:.2} s ({:.2}) |", index / base, exec / base);
    }
    Ok(())
}
