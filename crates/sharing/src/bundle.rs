//! What a push holds.

use br_index::Millis;
use br_index::format::FormatError;
use br_selector::task::Records;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::collections::BTreeMap;

/// Pushes by id, with their times.
pub type Pushes = BTreeMap<String, Millis>;

#[derive(Serialize, Deserialize)]
pub struct Bundle {
    /// The earlier pushes that were merged into this one, which a pull can therefore pass over.
    pub holds: Pushes,
    /// The files of each task, as they are in `.br-select`.
    pub tasks: BTreeMap<String, [ByteBuf; 2]>,
}

impl br_index::format::Stored for Bundle {}

impl Bundle {
    pub fn records(&self, task: &str) -> Option<Result<Records, FormatError>> {
        self.tasks.get(task).map(|[index, history]| Records::decode([index, history]))
    }
}
