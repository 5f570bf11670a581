//! The requests of a case: recording them, storing them without credentials, and sending them again.

mod har;
mod proxy;
mod redact;
mod replay;

pub use har::read_har;
pub use proxy::{Proxy, ProxyOptions};
pub use redact::Secrets;
pub use replay::{Mismatch, replay};

use anyhow::{Context, Result, ensure};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// A larger body is passed on, but not stored.
const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_EXCHANGES: usize = 10_000;
/// These describe one connection, or are set anew for each request.
const NOT_PASSED: [&str; 12] = [
    "br-select",
    "connection",
    "expect",
    "host",
    "http2-settings",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// A request, and the status that it got.
#[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
pub struct Exchange {
    pub method: String,
    /// Such as `https://shop.example`. Only used to tell the service's requests from others.
    pub origin: String,
    /// With the query.
    pub path: String,
    pub headers: Vec<(String, String)>,
    /// `None` if it was too large, or could not be cleared of credentials.
    #[serde(with = "serde_bytes")]
    pub body: Option<Vec<u8>>,
    pub status: u16,
}

/// Reads the address of a service.
pub fn target_of(text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.context("a target is a URL that starts with http:// or https://")?;
    ensure!(url.username().is_empty() && url.password().is_none(), "a target's URL must hold no credentials");
    Ok(url)
}

/// The URL of a path on a target's own host, whatever the path holds.
fn at(target: &Url, path: &str) -> Result<Url> {
    ensure!(path.starts_with('/'), "the path {path} does not start with /");
    Ok(Url::parse(&format!("{}{path}", target.origin().ascii_serialization()))?)
}

/// It follows no redirect and takes no proxy, so it talks only to the host that it is given.
fn client() -> Result<reqwest::Client> {
    let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).no_proxy();
    Ok(builder.connect_timeout(Duration::from_secs(10)).build()?)
}
