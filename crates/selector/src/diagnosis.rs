//! What `doctor` says of a test task.

use br_index::{World, jdk};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Each framework's name, one of its classes, and whether its tests can be skipped.
const FRAMEWORKS: [(&str, &str, bool); 9] = [
    ("JUnit Jupiter", "org/junit/jupiter/api/Test", true),
    ("JUnit", "org/junit/runner/JUnitCore", true),
    ("TestNG", "org/testng/TestNG", true),
    ("Spock", "spock/lang/Specification", true),
    ("ArchUnit", "com/tngtech/archunit/junit/internal/ArchUnitTestEngine", false),
    ("Cucumber", "io/cucumber/junit/platform/engine/CucumberTestEngine", false),
    ("jqwik", "net/jqwik/engine/JqwikTestEngine", false),
    ("Kotest", "io/kotest/runner/junit/platform/KotestJunitPlatformTestEngine", false),
    ("ScalaTest", "org/scalatest/Suite", false),
];

/// Why tests cannot be recorded, and what to do about it.
#[derive(Serialize, Deserialize, Debug, Clone)]
pub struct Obstacle {
    pub cause: String,
    pub remedy: String,
}

impl Obstacle {
    pub fn new(cause: impl fmt::Display, remedy: impl fmt::Display) -> Self {
        Self { cause: cause.to_string(), remedy: remedy.to_string() }
    }

    /// `remedy` is for an error that brings none of its own.
    pub fn of(error: anyhow::Error, remedy: &str) -> Self {
        error.downcast().unwrap_or_else(|error: anyhow::Error| Self::new(format!("{error:#}"), remedy))
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}; {}", self.cause, self.remedy)
    }
}

impl std::error::Error for Obstacle {}

/// The task's JDK and frameworks, in words.
pub fn describe(world: &World) -> Result<String, Obstacle> {
    let mut parts = vec![format!("JDK {}", jdk::release(&world.context.java_home(&world.project)))];
    let mut can_skip = world.context.outlines.is_empty();
    for (name, class, is_known) in FRAMEWORKS {
        let file = format!("{class}.class");
        let Some(jar) = world.class_path().locate(&file) else { continue };
        let stem = jar.file_stem().unwrap_or_default().to_string_lossy();
        let version = stem.split('-').find(|part| part.starts_with(|c: char| c.is_ascii_digit())).unwrap_or_default();
        parts.push(format!("{name} {version}").trim().to_string() + if is_known { "" } else { " (always runs)" });
        can_skip |= is_known;
    }
    let found = parts.join(", ");
    let remedy = "write them with JUnit 4.12 or later, TestNG or Spock";
    if can_skip {
        Ok(found)
    } else {
        Err(Obstacle::new(format!("no framework whose tests can be skipped: {found}"), remedy))
    }
}
