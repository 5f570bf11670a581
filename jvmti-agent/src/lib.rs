//! The JVMTI agent. It records what happens in a test JVM and applies a skip list; it never decides.

mod agent;
mod bridge;
mod classes;
#[allow(unsafe_code)]
mod ffi;
mod hooks;
mod instrument;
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

/// Whether this JVM was started with the debugger's agent.
fn has_debugger() -> bool {
    let settings = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].into_iter().filter_map(std::env::var_os);
    let texts = std::env::args_os().chain(settings).map(|text| text.to_string_lossy().into_owned());
    let mut texts =
        texts.map(|text| text.strip_prefix('@').and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or(text));
    texts.any(|text| text.contains("-agentlib:jdwp") || text.contains("-Xrunjdwp"))
}
