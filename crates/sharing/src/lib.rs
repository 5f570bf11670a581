//! Moves records between a checkout and a store that a team shares.
//!
//! Nothing in a store is ever rewritten, so pushers need no lock. A push is `records/ID.push`, which holds a
//! checkout's whole index, and then an empty `branches/BRANCH/TIME-ID-COMMIT-SKETCH`, which publishes it.

mod baseline;
mod bundle;
mod checkout;
mod folders;
mod local;
mod prune;
mod pull;
mod push;
mod remote;

pub use checkout::Checkout;
pub use local::{merge, prune_index};
pub use pull::Pulled;
pub use push::Push;
pub use remote::Remote;

use br_index::Millis;
use std::time::Duration;

fn ago(age: Duration) -> Millis {
    br_index::now().saturating_sub(age.as_millis().try_into().unwrap_or(Millis::MAX))
}
