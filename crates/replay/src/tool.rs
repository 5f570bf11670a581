//! What a replay must know of Maven and Gradle: how to make them run every test task, and why a build failed.

use std::ffi::OsString;
use std::path::Path;

const CAUSE_LENGTH: usize = 400;
/// With test failures ignored, some versions of Surefire only log these.
const FORK_FAILURES: [&str; 3] =
    ["The forked VM terminated without properly saying goodbye", "error in the forked process", "There was a timeout"];

#[derive(Clone, Copy)]
pub enum Tool {
    Maven,
    Gradle,
}

impl Tool {
    /// A failing test must not keep later modules from running, and no result may come from a cache. Gradle's daemons
    /// are kept apart from the user's, so that the replay can end them.
    pub(crate) fn arguments(self, folder: &Path) -> Vec<OsString> {
        match self {
            Self::Maven => vec!["-Dmaven.test.failure.ignore=true".into(), "-Dmaven.build.cache.enabled=false".into()],
            Self::Gradle => {
                let registry = ["-Dorg.gradle.daemon.registry.base=".into(), folder.join("daemons").into_os_string()];
                vec!["--continue".into(), "--no-build-cache".into(), registry.into_iter().collect()]
            }
        }
    }

    /// Why a build did not get through all its tests, if it did not. Failing tests are no such cause.
    pub(crate) fn failure(self, log: &str, succeeded: bool) -> Option<String> {
        let log = without_colours(log);
        let cause = match self {
            Self::Maven => {
                let errors: Vec<&str> = log.lines().filter_map(|line| line.strip_prefix("[ERROR]")).collect();
                let crash = errors.iter().find(|line| FORK_FAILURES.iter().any(|text| line.contains(text)));
                let goal = errors.iter().position(|line| line.contains("Failed to execute goal")).unwrap_or(0);
                let is_advice = |line: &&&str| line.trim().is_empty() || line.trim().starts_with("-> [Help");
                let lines = errors[goal..].iter().take_while(|line| !is_advice(line));
                match crash {
                    Some(crash) => crash.to_string(),
                    None if succeeded => return None,
                    None => lines.copied().collect(),
                }
            }
            Self::Gradle if succeeded => return None,
            Self::Gradle => {
                let problems = log.split("* What went wrong:").skip(1).filter_map(|rest| rest.split("\n* ").next());
                let (of_tests, others): (Vec<_>, Vec<_>) =
                    problems.partition(|text| text.contains("There were failing tests"));
                if others.is_empty() && !of_tests.is_empty() {
                    return None;
                }
                let error = log.lines().find(|line| line.contains(": error: ") || line.starts_with("e: "));
                Vec::from_iter(error.into_iter().chain(others.into_iter().take(1))).join(" ")
            }
        };
        let last_line = log.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it failed and printed nothing");
        let words = if cause.trim().is_empty() { last_line } else { &cause }.split_whitespace();
        Some(Vec::from_iter(words).join(" ").chars().take(CAUSE_LENGTH).collect())
    }
}

fn without_colours(log: &str) -> String {
    let mut parts = log.split("\x1b[");
    let start = parts.next().unwrap_or_default().to_string();
    parts.fold(start, |text, part| {
        text + part.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, rest)| rest)
    })
}

#[cfg(test)]
mod tests {
    use super::Tool::{Gradle, Maven};

    #[test]
    fn failing_tests_are_no_failure_of_the_build() {
        assert_eq!(Maven.failure("[ERROR] There are test failures.\n[INFO] BUILD SUCCESS", true), None);
        let tests = "* What went wrong:\nExecution failed for task ':test'.\n> There were failing tests.\n\n* Try:\n";
        assert_eq!(Gradle.failure(tests, false), None);
        let both = format!("{tests}* What went wrong:\r\nExecution failed for task ':b:compileJava'.\r\n\r\n* Try:");
        assert_eq!(Gradle.failure(&both, false).unwrap(), "Execution failed for task ':b:compileJava'.");
    }

    #[test]
    fn names_the_cause() {
        let log = "[ERROR] noise\n[\x1b[1;31mERROR\x1b[m] Failed to execute goal x: Compilation failure\n\
            [ERROR] A.java:[1,2] no such thing\n[ERROR] -> [Help 1]\n[ERROR] Re-run Maven";
        let cause = "Failed to execute goal x: Compilation failure A.java:[1,2] no such thing";
        assert_eq!(Maven.failure(log, false).unwrap(), cause);
        assert_eq!(Maven.failure("sh: no java\n\n", false).unwrap(), "sh: no java");
        let crash = "[ERROR] The forked VM terminated without properly saying goodbye.\n[INFO] BUILD SUCCESS";
        assert!(Maven.failure(crash, true).unwrap().starts_with("The forked VM"));
    }
}
