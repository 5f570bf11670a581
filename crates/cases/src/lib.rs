//! Test cases of running services.
//!
//! A [`Proxy`] or a [`replay`] tags requests with a case. The agent in each service leaves what they ran in the
//! [`Library`]'s spool, [`collect`](Library::collect) turns that into a [`Recording`] for each service, and
//! [`recommend`] holds a change against the recordings.

mod case;
mod collect;
mod held;
mod library;
mod recommend;
mod sync;
mod take;
mod traffic;
mod tree;

pub use case::{Case, Dated, Description, MethodName, Recording, Used};
pub use held::outdated;
pub use library::Library;
pub use recommend::{Advice, AffectedEndpoint, Place, Recommended, recommend};
pub use reqwest::Url;
pub use take::{Tagger, random_key};
pub use traffic::{Exchange, Mismatch, Proxy, ProxyOptions, Secrets, read_har, replay, target_of};
pub use tree::{Node, trees};
