//! The agents that are compared.

use crate::build::run;
use anyhow::Result;
use std::path::Path;
use std::process::Command;

const JACOCO: &str = "org.jacoco:org.jacoco.agent:0.8.15:jar:runtime";
const COPY_GOAL: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy";

pub struct Agent {
    pub name: &'static str,
    /// The JVM option that attaches it.
    pub option: Option<String>,
    /// How the names end of the files that prove that it was attached.
    pub output: Option<&'static str>,
}

/// The baseline comes first.
pub fn all(scratch: &Path) -> Result<[Agent; 3]> {
    let mut fetch = Command::new("mvn");
    fetch.args(["--batch-mode", COPY_GOAL, &format!("-Dartifact={JACOCO}"), "-Dmdep.stripVersion"]);
    run(fetch.arg(format!("-DoutputDirectory={}", scratch.display())).current_dir(scratch))?;
    let jar = scratch.join("org.jacoco.agent-runtime.jar");
    let jacoco = format!("-javaagent:{}=destfile=target/overhead.exec", jar.display());
    let br_select = format!("-agentpath:{}", run(Command::new(br_tests::binary()).arg("agent-path"))?.trim_end());
    Ok([
        Agent { name: "no agent", option: None, output: None },
        Agent { name: "JaCoCo 0.8.15", option: Some(jacoco), output: Some("overhead.exec") },
        Agent { name: "br-select", option: Some(br_select), output: Some(".journal") },
    ])
}
