//! Sends stored requests again, to one target only.

use super::{Exchange, Secrets};
use crate::take::Tagger;
use anyhow::{Context, Result, ensure};
use reqwest::header::{COOKIE, SET_COOKIE};
use reqwest::{Method, Url};
use std::collections::BTreeMap;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(60);

/// A request that got another status than it did when it was recorded.
pub struct Mismatch {
    pub request: String,
    pub recorded: u16,
    pub now: u16,
}

/// Stops at the first mismatch. Nothing is sent unless every request can be.
///
/// Only the requests to one origin count: the target's own if there are any, and otherwise the commonest. Those are
/// left in `traffic`.
pub async fn replay(
    traffic: &mut Vec<Exchange>,
    target: &Url,
    secrets: &Secrets,
    tagger: &Tagger,
) -> Result<Option<Mismatch>> {
    let (own, mut counts) = (target.origin().ascii_serialization(), BTreeMap::<String, usize>::new());
    traffic.iter().for_each(|exchange| *counts.entry(exchange.origin.clone()).or_default() += 1);
    let origin = counts.into_iter().max_by_key(|(origin, count)| (*origin == own, *count)).map(|(origin, _)| origin);
    traffic.retain(|exchange| Some(&exchange.origin) == origin.as_ref());
    ensure!(!traffic.is_empty(), "there is no request to replay");

    let client = super::client()?;
    let prepare = |stored: &Exchange| {
        let Exchange { method, path, headers, body, .. } = stored.with(secrets)?;
        let request =
            client.request(Method::from_bytes(method.as_bytes())?, super::at(target, &path)?).timeout(TIMEOUT);
        let value = |name: &str, value: String| if name == "origin" { own.clone() } else { value };
        let request =
            headers.into_iter().fold(request, |request, (name, text)| request.header(&name, value(&name, text)));
        Ok(request.header("baggage", tagger.next_baggage()).body(body.unwrap_or_default()).build()?)
    };
    let requests = traffic.iter().map(prepare).collect::<Result<Vec<_>>>()?;
    let pair = |cookie: &str| cookie.trim().split_once('=').map(|(name, value)| (name.to_string(), value.to_string()));
    let mut cookies: BTreeMap<_, _> = secrets.get("cookie").unwrap_or_default().split(';').filter_map(pair).collect();
    for (mut request, stored) in requests.into_iter().zip(traffic.iter()) {
        let name = format!("{} {}", stored.method, stored.path);
        if !cookies.is_empty() {
            let all: Vec<_> = cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
            request.headers_mut().insert(COOKIE, all.join("; ").try_into()?);
        }
        // The URL in an error would show the fresh credentials.
        let failed = |error: reqwest::Error| anyhow::Error::from(error.without_url());
        let mut response =
            client.execute(request).await.map_err(failed).with_context(|| format!("{name} got no answer"))?;
        let set = response.headers().get_all(SET_COOKIE).iter();
        cookies.extend(set.filter_map(|cookie| pair(cookie.to_str().ok()?.split(';').next()?)));
        while response.chunk().await.map_err(failed)?.is_some() {}
        if response.status() != stored.status {
            return Ok(Some(Mismatch { request: name, recorded: stored.status, now: response.status().as_u16() }));
        }
    }
    Ok(None)
}
