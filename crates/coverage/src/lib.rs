//! Line and branch coverage, from the index and from JaCoCo's files.
//!
//! Each kind of evidence becomes a trace of the class version that ran. `carry` moves a trace to today's version,
//! `count` turns it into lines after the `filters` have hidden what compilers made, and [`measure`] puts the lines
//! into a [`Report`], which [`output`] writes.

mod carry;
mod change;
mod code;
mod count;
mod draft;
mod evidence;
mod filters;
mod imported;
mod inlined;
pub mod jacoco;
mod measure;
mod modules;
mod notice;
pub mod output;
mod recorded;
mod report;
mod sources;
mod statements;

pub use measure::{Request, measure};
pub use notice::{Notice, Topic};
pub use recorded::Executed;
pub use report::*;
