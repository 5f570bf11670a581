//! Surefire starts this program in place of `java`. It adds the agent and times the real JVM, whatever the pom's
//! `argLine` says.

use anyhow::{Context, Result};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, io};

const TIMES: &str = "BR_OVERHEAD_TIMES";
const AGENT: &str = "BR_OVERHEAD_AGENT";

pub struct Launcher {
    program: PathBuf,
    times: PathBuf,
}

impl Launcher {
    /// Surefire accepts only a path that ends in `bin/java`.
    pub fn install(scratch: &Path) -> Result<Self> {
        let program = scratch.join("jdk/bin").join(format!("java{}", env::consts::EXE_SUFFIX));
        fs::create_dir_all(scratch.join("jdk/bin"))?;
        fs::copy(env::current_exe()?, &program)?;
        // Surefire reads this file to decide whether the JDK has modules.
        fs::write(scratch.join("jdk/release"), release()?)?;
        Ok(Self { program, times: scratch.join("times") })
    }

    pub fn attach(&self, maven: &mut Command, agent: Option<&str>) -> io::Result<()> {
        maven.arg(format!("-Djvm={}", self.program.display())).env(TIMES, &self.times);
        maven.envs(agent.map(|option| (AGENT, option)));
        fs::write(&self.times, "")
    }

    /// The sum over all JVMs since `attach`.
    pub fn seconds(&self) -> Result<f64> {
        fs::read_to_string(&self.times)?.lines().map(|line| Ok(line.parse::<f64>()?)).sum()
    }
}

/// The JVM's exit status, if this process was started as a launcher.
pub fn requested() -> Option<Result<i32>> {
    env::var_os(TIMES).map(|times| launch(times.as_ref()))
}

fn launch(times: &Path) -> Result<i32> {
    let start = Instant::now();
    let status = Command::new(java()).args(env::var_os(AGENT)).args(env::args_os().skip(1)).status()?;
    // One write, so that parallel forks cannot interleave.
    let line = format!("{}\n", start.elapsed().as_secs_f64());
    File::options().append(true).open(times)?.write_all(line.as_bytes())?;
    Ok(status.code().unwrap_or(1))
}

/// The one that Maven runs on.
fn java() -> PathBuf {
    env::var_os("JAVA_HOME").map_or("java".into(), |home| Path::new(&home).join("bin/java"))
}

fn release() -> Result<String> {
    let output = Command::new(java()).arg("-version").output().context("cannot start java")?;
    let banner = String::from_utf8_lossy(&output.stderr);
    Ok(format!("JAVA_VERSION=\"{}\"\n", banner.split('"').nth(1).context("java printed no version")?))
}
