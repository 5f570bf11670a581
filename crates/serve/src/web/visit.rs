//! Who is asking and in which language, with the wording that pages share.

use crate::analyses::State;
use crate::checklist::{Verdict, timestamp};
use crate::examine::Totals;
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT_LANGUAGE, COOKIE, HOST};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use std::borrow::Borrow;

// Recording proxies never pass on a cookie whose name starts so.
pub const LANGUAGE_COOKIE: &str = "br_select_language";

#[derive(Clone, Default)]
pub struct Visit {
    /// Empty before signing in.
    pub name: String,
    pub is_chinese: bool,
    /// What the browser calls this machine, without a port.
    pub host: String,
    path: String,
    query: String,
}

pub fn header(headers: &HeaderMap, name: impl axum::http::header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

pub fn cookies<'h>(headers: &'h HeaderMap, name: &'h str) -> impl Iterator<Item = &'h str> {
    // Other programs on this host may have set cookies that are not ASCII.
    let all = headers.get_all(COOKIE).iter().flat_map(|all| all.as_bytes().split(|&byte| byte == b';'));
    all.filter_map(move |cookie| str::from_utf8(cookie).ok()?.trim().strip_prefix(name)?.strip_prefix('='))
}

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

impl Visit {
    pub fn of(request: &axum::extract::Request) -> Self {
        let (headers, uri) = (request.headers(), request.uri());
        let host = header(headers, HOST).and_then(|host| host.parse::<axum::http::uri::Authority>().ok());
        let mut visit = Self {
            host: host.map(|host| host.host().to_lowercase()).unwrap_or_default(),
            path: if request.method().is_safe() { uri.path() } else { "/" }.into(),
            query: uri.query().unwrap_or_default().into(),
            ..Self::default()
        };
        let language = visit.chosen_language().or_else(|| cookies(headers, LANGUAGE_COOKIE).next());
        visit.is_chinese = language.or(header(headers, ACCEPT_LANGUAGE)).is_some_and(|tag| tag.starts_with("zh"));
        visit
    }

    pub fn chosen_language(&self) -> Option<&'static str> {
        ["en", "zh"].into_iter().find(|tag| self.query.split('&').any(|pair| pair.strip_prefix("lang=") == Some(tag)))
    }

    /// This page, with one parameter set anew.
    pub fn with(&self, key: &str, value: impl std::fmt::Display) -> String {
        let is_kept = |pair: &&str| ![key, "lang", ""].contains(&pair.split('=').next().unwrap_or(pair));
        let kept: String = self.query.split('&').filter(is_kept).flat_map(|pair| [pair, "&"]).collect();
        format!("?{kept}{key}={value}")
    }

    pub fn in_other_language(&self) -> String {
        // What was posted to cannot be opened.
        format!("{}{}", if self.path == "/" { "/" } else { "" }, self.with("lang", self.t("zh", "en")))
    }

    pub fn is_at(&self, start: &str) -> bool {
        self.path.starts_with(start) || (self.path == "/" && start == "/analyses")
    }

    pub fn is_in_code(&self) -> bool {
        self.path.ends_with("/coverage") || self.path.ends_with("/code")
    }

    pub fn t<'t>(&self, english: &'t str, chinese: &'t str) -> &'t str {
        if self.is_chinese { chinese } else { english }
    }

    pub fn time(&self, millis: impl Borrow<u64>) -> String {
        format!("{} UTC", timestamp(*millis.borrow())[..16].replace('T', " "))
    }

    pub fn share(&self, totals: impl Borrow<Totals>) -> String {
        let Totals { covered, lines, percent, .. } = totals.borrow();
        percent.map_or("–".into(), |percent| format!("{percent:.1}% ({covered}/{lines})"))
    }

    pub fn state(&self, state: impl Borrow<State>) -> &str {
        match state.borrow() {
            State::Queued => self.t("Waiting", "排队中"),
            State::Cloning => self.t("Cloning", "正在克隆"),
            State::Building => self.t("Building", "正在构建"),
            State::Analysing => self.t("Analysing", "正在分析"),
            State::Done => self.t("Done", "已完成"),
            State::Failed => self.t("Failed", "失败"),
            State::Cancelled => self.t("Cancelled", "已取消"),
            State::Timeout => self.t("Timed out", "已超时"),
        }
    }

    pub fn verdict(&self, verdict: impl Borrow<Verdict>) -> &str {
        match verdict.borrow() {
            Verdict::Open => self.t("Open", "待测"),
            Verdict::Passed => self.t("Passed", "通过"),
            Verdict::Failed => self.t("Failed", "未通过"),
        }
    }

    pub fn status(&self, status: &str) -> &str {
        match status {
            "covered" => self.t("covered", "已覆盖"),
            "partial" => self.t("partly", "部分覆盖"),
            "missed" => self.t("missed", "未覆盖"),
            _ => "",
        }
    }
}
