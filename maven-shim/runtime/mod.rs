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

/// The classes of a bridge. The agent calls the first.
pub type Bridge = &'static [Embedded];

pub const PLATFORM_BRIDGE: Bridge = &[runtime_class!("org/junit/platform/launcher/core/BrSelectBridge")];
pub const JUNIT4_BRIDGE: Bridge =
    &[runtime_class!("org/junit/runners/BrSelectBridge"), runtime_class!("org/junit/runners/BrSelectUnit")];
pub const TESTNG_BRIDGE: Bridge =
    &[runtime_class!("org/testng/BrSelectBridge"), runtime_class!("org/testng/BrSelectMethods")];

/// The classes that a traced service needs, each after those that its initialiser uses.
pub const SERVICE_RUNTIME: [Embedded; 4] = [CALL, SPAN, runtime_class!("java/lang/BrSelectHandover"), TRACE];
const SPAN: Embedded = runtime_class!("java/lang/BrSelectSpan");
pub const CALL: Embedded = runtime_class!("java/lang/BrSelectCall");
pub const TRACE: Embedded = runtime_class!("java/lang/BrSelectTrace");
