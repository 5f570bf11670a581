//! Which of the server's environment variables its processes get. Any of the others may be a secret.

use crate::Settings;
use std::ffi::OsString;

const BUILD_VARIABLES: [&str; 8] = ["HOME", "JAVA_HOME", "LANG", "LC_ALL", "PATH", "SystemRoot", "TMPDIR", "TZ"];
/// The beginnings of the names that git needs too, to reach a host and to sign in.
const GIT_VARIABLES: [&str; 12] = [
    "GIT_ASKPASS",
    "GIT_CONFIG",
    "GIT_SSH",
    "GIT_SSL",
    "SSH_",
    "SSL_",
    "XDG_",
    "ALL_PROXY",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "USER",
];

type Variable = (OsString, OsString);

pub fn for_builds(settings: &Settings) -> impl Iterator<Item = Variable> {
    let names = BUILD_VARIABLES.into_iter().chain(settings.build_variables.iter().map(String::as_str));
    names.filter_map(|name| Some((name.into(), std::env::var_os(name)?)))
}

pub fn for_git() -> impl Iterator<Item = Variable> {
    let is_needed = |name: &str| GIT_VARIABLES.iter().any(|start| name.to_uppercase().starts_with(start));
    std::env::vars_os().filter(move |(name, _)| name.to_str().is_some_and(is_needed))
}

/// A build could read the server's variables in /proc. So this starts the program anew without those that it has no
/// use for, and closes its entries there to all but root.
#[cfg(target_os = "linux")]
pub fn hide(settings: &Settings) -> std::io::Result<()> {
    use rustix::process::{DumpableBehavior, set_dumpable_behavior};
    use std::os::unix::process::CommandExt;
    let needed = std::collections::BTreeMap::from_iter(for_builds(settings).chain(for_git()));
    if std::env::vars_os().any(|(name, _)| !needed.contains_key(&name)) {
        let mut again = std::process::Command::new(std::env::current_exe()?);
        return Err(again.args(std::env::args_os().skip(1)).env_clear().envs(needed).exec());
    }
    Ok(set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}
