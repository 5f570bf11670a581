//! Takes credentials out of a request before it is stored, and puts fresh ones in before it is sent again.
//!
//! Each leaves a mark, `{{secret:NAME}}`, named after its header, parameter or field.

use super::{Exchange, MAX_BODY_BYTES, NOT_PASSED};
use anyhow::{Context, Result, bail};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;
use std::collections::BTreeMap;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const MARK: &str = "{{secret:";
/// A name holds a credential if it has one of these in it, or is one of the next.
const PARTS: [&str; 18] = [
    "accesskey",
    "apikey",
    "appkey",
    "authorization",
    "authenticat",
    "cookie",
    "credential",
    "csrf",
    "jwt",
    "passphrase",
    "passw",
    "privatekey",
    "secret",
    "session",
    "signature",
    "subscriptionkey",
    "token",
    "xsrf",
];
const WORDS: [&str; 8] = ["auth", "cvv", "otp", "pass", "pin", "pwd", "sid", "sig"];
/// These repeat a URL, with whatever its query holds, or are made anew for each request.
const NOT_STORED: [&str; 6] = ["baggage", "content-length", "cookie", "referer", "traceparent", "tracestate"];

/// Fresh credentials, by the names in the marks.
#[derive(Default)]
pub struct Secrets(BTreeMap<String, String>);

/// In lower case, with `_` for all but letters and digits, as a variable's name can have it.
fn plain(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' }).collect()
}

fn is_sensitive(name: &str) -> bool {
    let (spaced, joined) = (plain(name), plain(name).replace('_', ""));
    PARTS.iter().any(|part| joined.contains(part))
        || spaced.split('_').any(|word| WORDS.contains(&word))
        || spaced == "key"
}

/// A bearer token or a JSON web token is one under any name.
fn is_token(value: &str) -> bool {
    value.starts_with("Bearer ") || value.split_once("eyJ").is_some_and(|(_, rest)| rest.contains(".eyJ"))
}

fn mark(name: &str) -> String {
    format!("{MARK}{}}}}}", plain(name))
}

fn redact_pairs(text: &str) -> String {
    let pair = |pair: &str| {
        let (name, value) = pair.split_once('=').unwrap_or(("token", pair));
        let [decoded, value] = [name, value].map(|part| percent_decode_str(part).decode_utf8_lossy().replace('+', " "));
        // A value can be a whole document of its own.
        let nests_one = value.contains(['{', '?']) && mentions_credential(&value);
        let is_secret = (pair.contains('=') && is_sensitive(&decoded)) || is_token(&value) || nests_one;
        if is_secret { format!("{name}={}", mark(&decoded)) } else { pair.into() }
    };
    text.split('&').map(pair).collect::<Vec<_>>().join("&")
}

fn mentions_credential(text: &str) -> bool {
    is_token(text) || text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)).any(is_sensitive)
}

/// Says whether anything was taken out. The parser has bounded the depth.
fn redact_json(name: &str, value: &mut Value, is_inside_secret: bool) -> bool {
    let is_secret = is_inside_secret || is_sensitive(name);
    match value {
        Value::Object(fields) => {
            fields.iter_mut().fold(false, |any, (name, value)| any | redact_json(name, value, is_secret))
        }
        Value::Array(items) => items.iter_mut().fold(false, |any, item| any | redact_json(name, item, is_secret)),
        Value::Null | Value::Bool(_) => false,
        _ => {
            let holds_one = |text: &str| is_token(text) || (text.contains(['{', '?']) && mentions_credential(text));
            (is_secret || value.as_str().is_some_and(holds_one)).then(|| *value = mark(name).into()).is_some()
        }
    }
}

impl Exchange {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other == name).map(|(_, value)| &**value)
    }

    fn is_form(&self) -> bool {
        self.header("content-type").is_some_and(|kind| kind.starts_with("application/x-www-form-urlencoded"))
    }

    pub(super) fn redacted(mut self) -> Self {
        self.headers.iter_mut().for_each(|(name, _)| name.make_ascii_lowercase());
        self.headers
            .retain(|(name, _)| !name.starts_with(':') && ![&NOT_PASSED[..], &NOT_STORED].concat().contains(&&**name));
        for (name, value) in self.headers.iter_mut().filter(|(name, value)| is_sensitive(name) || is_token(value)) {
            *value = mark(name);
        }
        let (path, query) = self.path.split_once('?').map_or((&*self.path, None), |(path, query)| (path, Some(query)));
        let segments = path.split('/').map(|segment| match segment.split_once(';') {
            Some((name, parameters)) if mentions_credential(parameters) => name.into(),
            _ if is_token(segment) => mark("token"),
            _ => segment.to_string(),
        });
        self.path = [Some(segments.collect::<Vec<_>>().join("/")), query.map(redact_pairs)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("?");
        let is_readable = self.header("content-encoding").is_none();
        self.body = self.body.take().filter(|body| body.len() <= MAX_BODY_BYTES && is_readable).and_then(|body| {
            let text = String::from_utf8_lossy(&body);
            match serde_json::from_str::<Value>(&text) {
                Ok(mut json) => Some(if redact_json("", &mut json, false) { json.to_string().into() } else { body }),
                Err(_) if self.is_form() && !text.starts_with(['{', '[', '<']) => Some(redact_pairs(&text).into()),
                // There is no telling where the value ends.
                Err(_) => (!mentions_credential(&text.replace('\0', ""))).then_some(body),
            }
        });
        self
    }

    pub(super) fn with(&self, secrets: &Secrets) -> Result<Self> {
        let encoded = |secret: &str| utf8_percent_encode(secret, RESERVED).to_string();
        let quoted =
            |secret: &str| Value::from(secret).to_string()[1..].strip_suffix('"').unwrap_or_default().to_string();
        let Some(body) = &self.body else {
            bail!(
                "the body of {} {} was not stored: it is over 1 MiB, or may hold a credential",
                self.method,
                self.path
            )
        };
        let body = match std::str::from_utf8(body) {
            Ok(text) if self.is_form() && !text.starts_with(['{', '[']) => secrets.fill(text, encoded)?.into(),
            Ok(text) => secrets.fill(text, quoted)?.into(),
            Err(_) => body.clone(),
        };
        let headers = self.headers.iter().map(|(name, value)| Ok((name.clone(), secrets.fill(value, str::to_string)?)));
        let (path, headers) = (secrets.fill(&self.path, encoded)?, headers.collect::<Result<_>>()?);
        Ok(Self { path, headers, body: Some(body), ..self.clone() })
    }
}

