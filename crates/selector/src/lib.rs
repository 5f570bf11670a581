//! Decides which tests must run, and why.
//!
//! The [`rules`] compare what the index recorded with what is there now, and do no I/O of their own. Each difference
//! becomes a trigger: a set of ids that selects the records which hold it. [`decide`] applies the triggers.

pub mod audit;
mod catalog;
pub mod config;
mod decide;
pub mod diagnosis;
pub mod edits;
pub mod execution;
pub mod filters;
pub mod gradle;
pub mod hook_line;
pub mod lookup;
pub mod maven;
pub mod order;
mod reason;
mod rules;
mod selection;
pub mod task;
mod unrecorded;

pub use decide::{Policy, decide};
pub use reason::{Cause, Reason};
pub use selection::{Selection, Verdict};
pub use unrecorded::{modules_in, tests_ran_in, unrecorded_modules};
