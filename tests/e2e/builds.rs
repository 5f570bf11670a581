//! Build tools, and `init` and `doctor`.
