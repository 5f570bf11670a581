//! The agents that are compared.

use anyhow::Result;
use br_benches::{JACOCO, agent_option, fetch};
use std::path::Path;

pub struct Agent {
    pub name: &'static str,
    /// The JVM option that attaches it.
    pub option: Option<String>,
    /// How the names end of the files that prove that it was attached.
    pub output: Option<&'static str>,
}

/// The baseline comes first.
pub fn all(scratch: &Path) -> Result<[Agent; 3]> {
    let jacoco = format!("-javaagent:{}=destfile=target/overhead.exec", fetch(JACOCO, scratch)?.display());
    Ok([
        Agent { name: "None", option: None, output: None },
        Agent { name: "JaCoCo 0.8.16", option: Some(jacoco), output: Some("overhead.exec") },
        Agent { name: "br-select", option: Some(agent_option(scratch)?), output: Some(".journal") },
    ])
}
