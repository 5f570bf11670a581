//! The agent and the Maven extension, which travel inside the binary and are unpacked into the user's cache folder.

use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

const AGENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/agent"));

pub fn cache_folder() -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("there is no cache folder; set XDG_CACHE_HOME")?.join("br-select"))
}

pub fn agent(cache: &Path) -> Result<PathBuf> {
    let path = unpack(cache, env!("BR_AGENT_FILE"), AGENT)?;
    // The JVM takes all after the first `=` as the agent's options.
    ensure!(
        !path.to_string_lossy().contains(['=', '"']),
        "a JVM cannot load an agent from {}; set XDG_CACHE_HOME to a path without = and \"",
        path.display()
    );
    Ok(path)
}

pub fn maven_extension(cache: &Path) -> Result<PathBuf> {
    let path = unpack(cache, "br-select-maven.jar", br_shim::MAVEN_EXTENSION)?;
    std::env::join_paths([&path]).with_context(|| format!("{} cannot be on a class path", path.display()))?;
    Ok(path)
}

/// The folder is named by content, so that a running JVM never sees its agent replaced.
fn unpack(cache: &Path, name: &str, bytes: &[u8]) -> Result<PathBuf> {
    let folder = cache.join(format!("{:016x}", br_classfile::digest(bytes)));
    let path = folder.join(name);
    let write = || -> Result<()> {
        std::fs::create_dir_all(&folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
        draft.write_all(bytes)?;
        draft.persist(&path)?;
        Ok(())
    };
    if !std::fs::read(&path).is_ok_and(|unpacked| unpacked == bytes) {
        write().with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(path)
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
