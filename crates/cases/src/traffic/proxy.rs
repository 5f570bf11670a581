//! The recording proxy, which tags one tester's requests with a case.
//!
//! A browser or a script can use it in place of the target, or name it as its HTTP proxy.

use super::{Exchange, MAX_BODY_BYTES, MAX_EXCHANGES, NOT_PASSED};
use crate::take::{Tagger, random_key};
use anyhow::{Context, Result, ensure};
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_LENGTH, COOKIE, HOST, LOCATION, ORIGIN, REFERER, SET_COOKIE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use constant_time_eq::constant_time_eq;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use reqwest::Url;
use std::net::SocketAddr;
use std::sync::Arc;
use tokio::sync::Notify;

const JOIN: &str = "/.br-select/join/";
const STOP: &str = "/.br-select/stop/";
/// Browsers send a host's cookies to all its ports, so ours must not reach the target.
const OWN_COOKIES: &str = "br_select";

pub struct ProxyOptions {
    pub listen: SocketAddr,
    /// With none, it only serves clients that name it as their proxy, and only on loopback.
    pub target: Option<Url>,
}

pub struct Proxy {
    pub tagger: Tagger,
    pub address: SocketAddr,
    target: Option<Url>,
    client: reqwest::Client,
    /// One lets a tester on another machine in, and the other stops the recording.
    keys: [String; 2],
    traffic: Mutex<Vec<Exchange>>,
    stopped: Notify,
    serving: Mutex<Option<tokio::task::JoinHandle<()>>>,
}

impl Proxy {
    pub async fn start(case: &str, ProxyOptions { listen, target }: ProxyOptions) -> Result<Arc<Self>> {
        ensure!(listen.ip().is_loopback() || target.is_some(), "a proxy that other machines can reach needs a target");
        let listener =
            tokio::net::TcpListener::bind(listen).await.with_context(|| format!("cannot listen on {listen}"))?;
        let (tagger, address, keys) = (Tagger::new(case)?, listener.local_addr()?, [random_key()?, random_key()?]);
        let (traffic, stopped, serving) = Default::default();
        let proxy =
            Arc::new(Self { tagger, address, target, client: super::client()?, keys, traffic, stopped, serving });
        let server = axum::serve(listener, axum::Router::new().fallback(serve).with_state(proxy.clone()));
        *proxy.serving.lock() = Some(tokio::spawn(async { _ = server.await }));
        Ok(proxy)
    }

    /// Where a tester begins. Beyond loopback, that is a link which lets one browser in.
    pub fn entry_path(&self) -> String {
        if self.address.ip().is_loopback() { self.first_page() } else { format!("{JOIN}{}", self.keys[0]) }
    }

    /// A POST to this ends [`Proxy::until_told_to_stop`].
    pub fn stop_path(&self) -> String {
        format!("{STOP}{}", self.keys[1])
    }

    pub async fn until_told_to_stop(&self) {
        self.stopped.notified().await;
    }

    /// Takes no more requests, and returns those that it passed on.
    pub fn stop(&self) -> Vec<Exchange> {
        self.serving.lock().take().inspect(|serving| serving.abort());
        std::mem::take(&mut self.traffic.lock())
    }

    fn first_page(&self) -> String {
        self.target.as_ref().map_or("/", Url::path).into()
    }

    fn cookie(&self) -> String {
        format!("{OWN_COOKIES}_{}={}", self.address.port(), self.keys[0])
    }

    /// The URL to pass a request to, or why it is refused.
    fn destination(&self, request: &Request) -> Result<Url, (StatusCode, &'static str)> {
        let (uri, headers) = (request.uri(), request.headers());
        let refused = |why| Err((StatusCode::FORBIDDEN, why));
        if self.serving.lock().is_none() {
            return Err((StatusCode::GONE, "This recording has ended."));
        }
        if !self.address.ip().is_loopback() {
            if !cookies(headers).any(|cookie| constant_time_eq(cookie.as_bytes(), self.cookie().as_bytes())) {
                return refused("Open the link that came with this recording first.");
            }
        } else if uri.scheme_str() == Some("http") {
            return Url::parse(&uri.to_string()).or(Err((StatusCode::BAD_REQUEST, "This is no URL.")));
        } else {
            // A page from elsewhere could point its own name at this machine.
            let host = headers.get(HOST).and_then(|host| Url::parse(&format!("http://{}", host.to_str().ok()?)).ok());
            if host.is_none_or(|host| host.domain().is_some_and(|name| name != "localhost")) {
                return refused("Call this proxy by its address, or as localhost.");
            }
        }
        match (&self.target, uri.path_and_query().filter(|_| request.method() != Method::CONNECT)) {
            (Some(target), Some(path)) => super::at(target, path.as_str()).or(refused("This is no path.")),
            _ => refused("To record an HTTPS service, or without proxy settings, name the service as the target."),
        }
    }

