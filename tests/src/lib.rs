//! Drives the `br-select` binary and real Maven and Gradle in temporary projects. `tests/README.md` describes the fixtures.

mod binary;
mod build;
mod files;
mod fixture;
pub mod matrix;
mod outcome;
mod project;
pub mod reports;
mod scenario;
mod tools;

pub use binary::binary;
pub use build::Build;
pub use files::{copy_folder, files_under};
pub use outcome::Outcome;
pub use project::Project;
pub use scenario::check_scenario;
pub use tools::{jdk, older_jdk, tool};

pub fn free_port() -> u16 {
    let listener = std::net::TcpListener::bind("127.0.0.1:0");
    listener.and_then(|listener| listener.local_addr()).expect("this machine has a free port").port()
}
