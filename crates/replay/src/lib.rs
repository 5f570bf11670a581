//! Replays a repository's history, and seeded faults, against the full suite.
