//! The JVM-side code, as the bytes that the build script compiled. It reports and obeys; it never decides.

mod runtime;

pub use runtime::*;

pub const MAVEN_EXTENSION: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/maven.jar"));

/// The names and contents of the init script and of the jar that it loads from its own folder.
pub const GRADLE_HOOK: [(&str, &[u8]); 2] = [
    ("br-select.init.gradle", include_bytes!("gradle/br-select.init.gradle")),
    ("br-select-gradle.jar", include_bytes!(concat!(env!("OUT_DIR"), "/gradle.jar"))),
];

/// The script through which a build's settings load that jar.
pub const GRADLE_ATTACHMENT: (&str, &[u8]) = ("attach.gradle", include_bytes!("gradle/attach.gradle"));
