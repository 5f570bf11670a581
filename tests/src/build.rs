//! The build tool that a project is laid out for.

use crate::binary::profile_folder;
use crate::tool;
use std::process::Command;

const QUICK_START: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
/// Or every build would ask the repository which groups it has.
const NO_PREFIXES: &str = "-Daether.remoteRepositoryFilter.prefixes=false";
/// For Maven's own JVM only. Test JVMs must verify what the agent rewrites.
const UNVERIFIED: &str = "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote";

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Build {
    /// The one on `PATH`.
    Maven,
    Maven38,
    Maven39,
    Gradle8,
    Gradle9,
}

impl Build {
    pub fn is_gradle(self) -> bool {
        matches!(self, Self::Gradle8 | Self::Gradle9)
    }

    /// The program, and the option that keeps its output plain.
    pub fn words(self) -> [String; 2] {
        let (program, option) = if self.is_gradle() { ("gradle", "--console=plain") } else { ("mvn", "--batch-mode") };
        let program = match self {
            Self::Maven => program.into(),
            _ => tool(&format!("{self:?}").to_lowercase()).join(program).display().to_string(),
        };
        [program, option.into()]
    }

    /// The option that lets a build pass whose tests fail.
    pub fn ignore_failures(self) -> &'static str {
        if self.is_gradle() { "-PignoreFailures" } else { "-Dmaven.test.failure.ignore" }
    }
}

/// The tests share Gradle daemons of their own, which end by themselves.
pub(crate) fn set_options(command: &mut Command) {
    let daemons = format!(
        "'-Dorg.gradle.daemon.registry.base={}' -Dorg.gradle.daemon.idletimeout=60000 \
         '-Dorg.gradle.jvmargs={QUICK_START} -Xmx1g -Dfile.encoding=UTF-8'",
        profile_folder().join("e2e-daemons").display()
    );
    for (name, more) in [("MAVEN_OPTS", format!("{NO_PREFIXES} {UNVERIFIED}")), ("GRADLE_OPTS", daemons)] {
        command.env(name, format!("{} {QUICK_START} {more}", std::env::var(name).unwrap_or_default()));
    }
}
