//! Rewritten classes against the JVM's verifier.

mod corpus;
mod jvm;
mod limits;
#[path = "../support/probing.rs"]
mod probing;
