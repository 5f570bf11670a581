//! The values of each page. Pages have no script, and their templates escape every value.

use super::visit::Visit;
use crate::analyses::{Analysis, Overview};
use crate::cases::Listed;
use crate::checklist::{Check, Tally};
use crate::code::{Comment, Measurement};
use crate::db::Page;
use crate::examine::Line;
use crate::recordings::Recording;
use crate::services::{Deployment, Service};
use askama::Template;
use br_cases::Url;

pub struct Row<'r> {
    pub number: u32,
    pub line: Line,
    pub was_run: bool,
    pub has_form: bool,
    pub comments: Vec<&'r Comment>,
}

#[derive(Template)]
#[template(path = "refusal.html")]
pub struct RefusalPage<'f> {
    pub v: &'f Visit,
    pub text: &'f str,
}

#[derive(Template)]
#[template(path = "sign-in.html")]
pub struct SignInPage<'f> {
    pub v: &'f Visit,
    pub next: String,
}

#[derive(Template)]
#[template(path = "analyses.html")]
pub struct AnalysesPage<'f> {
    pub v: &'f Visit,
    pub suggested: String,
    pub allowed: &'f [String],
    pub list: Page<Analysis>,
}

#[derive(Template)]
#[template(path = "progress.html")]
pub struct ProgressPage<'f> {
    pub v: &'f Visit,
    pub log: String,
    pub waiting: i64,
    pub analysis: Analysis,
}

#[derive(Template)]
#[template(path = "result.html")]
pub struct ResultPage<'f> {
    pub v: &'f Visit,
    pub list: Page<Check>,
    pub overview: Overview,
    pub deployments: Vec<Deployment>,
    pub tally: Tally,
    pub shown: String,
    pub analysis: Analysis,
}

#[derive(Template)]
#[template(path = "coverage.html")]
pub struct CoveragePage<'f> {
    pub v: &'f Visit,
    pub measurement: Measurement,
    pub comments: Vec<Comment>,
    pub analysis: Analysis,
}

#[derive(Template)]
#[template(path = "code.html")]
pub struct CodePage<'f> {
    pub v: &'f Visit,
    pub rows: Vec<Row<'f>>,
    pub analysis: Analysis,
    pub path: &'f str,
    pub case_query: String,
    pub check: Option<Check>,
}

#[derive(Template)]
#[template(path = "cases.html")]
pub struct CasesPage<'f> {
    pub v: &'f Visit,
    pub list: Page<Listed>,
    pub words: String,
}

#[derive(Template)]
#[template(path = "case.html")]
pub struct CasePage<'f> {
    pub v: &'f Visit,
    pub case: Listed,
    pub calls: String,
    pub recording: Option<Recording>,
    pub targets: &'f [Url],
}

#[derive(Template)]
#[template(path = "services.html")]
pub struct ServicesPage<'f> {
    pub v: &'f Visit,
    pub services: Vec<Service>,
    pub recordings: Vec<Recording>,
}
