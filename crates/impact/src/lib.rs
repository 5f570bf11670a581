//! Finds the endpoints of a project's services, and those that a change reaches. It needs no recording.

mod result;

pub use result::*;
