//! The JVM-side code, as the bytes that the build script compiled. It reports and obeys; it never decides.

/// A class that the agent defines in the test JVM.
pub struct Embedded {
    pub name: &'static str,
    pub bytes: &'static [u8],
}

macro_rules! runtime_class {
    ($name:literal) => {
        Embedded { name: $name, bytes: include_bytes!(concat!(env!("OUT_DIR"), "/runtime/", $name, ".class")) }
    };
}

pub const RUNTIME: Embedded = runtime_class!("java/lang/BrSelect");
pub const PROBES: Embedded = runtime_class!("java/lang/BrSelectProbes000");
pub const PLATFORM_BRIDGE: Embedded = runtime_class!("org/junit/platform/launcher/core/BrSelectBridge");

pub const MAVEN_EXTENSION: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/maven.jar"));

/// The names and contents of the init script and of the jar that it loads from its own folder.
pub const GRADLE_HOOK: [(&str, &[u8]); 2] = [
    ("br-select.init.gradle", include_bytes!("gradle/br-select.init.gradle")),
    ("br-select-gradle.jar", include_bytes!(concat!(env!("OUT_DIR"), "/gradle.jar"))),
];
