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
const HOME: &str = "BR_OVERHEAD_JAVA_HOME";
const AGENT: &str = "BR_OVERHEAD_AGENT";

pub struct Launcher {
    program: PathBuf,
    times: PathBuf,
    real_home: PathBuf,
}

impl Launcher {
    /// Surefire accepts only a path that ends in `bin/java`.
    pub fn install(scratch: &Path) -> Result<Self> {
        let program = scratch.join("jdk/bin").join(format!("java{}", env::consts::EXE_SUFFIX));
        fs::create_dir_all(scratch.join("jdk/bin"))?;
        fs::copy(env::current_exe()?, &program)?;
        let real_home = real_home()?;
        // Surefire reads this file to decide whether the JDK has modules. JDK 8 has neither.
        if real_home.join("release").exists() {
            fs::copy(real_home.join("release"), scratch.join("jdk/release"))?;
        }
        Ok(Self { program, times: scratch.join("times"), real_home })
    }

    pub fn attach(&self, maven: &mut Command, arguments: &[String], agent: Option<&str>) -> io::Result<()> {
        maven.args(arguments.iter().map(|argument| argument.replace("{java}", &self.program.to_string_lossy())));
        maven.arg(format!("-Djvm={}", self.program.display())).env(TIMES, &self.times).env(HOME, &self.real_home);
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
    // Surefire has pointed JAVA_HOME at this launcher, which must never start itself.
    let home = env::var_os(HOME).context("the real JDK is not named")?;
    let mut java = Command::new(Path::new(&home).join("bin/java"));
    java.env("JAVA_HOME", home).env_remove(TIMES).env_remove(HOME).env_remove(AGENT);
    let start = Instant::now();
    let status = java.args(env::var_os(AGENT)).args(env::args_os().skip(1)).status()?;
    // One write, so that parallel forks cannot interleave.
    let line = format!("{}\n", start.elapsed().as_secs_f64());
    File::options().append(true).open(times)?.write_all(line.as_bytes())?;
    Ok(status.code().unwrap_or(1))
}

/// The home of the JDK that Maven runs on.
fn real_home() -> Result<PathBuf> {
    let java = env::var_os("JAVA_HOME").map_or("java".into(), |home| Path::new(&home).join("bin/java"));
    let output = Command::new(java).args(["-XshowSettings:properties", "-version"]).output();
    let settings = String::from_utf8_lossy(&output.context("cannot start java")?.stderr).into_owned();
    let home = settings.lines().find_map(|line| line.trim().strip_prefix("java.home = "));
    Ok(home.context("java did not name its home")?.into())
}
