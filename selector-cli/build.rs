//! Builds the agent, so that the binary can carry it. Stable Cargo cannot depend on a cdylib, so this runs Cargo again.

use std::env::var;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    let setting = |name: &str| var(name).unwrap_or_else(|_| panic!("cargo sets {name}"));
    for input in ["jvmti-agent", "crates/classfile", "crates/index", "maven-shim", "Cargo.lock", "Cargo.toml"] {
        println!("cargo::rerun-if-changed=../{input}");
    }
    // Beside the profiles' folders, so that they all share one optimised agent.
    let out = PathBuf::from(setting("OUT_DIR"));
    let target_dir = out.ancestors().nth(5).unwrap_or(&out).join("agent");
    let target = setting("TARGET");
    let mut cargo = Command::new(setting("CARGO"));
    cargo.args(["build", "--release", "--package", "br-agent", "--target", &target, "--target-dir"]).arg(&target_dir);
    let status = cargo.current_dir("..").env_remove("RUSTC_WORKSPACE_WRAPPER").status().expect("cargo can be run");
    assert!(status.success(), "the agent did not build");

    let file = match &*setting("CARGO_CFG_TARGET_OS") {
        "windows" => "br_agent.dll",
        "macos" => "libbr_agent.dylib",
        _ => "libbr_agent.so",
    };
    std::fs::copy(target_dir.join(target).join("release").join(file), out.join("agent")).expect("the agent was built");
    println!("cargo::rustc-env=BR_AGENT_FILE={file}");
}