    async fn pass(&self, url: Url, request: Request) -> Result<Response> {
        let (parts, body) = request.into_parts();
        let (mut headers, origin) = (parts.headers, url.origin().ascii_serialization());
        let own_origin = headers.get(HOST).and_then(|host| host.to_str().ok()).map(|host| format!("http://{host}"));
        let own_origin = own_origin.unwrap_or_default();
        let others: Vec<_> = cookies(&headers).filter(|cookie| !cookie.starts_with(OWN_COOKIES)).collect();
        let others = others.join("; ");
        NOT_PASSED.iter().chain(&["cookie"]).for_each(|name| _ = headers.remove(*name));
        if !others.is_empty() {
            headers.insert(COOKIE, others.try_into()?);
        }
        [ORIGIN, REFERER].iter().for_each(|name| rebase(headers.get_mut(name), &own_origin, &origin));
        headers.append("baggage", self.tagger.next_baggage().try_into()?);

        let (mut rest, mut start) = (body.into_data_stream(), vec![]);
        while start.len() <= MAX_BODY_BYTES
            && let Some(chunk) = rest.next().await
        {
            start.extend(chunk?);
        }
        let text = |(name, value): (&axum::http::HeaderName, &HeaderValue)| {
            Some((name.to_string(), value.to_str().ok()?.into()))
        };
        let exchange = Exchange {
            method: parts.method.to_string(),
            origin: origin.clone(),
            path: parts.uri.path_and_query().map_or("/", |path| path.as_str()).into(),
            headers: headers.iter().filter_map(text).collect(),
            body: Some(start.clone()),
            status: 0,
        };
        let body = match start.len() <= MAX_BODY_BYTES {
            true => reqwest::Body::from(start),
            false => reqwest::Body::wrap_stream(stream::iter([Ok(start.into())]).chain(rest)),
        };
        let sent = self.client.request(parts.method, url).headers(headers).body(body).send().await;
        let mut response = axum::http::Response::from(sent.map_err(reqwest::Error::without_url)?).map(Body::new);

        let mut traffic = self.traffic.lock();
        let fits = traffic.len() < MAX_EXCHANGES;
        traffic.extend(fits.then(|| Exchange { status: response.status().as_u16(), ..exchange }.redacted()));
        let headers = response.headers_mut();
        if headers.contains_key("transfer-encoding") {
            headers.remove(CONTENT_LENGTH);
        }
        NOT_PASSED.iter().for_each(|name| _ = headers.remove(*name));
        if own_origin != origin {
            rebase(headers.get_mut(LOCATION), &origin, &own_origin);
            headers.iter_mut().filter(|(name, _)| *name == SET_COOKIE).for_each(|(_, cookie)| loosen(cookie));
        }
        Ok(response)
    }
}

async fn serve(State(proxy): State<Arc<Proxy>>, request: Request) -> Response {
    let path = request.uri().path().to_string();
    let is = |prefix: &str, key: &String| {
        path.strip_prefix(prefix).is_some_and(|given| constant_time_eq(given.as_bytes(), key.as_bytes()))
    };
    if is(JOIN, &proxy.keys[0]) {
        let cookie = format!("{}; Path=/; HttpOnly; SameSite=Lax", proxy.cookie());
        return (StatusCode::SEE_OTHER, [(SET_COOKIE, cookie), (LOCATION, proxy.first_page())]).into_response();
    }
    if is(STOP, &proxy.keys[1]) && request.method() == Method::POST {
        proxy.stopped.notify_one();
        return StatusCode::NO_CONTENT.into_response();
    }
    if [JOIN, STOP].iter().any(|prefix| path.starts_with(prefix)) {
        return (StatusCode::FORBIDDEN, "This is not the key of this recording.").into_response();
    }
    let destination = proxy.destination(&request);
    match destination {
        Ok(url) => proxy.pass(url, request).await.unwrap_or_else(|error| {
            (StatusCode::BAD_GATEWAY, format!("br-select could not reach the service: {error:#}")).into_response()
        }),
        Err(refusal) => refusal.into_response(),
    }
}

fn cookies(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    headers.get_all(COOKIE).iter().filter_map(|all| all.to_str().ok()).flat_map(|all| all.split(';')).map(str::trim)
}

/// Moves a URL from one origin to another.
fn rebase(header: Option<&mut HeaderValue>, from: &str, to: &str) {
    let Some(header) = header else { return };
    let rest = header.to_str().ok().and_then(|url| url.strip_prefix(from));
    if let Some(Ok(moved)) =
        rest.filter(|rest| rest.is_empty() || rest.starts_with('/')).map(|rest| format!("{to}{rest}").try_into())
    {
        *header = moved;
    }
}

/// Lets a browser keep, for the proxy, a cookie that was meant for the target's name and for HTTPS.
fn loosen(cookie: &mut HeaderValue) {
    let is_binding = |attribute: &&str| {
        let attribute = attribute.trim().to_ascii_lowercase();
        attribute.starts_with("domain=") || matches!(&*attribute, "secure" | "samesite=none" | "partitioned")
    };
    let kept =
        cookie.to_str().map(|text| text.split(';').filter(|part| !is_binding(part)).collect::<Vec<_>>().join(";"));
    if let Ok(Ok(kept)) = kept.map(HeaderValue::try_from) {
        *cookie = kept;
    }
}