impl Secrets {
    /// Starts with the variables `BR_SELECT_SECRET_NAME`.
    pub fn from_environment() -> Self {
        let variables =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self(
            variables
                .filter_map(|(name, value)| Some((plain(name.strip_prefix("BR_SELECT_SECRET_")?), value)))
                .collect(),
        )
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.0.insert(plain(name), value.into());
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    fn fill(&self, text: &str, escape: impl Fn(&str) -> String) -> Result<String> {
        let mut parts = text.split(MARK);
        let mut filled = parts.next().unwrap_or_default().to_string();
        for part in parts {
            let (name, rest) = part.split_once("}}").unwrap_or((part, ""));
            let secret = self.get(name).with_context(|| {
                format!("the requests need a fresh {name}; set BR_SELECT_SECRET_{}", name.to_ascii_uppercase())
            })?;
            filled.extend([&escape(secret), rest]);
        }
        Ok(filled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const JWT: &str = "eyJhbGciOiJub25lIn0.eyJodW50ZXIyIjoxfQ.hunter2";

    fn request(path: &str, header: (&str, &str), body: &str) -> Exchange {
        let headers = vec![(header.0.into(), header.1.into())];
        Exchange { path: path.into(), headers, body: Some(body.into()), ..Exchange::default() }
    }

    #[test]
    fn no_credential_is_kept_wherever_it_stands() {
        let form = ("Content-Type", "application/x-www-form-urlencoded");
        let none = ("accept", "*/*");
        for exchange in [
            request("/", ("Authorization", "Basic hunter2"), ""),
            request("/", ("Cookie", "a=hunter2"), ""),
            request("/", ("X-Api-Key", "hunter2"), ""),
            request("/", ("X-Anything", JWT), ""),
            request("/", ("Referer", "http://shop/?token=hunter2"), ""),
            request("/a;jsessionid=hunter2?access%5Ftoken=hunter2&next=%2Fb%3Fpwd%3Dhunter2", none, ""),
            request(&format!("/reset/{JWT}"), none, ""),
            request("/", form, "user=ada&pwd=hunter2"),
            request("/", form, r#"{"password":"hunter2"}"#),
            request("/", none, r#"[{"login":{"newPassword":"hunter2"},"credentials":{"value":["hunter2"]}}]"#),
            request("/", none, r#"{"inner":"{\"password\":\"hunter2\"}"}"#),
            request("/", none, "<login><Password>hunter2</Password></login>"),
        ] {
            let stored = exchange.redacted();
            let text = format!("{stored:?} {}", String::from_utf8_lossy(stored.body.as_deref().unwrap_or_default()));
            assert!(!text.contains("hunter2"), "{text}");
        }
    }

    #[test]
    fn other_values_stay_as_they_were() {
        let exchange =
            request("/a;v=1?author=ada&passengers=2", ("accept", "*/*"), r#"{ "b": 1.50, "a": "shipping" }"#);
        assert_eq!(exchange.clone().redacted(), exchange);
    }

    #[test]
    fn a_missing_secret_is_named() {
        let stored = request("/", ("X-Api-Key", "old"), "").redacted();
        assert!(stored.with(&Secrets::default()).unwrap_err().to_string().contains("BR_SELECT_SECRET_X_API_KEY"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_fresh_secret_arrives_as_it_is(secret in ".*") {
            let mut secrets = Secrets::default();
            secrets.set("Password", &secret);
            let sent = request("/?password=old", ("accept", "*/*"), r#"{"password":"old"}"#).redacted().with(&secrets).unwrap();
            prop_assert_eq!(percent_decode_str(&sent.path["/?password=".len()..]).decode_utf8().unwrap(), &*secret);
            prop_assert_eq!(&serde_json::from_slice::<Value>(&sent.body.unwrap()).unwrap()["password"], &*secret);
        }
    }
}
