//! Finds the build tools and JDKs other than the machine's default ones.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The `bin` folder of a tool that `.ci/install` knows, such as `gradle9`. It is installed if need be.
pub fn tool(name: &str) -> PathBuf {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests are in the workspace");
    let installed = Command::new(workspace.join(".ci/install")).arg(name).output().expect(".ci/install can be run");
    assert!(installed.status.success(), "{}", String::from_utf8_lossy(&installed.stderr));
    Path::new(String::from_utf8_lossy(&installed.stdout).trim_end()).with_file_name(name).join("bin")
}

/// The home of this version of the JDK.
pub fn jdk(feature: u32) -> PathBuf {
    let java = tool(&format!("jdk{feature}")).join("java").canonicalize().expect("it was just installed");
    java.ancestors().nth(2).expect("it is in a `bin` folder").into()
}

/// The machine's own JDK 17, for builds that cannot run on the default one.
pub fn older_jdk() -> String {
    let installed = Path::new("/usr/lib/jvm").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let named = std::env::var_os("BR_TESTS_JDK17").map(PathBuf::from);
    let mut homes = named.into_iter().chain(installed);
    let home = homes.find(|home| home.join("bin/javac").exists() && br_index::jdk::release(home) == 17);
    home.expect("a JDK 17 is in /usr/lib/jvm, or BR_TESTS_JDK17 names one").display().to_string()
}
