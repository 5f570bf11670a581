//! Shared indexes, shards and shadow runs.
