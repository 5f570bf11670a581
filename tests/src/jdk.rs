//! Finds a newer JDK than the default one.

use std::path::{Path, PathBuf};

/// Looks in `BR_SELECT_NEWER_JDK`, then among the system's JDKs.
pub fn jdk_at_least(feature: u32) -> Option<PathBuf> {
    let installed = Path::new("/usr/lib/jvm").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let named = std::env::var_os("BR_SELECT_NEWER_JDK").map(PathBuf::from);
    named.into_iter().chain(installed).find(|home| home.join("bin/javac").exists() && version(home) >= Some(feature))
}

fn version(home: &Path) -> Option<u32> {
    let release = std::fs::read_to_string(home.join("release")).ok()?;
    release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?.split(['.', '"', '-']).next()?.parse().ok()
}
