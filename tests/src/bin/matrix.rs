//! Runs the compatibility matrix, and prints the table in `docs/builds.md`. Arguments keep the rows that hold them all.

use br_tests::matrix::{ROWS, Row};
use std::process::ExitCode;

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let mut status = ExitCode::SUCCESS;
    println!("{}", Row::HEADING);
    for row in ROWS.iter().filter(|row| wanted.iter().all(|word| row.cells().contains(word))) {
        let passed = std::panic::catch_unwind(|| row.check()).inspect_err(|_| status = ExitCode::FAILURE).is_ok();
        println!("{} {} |", row.cells(), if passed { "passes" } else { "FAILS" });
    }
    status
}
