//! JaCoCo's execution data: the file format, where its probes stand, and what a narrowed run must add to it.

#[cfg(test)]
mod agreement;
mod append;
pub mod exec;
pub(crate) mod probes;

pub use append::append_skipped;
