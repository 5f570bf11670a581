//! What the pages' forms post to. Each answers with the page to go to.

use super::Shared;
use super::guard::{session_cookie, session_keys};
use super::visit::{Visit, encoded};
use crate::App;
use crate::access::SESSION_SECONDS;
use crate::analyses::Request;
use crate::cases::Edit;
use crate::checklist::Judgement;
use crate::code::Comment;
use crate::recordings::Start;
use crate::refusal::{Outcome, Refusal};
use axum::extract::multipart::MultipartError;
use axum::extract::{Multipart, Path, Query, State};
use axum::http::HeaderMap;
use axum::http::header::SET_COOKIE;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;

type Id = Path<i64>;
type Asker = Extension<Visit>;

#[derive(Deserialize)]
pub struct SignIn {
    name: String,
    token: String,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Onward {
    pub next: String,
}

#[derive(Deserialize)]
pub struct CaseId {
    pub id: String,
}

impl Onward {
    /// It never leads to another site.
    fn or(&self, fallback: &str) -> Redirect {
        let is_plain = self.next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
        let is_own = is_plain && self.next.starts_with('/') && !self.next.starts_with("//");
        Redirect::to(if is_own { &self.next } else { fallback })
    }
}

fn to_case(id: &str) -> Outcome<Redirect> {
    Ok(Redirect::to(&format!("/case?id={}", encoded(id))))
}

fn with_session(app: &App, key: &str, seconds: i64, onward: Redirect) -> Outcome<Response> {
    let secure = if app.settings.url.as_ref().is_some_and(|url| url.scheme() == "https") { "; Secure" } else { "" };
    let cookie = format!("{}={key}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", session_cookie(app));
    Ok(([(SET_COOKIE, cookie)], onward).into_response())
}

pub async fn sign_in(State(app): Shared, Query(onward): Query<Onward>, Form(given): Form<SignIn>) -> Outcome<Response> {
    with_session(&app, &app.sign_in(&given.name, &given.token)?, SESSION_SECONDS, onward.or("/"))
}

pub async fn sign_out(State(app): Shared, headers: HeaderMap) -> Outcome<Response> {
    session_keys(&app, &headers).iter().try_for_each(|key| app.sign_out(key))?;
    with_session(&app, "", 0, Redirect::to(super::SIGN_IN))
}

pub async fn analyse(State(app): Shared, visit: Asker, Form(request): Form<Request>) -> Outcome<Redirect> {
    Ok(Redirect::to(&format!("/analyses/{}", app.analyse(&request, &visit.name)?.id)))
}

pub async fn cancel(State(app): Shared, Path(id): Id) -> Outcome<Redirect> {
    Ok(Redirect::to(&format!("/analyses/{}", app.cancel(id)?.id)))
}

pub async fn judge(
    State(app): Shared,
    visit: Asker,
    Path(id): Id,
    Query(onward): Query<Onward>,
    Form(judgement): Form<Judgement>,
) -> Outcome<Redirect> {
    app.judge(id, &judgement, &visit.name)?;
    Ok(onward.or(&format!("/analyses/{id}")))
}

pub async fn measure(State(app): Shared, visit: Asker, Path(id): Id) -> Outcome<Redirect> {
    app.measure(id, None, &visit.name)?;
    Ok(Redirect::to(&format!("/analyses/{id}/coverage")))
}

pub async fn upload(State(app): Shared, visit: Asker, Path(id): Id, mut form: Multipart) -> Result<Redirect, Response> {
    let unreadable = |error: MultipartError| error.into_response();
    while let Some(field) = form.next_field().await.map_err(unreadable)? {
        let (name, bytes) =
            (field.file_name().unwrap_or_default().to_string(), field.bytes().await.map_err(unreadable)?);
        app.measure(id, Some((&name, &bytes)), &visit.name).map_err(Refusal::into_response)?;
    }
    Ok(Redirect::to(&format!("/analyses/{id}/coverage")))
}

pub async fn comment(
    State(app): Shared,
    visit: Asker,
    Path(id): Id,
    Query(onward): Query<Onward>,
    Form(comment): Form<Comment>,
) -> Outcome<Redirect> {
    let Comment { path, line, .. } = app.comment(id, comment, &visit.name)?;
    Ok(onward.or(&format!("/analyses/{id}/code?path={}#L{line}", encoded(&path))))
}

pub async fn add_case(State(app): Shared, Form(edit): Form<Edit>) -> Outcome<Redirect> {
    to_case(&app.save_case(&Edit { id: edit.id.trim().into(), ..edit }, false)?.id)
}

pub async fn edit_case(State(app): Shared, Form(edit): Form<Edit>) -> Outcome<Redirect> {
    to_case(&app.save_case(&edit, true)?.id)
}

pub async fn remove_case(State(app): Shared, Form(case): Form<CaseId>) -> Outcome<Redirect> {
    app.remove_case(&case.id).map(|()| Redirect::to("/cases"))
}

pub async fn record(State(app): Shared, visit: Asker, Form(start): Form<Start>) -> Outcome<Redirect> {
    app.start_recording(&start, &visit.name).await?;
    to_case(&start.case)
}

pub async fn keep(State(app): Shared, Path(id): Id) -> Outcome<Redirect> {
    to_case(&app.end_recording(id, true)?)
}

pub async fn discard(State(app): Shared, Path(id): Id) -> Outcome<Redirect> {
    to_case(&app.end_recording(id, false)?)
}
