//! The routes. Pages and the API are two thin forms of the same operations, behind one [`guard`].

mod api;
mod forms;
mod guard;
mod pages;
mod templates;
mod visit;

use crate::App;
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::{get, post};
use br_index::trace::BATCH_PATH;
use std::sync::Arc;

const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_UPLOAD_BYTES: usize = 128 << 20;
const SIGN_IN: &str = "/sign-in";
const STYLE: &str = "/style.css";

type Shared = axum::extract::State<Arc<App>>;

pub fn router(app: Arc<App>) -> Router {
    let style = ([(CONTENT_TYPE, "text/css"), (CACHE_CONTROL, "max-age=600")], include_str!("../templates/style.css"));
    let large = Router::new()
        .route(BATCH_PATH, post(api::batch))
        .route("/api/analyses/{id}/exec", post(api::upload))
        .route("/analyses/{id}/exec", post(forms::upload));
    Router::new()
        .route(STYLE, get(move || async move { style }))
        .route(SIGN_IN, get(pages::sign_in).post(forms::sign_in))
        .route("/sign-out", post(forms::sign_out))
        .route("/", get(pages::analyses))
        .route("/analyses", post(forms::analyse))
        .route("/analyses/{id}", get(pages::analysis))
        .route("/analyses/{id}/cancel", post(forms::cancel))
        .route("/analyses/{id}/checks", post(forms::judge))
        .route("/analyses/{id}/checklist.csv", get(api::csv))
        .route("/analyses/{id}/coverage", get(pages::coverage).post(forms::measure))
        .route("/analyses/{id}/code", get(pages::code))
        .route("/analyses/{id}/comments", post(forms::comment))
        .route("/cases", get(pages::cases).post(forms::add_case))
        .route("/case", get(pages::case).post(forms::edit_case))
        .route("/case/remove", post(forms::remove_case))
        .route("/recordings", post(forms::record))
        .route("/recordings/{id}/keep", post(forms::keep))
        .route("/recordings/{id}/discard", post(forms::discard))
        .route("/services", get(pages::services))
        .merge(api::routes())
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .merge(large.layer(DefaultBodyLimit::max(MAX_UPLOAD_BYTES)))
        .fallback(async || crate::refusal::Refusal::missing("page", "页面"))
        .layer(axum::middleware::from_fn_with_state(app.clone(), guard::guard))
        .with_state(app)
}
