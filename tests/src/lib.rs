//! Drives the `br-select` binary and real Maven in temporary projects. `tests/README.md` describes the fixtures.

mod binary;
mod files;
mod fixture;
mod jdk;
mod outcome;
mod project;
pub mod reports;
mod scenario;

pub use binary::binary;
pub use files::{copy_folder, files_under};
pub use jdk::jdk_at_least;
pub use outcome::Outcome;
pub use project::Project;
pub use scenario::check_scenario;
