//! `br-select index`.

use anyhow::{Result, bail};
use std::io::Write;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments, _: &mut dyn Write) -> Result<ExitCode> {
    bail!("`index` is not built yet")
}
