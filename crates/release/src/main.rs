//! Builds the release archives into `target/archives`.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use std::path::{Path, PathBuf};
use std::process::Command;

const TARGETS: [&str; 7] = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-unknown-linux-musl",
    "aarch64-unknown-linux-musl",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
];
const OLDEST_GLIBC: &str = "2.17";
const DOCUMENTS: [&str; 3] = ["README.md", "CHANGELOG.md", "LICENSE"];

/// Builds the release archives into target/archives. Those for Linux need cargo-zigbuild.
#[derive(Parser)]
struct Arguments {
    /// By default, all for this operating system
    #[arg(value_parser = TARGETS)]
    targets: Vec<String>,
    /// A br-select that runs here, to write the man pages and completions. By default, one is built
    #[arg(long, value_name = "BINARY")]
    manual_from: Option<PathBuf>,
}

fn main() -> Result<()> {
    let Arguments { mut targets, manual_from } = Arguments::parse();
    let manual_from = manual_from.map(std::path::absolute).transpose()?;
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))?;
    if targets.is_empty() {
        let system = std::env::consts::OS.replace("macos", "darwin");
        targets.extend(TARGETS.into_iter().filter(|target| target.contains(&system)).map(String::from));
    }
    for target in targets {
        let name = format!("br-select-{}-{target}", env!("CARGO_PKG_VERSION"));
        let folder = Path::new("target/archives").join(&name);
        let binary = build(&target)?;
        _ = std::fs::remove_dir_all(&folder);
        let mut manual = manual_from.as_ref().map_or_else(|| cargo(&["run", "--bin", "br-select", "--"]), Command::new);
        run(manual.arg("manual").arg(&folder))?;
        for file in DOCUMENTS.iter().map(Path::new).chain([&*binary]) {
            let copy = folder.join(file.file_name().expect("it is a file"));
            std::fs::copy(file, copy).with_context(|| format!("cannot copy {}", file.display()))?;
        }
        let archive = format!("{name}.{}", if target.contains("windows") { "zip" } else { "tar.gz" });
        run(Command::new("tar").args(["-caf", &archive, &name]).current_dir("target/archives"))?;
        println!("target/archives/{archive}");
    }
    Ok(())
}

fn build(target: &str) -> Result<PathBuf> {
    let (verb, versioned) = match target.rsplit_once("-linux-") {
        Some((_, "gnu")) => ("zigbuild", format!("{target}.{OLDEST_GLIBC}")),
        Some(_) => ("zigbuild", target.into()),
        None => ("build", target.into()),
    };
    let mut build = cargo(&[verb, "--release", "--package", "br-select", "--target-dir", "target"]);
    if target.ends_with("musl") {
        // The agent is a shared library, and must use the C library of the JVM that loads it.
        build.env("RUSTFLAGS", "-C target-feature=-crt-static");
    }
    run(build.args(["--locked", "--target", &versioned]))?;
    let file = if target.contains("windows") { "br-select.exe" } else { "br-select" };
    Ok(["target", target, "release", file].iter().collect())
}

fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments);
    cargo
}

fn run(command: &mut Command) -> Result<()> {
    let program = Path::new(command.get_program()).display().to_string();
    let words: Vec<_> = command.get_args().map(|word| word.to_string_lossy().into_owned()).collect();
    let status = command.status().with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "`{program} {}` failed", words.join(" "));
    Ok(())
}
