//! The classes that the agent defines in the test JVM.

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
