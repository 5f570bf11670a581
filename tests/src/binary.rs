//! Finds the binary under test.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// `BR_SELECT_BINARY`, or else this workspace's `br-select`, built in the profile of the running program.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| match env::var_os("BR_SELECT_BINARY") {
        Some(path) => Path::new(&path).canonicalize().expect("BR_SELECT_BINARY names a file"),
        None => build(),
    });
    &BINARY
}

pub(crate) fn profile_folder() -> PathBuf {
    let program = env::current_exe().expect("the running program has a path");
    program.ancestors().find(|folder| folder.join("build").is_dir()).expect("cargo built it").into()
}

/// Cargo builds a binary only for its own package's tests. With the same targets as `cargo test --workspace`, its
/// dependencies get the same features and are not built twice.
fn build() -> PathBuf {
    let folder = profile_folder();
    let profile = folder.file_name().filter(|name| *name != "debug").unwrap_or("dev".as_ref());
    let built = Command::new(env!("CARGO"))
        .args(["build", "--workspace", "--tests", "--bin", "br-select", "--profile"])
        .arg(profile)
        .arg("--target-dir")
        .arg(folder.parent().expect("a profile's folder is inside the target folder"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .status();
    assert!(built.is_ok_and(|status| status.success()), "cannot build br-select");
    folder.join(format!("br-select{}", env::consts::EXE_SUFFIX))
}
