//! What each test depended on: the types, how each dependency is measured, the binary formats and their storage.

mod classpath;
mod context;
mod fact;
pub mod files;
mod footprint;
pub mod format;
mod format_1;
mod jar;
pub mod jdk;
pub mod journal;
mod memo;
pub mod options;
pub mod outline;
mod project;
pub mod sources;
mod store;
mod task;
pub mod trace;
mod world;

pub use br_classfile::{Digest, Name};
pub use classpath::ClassPath;
pub use context::{Context, Plan};
pub use fact::{Facet, Fact, FileView, Input, Peer, Setting};
pub use footprint::{ClassHits, Footprint, bits};
pub use jar::Jar;
pub use memo::Memo;
pub use project::{Project, is_module};
pub use store::{Journals, Reservation, Store, StoreError};
pub use task::{ClassVersion, Facts, Inventory, JdkType, Outcome, Record, TaskIndex, Test, TestName};
pub use world::{ABSENT, World};

/// Milliseconds since the Unix epoch.
pub type Millis = u64;

pub fn millis(time: std::time::SystemTime) -> Millis {
    time.duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_millis() as Millis
}

pub fn now() -> Millis {
    millis(std::time::SystemTime::now())
}

/// Microseconds since the Unix epoch.
pub fn now_micros() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64
}
