//! Stands before every route: who may ask, from where, and how a refusal looks.

use super::visit::{LANGUAGE_COOKIE, Visit, cookies, encoded, header};
use super::{MAX_BODY_BYTES, MAX_UPLOAD_BYTES, SIGN_IN, STYLE, Shared, pages};
use crate::App;
use crate::access::{Caller, Role, unknown_token};
use crate::refusal::{Outcome, Refusal};
use axum::Json;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use br_index::trace::BATCH_PATH;
use std::net::IpAddr;
use std::time::Duration;

/// How long a request's body may take to arrive, from a stranger and from someone with a token.
const PATIENCE: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(600)];
const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    ("cache-control", "private, no-cache"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(self)).into_response()
    }
}

/// Handlers wait for the disk, so each request has a thread. There it also runs to its end if its client goes away.
pub async fn guard(State(app): Shared, request: Request, next: Next) -> Response {
    let work = move || tokio::runtime::Handle::current().block_on(respond(&app, request, next));
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

async fn respond(app: &App, mut request: Request, next: Next) -> Response {
    let (mut visit, uri, is_safe) = (Visit::of(&request), request.uri().clone(), request.method().is_safe());
    let is_api = uri.path().starts_with("/api/");
    let mut response = match admit(app, &visit, &request, is_api) {
        Ok(caller) => {
            let patience = PATIENCE[usize::from(caller.is_some())];
            visit.name = caller.map(|caller| caller.name).unwrap_or_default();
            request.extensions_mut().insert(visit.clone());
            let answer = tokio::time::timeout(patience, next.run(request)).await;
            answer.unwrap_or_else(|_| StatusCode::REQUEST_TIMEOUT.into_response())
        }
        Err(refusal) if refusal.status == StatusCode::UNAUTHORIZED && is_safe && !is_api => {
            let back = uri.path_and_query().map_or("/", |path| path.as_str());
            Redirect::to(&format!("{SIGN_IN}?next={}", encoded(back))).into_response()
        }
        Err(refusal) => refusal.into_response(),
    };
    if response.status().as_u16() >= 400 {
        let refusal = refusal_in(response).await;
        let body = match is_api {
            true => Json(serde_json::json!({ "error": visit.t(&refusal.english, &refusal.chinese) })).into_response(),
            false => pages::refusal(&visit, &refusal).into_response(),
        };
        response = (refusal.status, body).into_response();
    }
    if let Some(language) = visit.chosen_language() {
        let cookie = format!("{LANGUAGE_COOKIE}={language}; Path=/; Max-Age=31536000; SameSite=Lax");
        response.headers_mut().append(SET_COOKIE, cookie.try_into().expect("it is ASCII"));
    }
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// `None` on the pages that lead to signing in.
fn admit(app: &App, visit: &Visit, request: &Request, is_api: bool) -> Outcome<Option<Caller>> {
    let (headers, path, url) = (request.headers(), request.uri().path(), app.settings.url.as_ref());
    // A page from elsewhere could point its own name at this machine.
    let is_own_name = visit.host == "localhost"
        || visit.host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || url.is_some_and(|url| url.host_str() == Some(&visit.host));
    if !is_own_name && (url.is_some() || app.settings.listen.ip().is_loopback()) {
        return Err(Refusal::forbidden(
            "This is not the server's name. Its operator can give it one with --url.",
            "这不是本服务器的域名。管理员可以用 --url 指定域名。",
        ));
    }
    if !is_same_origin(app, request, is_api) {
        return Err(Refusal::forbidden("Requests from other sites are refused.", "拒绝来自其他网站的请求。"));
    }
    if [SIGN_IN, STYLE].contains(&path) {
        return Ok(None);
    }
    let token = header(headers, AUTHORIZATION).and_then(|value| value.split_once(' '));
    let caller = match token.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        Some((_, token)) => app.bearer(token)?,
        None if is_api => None,
        None => session_keys(app, headers).iter().find_map(|key| app.session(key).transpose()).transpose()?,
    };
    let caller = caller.ok_or_else(unknown_token)?;
    if (caller.role == Role::Agent) != (path == BATCH_PATH) {
        return Err(Refusal::forbidden(
            "An agent's token is for reporting traces, and no other token is.",
            "代理令牌只能用于上报调用数据，其他令牌不能上报。",
        ));
    }
    Ok(Some(caller))
}

/// A recorded service's pages are on this host at another port, which `SameSite` takes for the same site.
fn is_same_origin(app: &App, request: &Request, is_api: bool) -> bool {
    let (get, is_safe) = (|name: &str| header(request.headers(), name), request.method().is_safe());
    let is_own = |origin: &str| {
        get(HOST.as_str()).is_some_and(|host| origin.strip_prefix("http://") == Some(host))
            || app.settings.url.as_ref().is_some_and(|url| url.origin().ascii_serialization() == origin)
    };
    let (origin, site) = (get(ORIGIN.as_str()), get("sec-fetch-site"));
    let is_followed_link = is_safe && !is_api && get("sec-fetch-dest") == Some("document");
    // Only a program sends neither header, and it has no cookie of someone else's.
    let is_vouched_for = is_safe || is_api || origin.or(site).is_some();
    is_vouched_for
        && origin.is_none_or(is_own)
        && (is_followed_link || matches!(site, None | Some("same-origin" | "none")))
}

/// With the port, since browsers give all ports of a host one set of cookies.
pub fn session_cookie(app: &App) -> String {
    format!("br_select_session_{}", app.settings.listen.port())
}

pub fn session_keys(app: &App, headers: &HeaderMap) -> Vec<String> {
    cookies(headers, &session_cookie(app)).map(String::from).collect()
}

/// The framework's own refusals are plain text.
async fn refusal_in(mut response: Response) -> Refusal {
    let status = response.status();
    if let Some(refusal) = response.extensions_mut().remove() {
        return refusal;
    }
    if status == StatusCode::PAYLOAD_TOO_LARGE {
        let [small, large] = [MAX_BODY_BYTES, MAX_UPLOAD_BYTES].map(|bytes| bytes >> 20);
        let english = format!("A request holds at most {small} MiB, and an upload {large} MiB.");
        return Refusal::new(status, english, format!("请求不能超过 {small} MiB，上传不能超过 {large} MiB。"));
    }
    let text = axum::body::to_bytes(response.into_body(), 4096).await.unwrap_or_default();
    let text = if text.is_empty() { status.to_string() } else { String::from_utf8_lossy(&text).into() };
    Refusal::new(status, &text, format!("请求无效：{text}"))
}
