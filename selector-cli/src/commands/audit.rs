//! `br-select audit`.

use super::Window;
use crate::text::{count, plain};
use anyhow::{Result, ensure};
use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// How many tests of each task to run alone
    #[arg(long, default_value_t = 20, value_name = "N")]
    sample: usize,
    /// Picks the sample
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The build, such as `mvn test`
    #[arg(required = true, trailing_var_arg = true, value_name = "BUILD")]
    build: Vec<OsString>,
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let (status, outcomes) =
        super::run::build(&arguments.build, &Window::default(), Some((arguments.sample, arguments.seed)))?;
    let findings: Vec<_> = outcomes.iter().flat_map(|outcome| &outcome.findings).collect();
    ensure!(status != 0 || !findings.is_empty(), "no test was audited, because none has a passing record");
    let (mut audited, mut with_holes) = (0, 0);
    for finding in findings {
        let Some(holes) = &finding.holes else {
            writeln!(out, "{} does not pass alone, so it was not audited.", plain(&finding.test))?;
            continue;
        };
        audited += 1;
        if !holes.is_empty() {
            with_holes += 1;
            writeln!(out, "{} depends, when alone, on what its record lacks:", plain(&finding.test))?;
            holes.iter().try_for_each(|hole| writeln!(out, "  {}", plain(hole)))?;
        }
    }
    ensure!(status != 0 || audited > 0, "no test was audited, because none passes alone");
    let result = if with_holes == 0 { "no hole".into() } else { format!("holes in {with_holes}") };
    writeln!(out, "Audited {} alone: {result}.", count(audited, "test"))?;
    Ok(if status == 0 { u8::from(with_holes > 0) } else { status }.into())
}
