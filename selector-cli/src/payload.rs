//! The agent and the shims, which travel inside the binary and are unpacked into the user's cache folder.

use anyhow::{Context, Result, ensure};
use br_selector::diagnosis::Obstacle;
use std::path::{Path, PathBuf};
use std::process::Command;

const AGENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/agent"));
const EXECUTABLE: &str = "executable";
pub const MAVEN_JAR: &str = "br-select-maven.jar";

pub fn cache_folder() -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("there is no cache folder; set XDG_CACHE_HOME")?.join("br-select"))
}

pub fn agent(cache: &Path) -> Result<PathBuf> {
    let path = unpack(cache, &[(env!("BR_AGENT_FILE"), AGENT)])?;
    // The JVM takes all after the first `=` as the agent's options, and a class path is split at each separator.
    let is_fit = !path.to_string_lossy().contains(['=', '"']) && std::env::join_paths([&path]).is_ok();
    let remedy = "set XDG_CACHE_HOME to a path without = : and \", and use a UTF-8 locale if it is not ASCII";
    let cause = format!("a JVM cannot load an agent from {}", path.display());
    ensure!(is_fit && is_spelled_by_jvm(&path), Obstacle::new(cause, remedy));
    Ok(path)
}

pub fn maven_extension(cache: &Path) -> Result<PathBuf> {
    unpack(cache, &[(MAVEN_JAR, br_shim::MAVEN_EXTENSION)])
}

pub fn gradle_script(cache: &Path) -> Result<PathBuf> {
    unpack(cache, &br_shim::GRADLE_HOOK)
}

/// Returns the first file's path. The folder is named by content, so that a running JVM never sees its agent replaced.
fn unpack(cache: &Path, files: &[(&str, &[u8])]) -> Result<PathBuf> {
    let digest = files.iter().fold(0, |all, (_, bytes)| all ^ br_classfile::digest(bytes));
    let folder = cache.join(format!("{digest:016x}"));
    files.iter().try_for_each(|(name, bytes)| put(&folder.join(name), bytes))?;
    Ok(folder.join(files[0].0))
}

/// Gives a file this content, all at once.
pub fn put(path: &Path, bytes: &[u8]) -> Result<()> {
    match std::fs::read(path) {
        Ok(present) if present == bytes => Ok(()),
        _ => br_index::files::replace(path, bytes).with_context(|| format!("cannot write {}", path.display())),
    }
}

/// Tells a shim that is given this folder which program to start.
pub fn name_executable(folder: &Path) -> Result<()> {
    let program = std::env::current_exe()?;
    // A JVM cannot spell such a path in every locale.
    #[cfg(unix)]
    let program = if program.as_os_str().is_ascii() {
        program
    } else {
        let link = folder.join("br-select");
        _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(program, &link).map(|()| link)?
    };
    put(&folder.join(EXECUTABLE), program.as_os_str().as_encoded_bytes())
}

pub fn has_executable(folder: &Path) -> bool {
    std::fs::read_to_string(folder.join(EXECUTABLE)).is_ok_and(|program| Path::new(&program).is_file())
}

/// A JVM on Linux spells paths in the locale's encoding.
fn is_spelled_by_jvm(path: &Path) -> bool {
    let mut settings = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(|name| std::env::var(name).ok());
    let locale = settings.find(|locale| !locale.is_empty()).unwrap_or_default().to_lowercase();
    path.as_os_str().is_ascii() || !cfg!(target_os = "linux") || locale.contains("utf")
}

/// A bad `-agentpath` stops a JVM, so each JDK tries the agent once before any test depends on it.
pub fn check_fit(agent: &Path, java_home: &Path) -> Result<()> {
    let proof = agent.with_file_name(format!("fits-{:016x}", br_index::jdk::digest(java_home)));
    if proof.exists() {
        return Ok(());
    }
    try_agent(agent, java_home)?;
    _ = std::fs::write(proof, "");
    Ok(())
}

pub fn try_agent(agent: &Path, java_home: &Path) -> Result<(), Obstacle> {
    let java = java_home.join("bin/java");
    let tried = Command::new(&java).arg(format!("-agentpath:{}", agent.display())).arg("-version").output();
    let tried = tried.map_err(|error| {
        Obstacle::new(format!("cannot run {}: {error}", java.display()), "point JAVA_HOME, or the toolchain, at a JDK")
    })?;
    let said = [tried.stdout, tried.stderr].concat();
    let said = String::from_utf8_lossy(&said);
    if tried.status.success() && !said.contains("br-select: warning") {
        return Ok(());
    }
    Err(Obstacle::new(
        format!("{} cannot load the agent: {}", java.display(), said.trim().replace('\n', " ")),
        format!(
            "use a JDK 8 or later for {} with br-select's C library, and an XDG_CACHE_HOME where programs may run",
            std::env::consts::ARCH
        ),
    ))
}
