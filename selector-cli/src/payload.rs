//! The agent and the shims, which travel inside the binary and are unpacked into the user's cache folder.

use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

const AGENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/agent"));
pub const MAVEN_JAR: &str = "br-select-maven.jar";

pub fn cache_folder() -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("there is no cache folder; set XDG_CACHE_HOME")?.join("br-select"))
}

pub fn agent(cache: &Path) -> Result<PathBuf> {
    let path = unpack(cache, &[(env!("BR_AGENT_FILE"), AGENT)])?;
    // The JVM takes all after the first `=` as the agent's options.
    ensure!(
        !path.to_string_lossy().contains(['=', '"']),
        "a JVM cannot load an agent from {}; set XDG_CACHE_HOME to a path without = and \"",
        path.display()
    );
    Ok(path)
}

pub fn maven_extension(cache: &Path) -> Result<PathBuf> {
    let path = unpack(cache, &[(MAVEN_JAR, br_shim::MAVEN_EXTENSION)])?;
    std::env::join_paths([&path]).with_context(|| format!("{} cannot be on a class path", path.display()))?;
    Ok(path)
}

pub fn gradle_script(cache: &Path) -> Result<PathBuf> {
    unpack(cache, &br_shim::GRADLE_HOOK)
}

/// Returns the first file's path. The folder is named by content, so that a running JVM never sees its agent replaced.
fn unpack(cache: &Path, files: &[(&str, &[u8])]) -> Result<PathBuf> {
    let digest = files.iter().fold(0, |all, (_, bytes)| all ^ br_classfile::digest(bytes));
    let folder = cache.join(format!("{digest:016x}"));
    files.iter().try_for_each(|(name, bytes)| put(&folder.join(name), bytes).map(drop))?;
    Ok(folder.join(files[0].0))
}

/// Gives a file this content all at once. Returns whether that was a change.
pub fn put(path: &Path, bytes: &[u8]) -> Result<bool> {
    let write = || -> Result<bool> {
        let folder = path.parent().context("it is in no folder")?;
        std::fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(bytes)?;
        draft.persist(path)?;
        Ok(true)
    };
    match std::fs::read(path) {
        Ok(present) if present == bytes => Ok(false),
        _ => write().with_context(|| format!("cannot write {}", path.display())),
    }
}

/// A bad `-agentpath` stops a JVM, so each JDK tries the agent once before any test depends on it.
pub fn check_fit(agent: &Path, java_home: &Path) -> Result<()> {
    let proof = agent.with_file_name(format!("fits-{:016x}", br_index::jdk::digest(java_home)));
    if proof.exists() {
        return Ok(());
    }
    let java = java_home.join("bin/java");
    let tried = Command::new(&java).arg(format!("-agentpath:{}", agent.display())).arg("-version").output();
    let tried = tried.with_context(|| format!("cannot run {}", java.display()))?;
    let said = [tried.stdout, tried.stderr].concat();
    let said = String::from_utf8_lossy(&said);
    ensure!(
        tried.status.success() && !said.contains("br-select: warning"),
        "{} cannot load the agent: {}",
        java.display(),
        said.trim().replace('\n', " ")
    );
    _ = std::fs::write(proof, "");
    Ok(())
}
