//! `br-select manual`: the man pages and the shells' completions, from the command line's own definition.

use anyhow::{Context, Result};
use clap::ValueEnum;
use clap_complete::Shell;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to make the folders `man` and `completions`
    folder: PathBuf,
}

pub fn run(arguments: Arguments, command: clap::Command) -> Result<ExitCode> {
    let folder = &arguments.folder;
    write(folder, command).with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn write(folder: &Path, mut command: clap::Command) -> std::io::Result<()> {
    let (pages, completions, name) = (folder.join("man"), folder.join("completions"), command.get_name().to_string());
    std::fs::create_dir_all(&pages)?;
    std::fs::create_dir_all(&completions)?;
    clap_mangen::generate_to(command.clone(), pages)?;
    for &shell in Shell::value_variants() {
        clap_complete::generate_to(shell, &mut command, &name, &completions)?;
    }
    Ok(())
}
