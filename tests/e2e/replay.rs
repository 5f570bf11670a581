//! Replays and mutants.
