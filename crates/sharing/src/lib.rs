//! Moves records between a checkout and a store that a team shares.
