//! Reads the requests of an HTTP archive, as browsers export it.

use super::{Exchange, MAX_EXCHANGES};
use anyhow::{Context, Result, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use reqwest::Url;
use serde::Deserialize;
use std::path::Path;

const MAX_MEBIBYTES: u64 = 512;

#[derive(Deserialize)]
struct Archive {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    request: Request,
    #[serde(default)]
    response: Response,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    method: String,
    url: String,
    #[serde(default)]
    headers: Vec<Pair>,
    post_data: Option<PostData>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Response {
    status: i32,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct PostData {
    mime_type: String,
    text: Option<String>,
    params: Vec<Pair>,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    #[serde(default)]
    value: String,
}

/// With no credentials, and without the requests that never got an answer.
pub fn read_har(path: &Path) -> Result<Vec<Exchange>> {
    let read = || {
        let bytes = br_index::files::read_at_most(path, MAX_MEBIBYTES)?;
        let archive: Archive = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)?;
        ensure!(archive.log.entries.len() <= MAX_EXCHANGES, "it has more than the limit of {MAX_EXCHANGES} requests");
        Ok(archive.log.entries.into_iter().filter_map(exchange).collect())
    };
    read().with_context(|| format!("cannot read {} as a HAR file", path.display()))
}

fn exchange(Entry { request, response }: Entry) -> Option<Exchange> {
    let url = Url::parse(&request.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let status = u16::try_from(response.status).ok().filter(|&status| status >= 200)?;
    let mut headers: Vec<_> = request.headers.into_iter().map(|header| (header.name, header.value)).collect();
    let PostData { mime_type, text, params } = request.post_data.unwrap_or_default();
    if !mime_type.is_empty() && !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
        headers.push(("content-type".into(), mime_type));
    }
    // Browsers differ on whether these are encoded already.
    let encode =
        |text: &str| utf8_percent_encode(&percent_decode_str(text).decode_utf8_lossy(), NON_ALPHANUMERIC).to_string();
    let form = || {
        params
            .iter()
            .map(|pair| format!("{}={}", encode(&pair.name), encode(&pair.value)))
            .collect::<Vec<_>>()
            .join("&")
    };
    let path = url.query().map_or(url.path().into(), |query| format!("{}?{query}", url.path()));
    let (origin, body) = (url.origin().ascii_serialization(), Some(text.unwrap_or_else(form).into()));
    Some(Exchange { method: request.method, origin, path, headers, body, status }.redacted())
}
