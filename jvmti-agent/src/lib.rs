//! The JVMTI agent. It records what happens in a test JVM and applies a skip list; it never decides.

mod agent;
mod bridge;
mod classes;
#[allow(unsafe_code)]
mod ffi;
mod hooks;
mod instrument;
mod options;
mod origin;
mod probes;
mod recorder;
mod service;
mod session;
mod stack;
mod test_events;
mod writer;

/// Standard output belongs to the build tool's protocol, so warnings go to standard error.
fn warn(message: impl std::fmt::Display) {
    use std::io::Write;
    _ = writeln!(std::io::stderr(), "br-select: warning: {message}");
}
