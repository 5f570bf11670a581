//! Why a request is not carried out, in English and in Chinese.

use axum::http::StatusCode;

pub type Outcome<T> = Result<T, Refusal>;

#[derive(Clone, Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub english: String,
    pub chinese: String,
}

impl Refusal {
    pub fn new(status: StatusCode, english: impl Into<String>, chinese: impl Into<String>) -> Self {
        Self { status, english: english.into(), chinese: chinese.into() }
    }

    pub fn invalid(english: impl Into<String>, chinese: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, english, chinese)
    }

    pub fn forbidden(english: impl Into<String>, chinese: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, english, chinese)
    }

    pub fn conflict(english: impl Into<String>, chinese: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, english, chinese)
    }

    pub fn missing(english: &str, chinese: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("There is no such {english}."), format!("没有这个{chinese}。"))
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        let texts = (format!("The server failed: {error:#}"), format!("服务器出错：{error:#}"));
        crate::warn(error);
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, texts.0, texts.1)
    }
}

/// Something that users type, and its limits.
pub struct Field {
    pub english: &'static str,
    pub chinese: &'static str,
    pub max_characters: usize,
}

impl Field {
    /// Several lines, which may be none.
    pub fn text(&self, given: &str) -> Outcome<String> {
        let Self { english, chinese, max_characters: max } = self;
        let text = given.trim().replace("\r\n", "\n");
        if text.chars().count() > *max {
            let english = format!("The {english} is longer than the limit of {max} characters.");
            return Err(Refusal::invalid(english, format!("{chinese}不能超过 {max} 个字符。")));
        }
        self.without(text, |c| c.is_control() && !matches!(c, '\n' | '\t'))
    }

    pub fn line(&self, given: &str) -> Outcome<String> {
        self.without(self.text(given)?, char::is_control)
    }

    pub fn required(&self, text: String) -> Outcome<String> {
        let lacking =
            || Refusal::invalid(format!("The {} is missing.", self.english), format!("请填写{}。", self.chinese));
        if text.is_empty() { Err(lacking()) } else { Ok(text) }
    }

    fn without(&self, text: String, is_unfit: fn(char) -> bool) -> Outcome<String> {
        if text.contains(is_unfit) {
            let english = format!("The {} has a control character.", self.english);
            return Err(Refusal::invalid(english, format!("{}中不能有控制字符。", self.chinese)));
        }
        Ok(text)
    }
}
