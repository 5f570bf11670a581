//! Runs a build with a time limit, and leaves none of its processes behind.

use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Holds the replay's folder in every process that its builds start, which also marks them as its own.
pub const FOLDER_VARIABLE: &str = "BR_SELECT_REPLAY";
const POLL: Duration = Duration::from_millis(25);
/// How long a build has to remove its temporary files after it is asked to stop.
const GRACE: Duration = Duration::from_secs(3);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Makes the replay stop its build and return an error. Any thread may call it.
pub fn interrupt() {
    IS_INTERRUPTED.store(true, Ordering::Relaxed);
}

pub fn check_interruption() -> Result<()> {
    ensure!(!IS_INTERRUPTED.load(Ordering::Relaxed), "interrupted; the same command resumes the replay");
    Ok(())
}

/// `None` if the time ran out.
pub fn run(command: &mut Command, folder: &Path, limit: Duration) -> Result<Option<ExitStatus>> {
    let started = Instant::now();
    let status = run_while(command, folder, || started.elapsed() < limit && check_interruption().is_ok())?;
    check_interruption().map(|()| status)
}

/// `None` if the build had to be stopped.
pub fn run_while(command: &mut Command, folder: &Path, may_go_on: impl Fn() -> bool) -> Result<Option<ExitStatus>> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let spawned = command.env(FOLDER_VARIABLE, folder).spawn();
    let mut build = spawned.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    while build.try_wait()?.is_none() && may_go_on() {
        std::thread::sleep(POLL);
    }
    let status = build.try_wait()?;
    if status.is_none() {
        signals::ask_group_to_stop(build.id());
        let asked = Instant::now();
        while build.try_wait()?.is_none() && asked.elapsed() < GRACE {
            std::thread::sleep(POLL);
        }
        _ = build.kill();
        build.wait()?;
        stop_strays(folder);
    }
    signals::kill_group(build.id());
    Ok(status)
}

/// Kills what the builds of a replay started outside their process groups, such as daemons, and the whole build of a
/// replay that was itself killed. Only Linux can list them.
pub fn stop_strays(folder: &Path) {
    let mark = [FOLDER_VARIABLE.as_bytes(), b"=", folder.as_os_str().as_encoded_bytes()].concat();
    let marked = |entry: std::fs::DirEntry| {
        let id: u32 = entry.file_name().to_str()?.parse().ok()?;
        let variables = std::fs::read(entry.path().join("environ")).ok()?;
        (id != std::process::id() && variables.split(|&byte| byte == 0).any(|variable| variable == mark)).then_some(id)
    };
    let started = Instant::now();
    while started.elapsed() < GRACE {
        let strays: Vec<u32> = std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(marked).collect();
        if strays.is_empty() {
            return;
        }
        strays.into_iter().for_each(signals::kill);
        std::thread::sleep(POLL);
    }
}

#[cfg(unix)]
mod signals {
    use rustix::process::{Pid, Signal, kill_process, kill_process_group};

    pub fn ask_group_to_stop(leader: u32) {
        _ = Pid::from_raw(leader as i32).map(|pid| kill_process_group(pid, Signal::TERM));
    }

    pub fn kill_group(leader: u32) {
        _ = Pid::from_raw(leader as i32).map(|pid| kill_process_group(pid, Signal::KILL));
    }

    pub fn kill(process: u32) {
        _ = Pid::from_raw(process as i32).map(|pid| kill_process(pid, Signal::KILL));
    }
}

#[cfg(not(unix))]
mod signals {
    pub fn ask_group_to_stop(leader: u32) {
        _ = std::process::Command::new("taskkill").args(["/F", "/T", "/PID", &leader.to_string()]).output();
    }

    pub fn kill_group(_: u32) {}

    pub fn kill(_: u32) {}
}
