//! The JSON API. Fields may be added, and none goes away.

use super::Shared;
use super::visit::Visit;
use crate::App;
use crate::analyses::{Part, Request};
use crate::cases::Edit;
use crate::checklist::Judgement;
use crate::code::Comment;
use crate::db::Wanted;
use crate::recordings::Start;
use crate::refusal::Outcome;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::Arc;

type Answer = Outcome<Response>;
type Id = Path<i64>;
type Asker = Extension<Visit>;

#[derive(Deserialize)]
struct File {
    path: String,
}

#[derive(Deserialize)]
pub struct Named {
    name: Option<String>,
}

fn ok(value: impl Serialize) -> Answer {
    Ok(Json(value).into_response())
}

fn created(value: impl Serialize) -> Answer {
    Ok((StatusCode::CREATED, Json(value)).into_response())
}

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/api/analyses", get(analyses).post(analyse))
        .route("/api/analyses/{id}", get(analysis))
        .route("/api/analyses/{id}/cancel", post(cancel))
        .route("/api/analyses/{id}/log", get(log))
        .route("/api/analyses/{id}/impact", get(impact))
        .route("/api/analyses/{id}/checks", get(checks).post(judge))
        .route("/api/analyses/{id}/checklist.csv", get(csv))
        .route("/api/analyses/{id}/coverage", get(coverage).post(measure))
        .route("/api/analyses/{id}/code", get(code))
        .route("/api/analyses/{id}/comments", get(comments).post(comment))
        .route("/api/cases", get(cases).post(add_case))
        .route("/api/cases/{id}", get(case).put(put_case).delete(remove_case))
        .route("/api/recordings", get(recordings).post(record))
        .route("/api/recordings/{id}/keep", post(keep))
        .route("/api/recordings/{id}/discard", post(discard))
        .route("/api/services", get(async |State(app): Shared| Json(app.services())))
}

pub async fn batch(State(app): Shared, frame: Bytes) -> Outcome<StatusCode> {
    app.add_batch(&frame).map(|()| StatusCode::NO_CONTENT)
}

async fn analyses(State(app): Shared, Query(wanted): Query<Wanted>) -> Answer {
    ok(app.analyses(&wanted)?)
}

async fn analyse(State(app): Shared, visit: Asker, Json(request): Json<Request>) -> Answer {
    created(app.analyse(&request, &visit.name)?)
}

async fn analysis(State(app): Shared, Path(id): Id) -> Answer {
    let analysis = app.analysis(id)?;
    let mut all = json!(analysis);
    (all["checks"], all["deployments"]) = (json!(app.tally(id)?), json!(app.deployments(&analysis)?));
    ok(all)
}

async fn cancel(State(app): Shared, Path(id): Id) -> Answer {
    ok(app.cancel(id)?)
}

async fn log(State(app): Shared, Path(id): Id) -> Answer {
    ok(json!({ "log": app.log(app.analysis(id)?.id)? }))
}

async fn impact(State(app): Shared, Path(id): Id) -> Answer {
    ok(app.part::<Value>(app.finished(id)?.id, Part::Advice)?)
}

async fn checks(State(app): Shared, Path(id): Id, Query(wanted): Query<Wanted>) -> Answer {
    ok(app.checks(app.finished(id)?.id, &app.tally(id)?, &wanted)?)
}

async fn judge(State(app): Shared, visit: Asker, Path(id): Id, Json(judgement): Json<Judgement>) -> Answer {
    ok(app.judge(id, &judgement, &visit.name)?)
}

pub async fn csv(State(app): Shared, Path(id): Id) -> Answer {
    let name = format!("attachment; filename=checklist-{id}.csv");
    let headers = [(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, &name)];
    Ok((headers, app.checklist_csv(app.finished(id)?.id)?).into_response())
}

async fn coverage(State(app): Shared, Path(id): Id) -> Answer {
    ok(app.measurement(&app.finished(id)?)?)
}

async fn measure(State(app): Shared, visit: Asker, Path(id): Id) -> Answer {
    ok(app.measure(id, None, &visit.name)?)
}

pub async fn upload(State(app): Shared, visit: Asker, Path(id): Id, Query(file): Query<Named>, bytes: Bytes) -> Answer {
    created(app.measure(id, Some((file.name.as_deref().unwrap_or("jacoco.exec"), &bytes)), &visit.name)?)
}

async fn code(State(app): Shared, Path(id): Id, Query(file): Query<File>) -> Answer {
    ok(app.lines(id, &file.path)?)
}

async fn comments(State(app): Shared, Path(id): Id) -> Answer {
    ok(app.comments(app.finished(id)?.id)?)
}

async fn comment(State(app): Shared, visit: Asker, Path(id): Id, Json(comment): Json<Comment>) -> Answer {
    created(app.comment(id, comment, &visit.name)?)
}

async fn cases(State(app): Shared, Query(wanted): Query<Wanted>) -> Answer {
    ok(app.cases(&wanted)?)
}

async fn add_case(State(app): Shared, Json(edit): Json<Edit>) -> Answer {
    created(app.save_case(&edit, false)?)
}

async fn case(State(app): Shared, Path(id): Path<String>) -> Answer {
    let mut all = json!(app.case(&id)?);
    all["requests"] = json!(app.calls(&id)?);
    ok(all)
}

async fn put_case(State(app): Shared, Path(id): Path<String>, Json(edit): Json<Edit>) -> Answer {
    ok(app.save_case(&Edit { id, ..edit }, true)?)
}

async fn remove_case(State(app): Shared, Path(id): Path<String>) -> Answer {
    app.remove_case(&id).and_then(|()| ok(json!({})))
}

async fn recordings(State(app): Shared, visit: Asker) -> Answer {
    ok(app.recordings(&visit.host)?)
}

async fn record(State(app): Shared, visit: Asker, Json(start): Json<Start>) -> Answer {
    let id = app.start_recording(&start, &visit.name).await?;
    created(app.recording(id, &visit.host)?)
}

async fn keep(State(app): Shared, Path(id): Id) -> Answer {
    ok(app.case(&app.end_recording(id, true)?)?)
}

async fn discard(State(app): Shared, Path(id): Id) -> Answer {
    app.end_recording(id, false).and_then(|_| ok(json!({})))
}
