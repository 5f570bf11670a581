//! Identifies a JDK without starting it.

use crate::Digest;
use br_classfile::Digester;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The home of the JDK that a `java` executable, or a `java.home`, belongs to.
pub fn home_of(path: &Path) -> PathBuf {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    let home = if real.is_file() { real.ancestors().nth(2).unwrap_or(&real) } else { &real };
    // Java 8 runs from the `jre` folder of its JDK.
    home.parent().filter(|_| home.ends_with("jre")).unwrap_or(home).into()
}

/// The JDK that a build started from this environment would run on.
pub fn default_home() -> Option<PathBuf> {
    let on_path = || {
        let java = format!("java{}", std::env::consts::EXE_SUFFIX);
        std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(&java)).find(|java| java.is_file())
    };
    let chosen = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from).or_else(on_path)?;
    Some(home_of(&chosen))
}

fn release_file(home: &Path) -> String {
    std::fs::read_to_string(home.join("release")).unwrap_or_default()
}

/// The Java version, such as 8 or 21.
pub fn release(home: &Path) -> u16 {
    let file = release_file(home);
    let stated = file.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\"")).map(String::from);
    // Some distributions leave that file out.
    let of_jar = || crate::Jar::open(&home.join("lib/jrt-fs.jar"))?.manifest("Specification-Version");
    let version = stated.or_else(of_jar).unwrap_or_default();
    let major = version.strip_prefix("1.").unwrap_or(&version).split(|c: char| !c.is_ascii_digit()).next();
    major.and_then(|major| major.parse().ok()).unwrap_or(8)
}

/// The same for one build of a JDK wherever it is installed.
pub fn digest(home: &Path) -> Digest {
    let mut digester = Digester::default();
    digester.bytes(release_file(home)).bytes(std::env::consts::OS).bytes(std::env::consts::ARCH);
    for classes in ["lib/modules", "jre/lib/rt.jar", "lib/rt.jar"] {
        digester.number(home.join(classes).metadata().map_or(0, |file| file.len()));
    }
    digester.finish()
}

/// Unpacks a module of a JDK 9 or later, and returns its folder, which is in `parent`.
pub fn unpack_module(home: &Path, module: &str, parent: &Path) -> Option<PathBuf> {
    let mut jimage = Command::new(home.join("bin/jimage"));
    jimage.args(["extract", "--include", &format!("regex:/{module}/.*"), "--dir"]).arg(parent);
    jimage.arg(home.join("lib/modules")).output().ok()?.status.success().then(|| parent.join(module))
}

/// The JDK reads such a property before any hook is in place, or once for all tests, so it counts as a JVM flag.
pub fn reads_property(key: &str) -> bool {
    ["java.", "javax.", "jdk.", "sun.", "com.sun.", "user.", "file.", "line."]
        .iter()
        .any(|prefix| key.starts_with(prefix))
}

/// Whether a property has no measure of its own beyond that of the flags.
pub fn is_only_a_flag(key: &str) -> bool {
    reads_property(key) && !matches!(key, "java.class.path" | "jdk.module.path" | "user.name")
}
