//! Line and branch coverage from the index and from JaCoCo's files.
