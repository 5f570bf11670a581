//! Test frameworks and test JVMs.
