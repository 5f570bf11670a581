//! Gathers what each page shows.

use super::Shared;
use super::forms::{CaseId, Onward};
use super::templates::*;
use super::visit::Visit;
use crate::analyses::{Part, State as Stage};
use crate::db::Wanted;
use crate::refusal::{Outcome, Refusal};
use askama::Template;
use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::response::Html;
use br_cases::Node;
use serde::Deserialize;

/// The API has all of a case's calls.
const MAX_CALLS: usize = 300;

type Shown = Outcome<Html<String>>;
type Asker = Extension<Visit>;

fn show(page: impl Template) -> Shown {
    Ok(Html(page.render().map_err(anyhow::Error::from)?))
}

pub fn refusal(visit: &Visit, refusal: &Refusal) -> Shown {
    show(RefusalPage { v: visit, text: visit.t(&refusal.english, &refusal.chinese) })
}

pub async fn sign_in(visit: Asker, Query(onward): Query<Onward>) -> Shown {
    show(SignInPage { v: &visit, next: onward.next })
}

pub async fn analyses(State(app): Shared, visit: Asker, Query(wanted): Query<Wanted>) -> Shown {
    let (list, allowed) = (app.analyses(&wanted)?, &app.settings.repositories);
    let latest = list.items.iter().find(|each| each.author == visit.name).map(|each| &each.repository);
    show(AnalysesPage { v: &visit, suggested: latest.or(allowed.first()).cloned().unwrap_or_default(), allowed, list })
}

pub async fn analysis(State(app): Shared, visit: Asker, Path(id): Path<i64>, Query(wanted): Query<Wanted>) -> Shown {
    let analysis = app.analysis(id)?;
    if analysis.state != Stage::Done {
        return show(ProgressPage {
            v: &visit,
            log: app.log(id)?,
            waiting: if analysis.state == Stage::Queued { app.waiting_before(id)? } else { 0 },
            analysis,
        });
    }
    let tally = app.tally(id)?;
    show(ResultPage {
        v: &visit,
        list: app.checks(id, &tally, &wanted)?,
        overview: app.part(id, Part::Overview)?.unwrap_or_default(),
        deployments: app.deployments(&analysis)?,
        tally,
        shown: wanted.q,
        analysis,
    })
}

pub async fn coverage(State(app): Shared, visit: Asker, Path(id): Path<i64>) -> Shown {
    let analysis = app.finished(id)?;
    show(CoveragePage { v: &visit, measurement: app.measurement(&analysis)?, comments: app.comments(id)?, analysis })
}

#[derive(Deserialize)]
pub struct Code {
    path: String,
    /// Marks the changed lines that it ran.
    case: Option<String>,
    /// Opens the form for a comment.
    line: Option<u32>,
}

pub async fn code(State(app): Shared, visit: Asker, Path(id): Path<i64>, Query(code): Query<Code>) -> Shown {
    let (check, mut comments) = (code.case.as_ref().map(|case| app.check(id, case)).transpose()?, app.comments(id)?);
    comments.retain(|comment| comment.path == code.path);
    let places = check.iter().flat_map(|check| &check.recommended.places).filter(|place| place.file == code.path);
    let ran: Vec<u32> = places.map(|place| place.line).collect();
    let rows = (1..).zip(app.lines(id, &code.path)?).map(|(number, line)| {
        let comments = comments.iter().filter(|comment| comment.line == number).collect();
        Row { number, line, was_run: ran.contains(&number), has_form: code.line == Some(number), comments }
    });
    show(CodePage {
        v: &visit,
        rows: rows.collect(),
        analysis: app.finished(id)?,
        path: &code.path,
        case_query: code.case.iter().map(|case| format!("&case={}", super::visit::encoded(case))).collect(),
        check,
    })
}

pub async fn cases(State(app): Shared, visit: Asker, Query(wanted): Query<Wanted>) -> Shown {
    show(CasesPage { v: &visit, list: app.cases(&wanted)?, words: wanted.q })
}

pub async fn case(State(app): Shared, visit: Asker, Query(CaseId { id }): Query<CaseId>) -> Shown {
    let (case, mut calls) = (app.case(&id)?, vec![]);
    add_calls(&app.calls(&id)?, 0, &mut calls);
    show(CasePage {
        v: &visit,
        case,
        calls: calls.join("\n"),
        recording: app.recordings(&visit.host)?.into_iter().find(|each| each.case_id == id),
        targets: &app.settings.targets,
    })
}

fn add_calls(nodes: &[Node], depth: usize, lines: &mut Vec<String>) {
    for node in nodes {
        if lines.len() >= MAX_CALLS {
            return lines.extend((lines.len() == MAX_CALLS).then(|| "…".into()));
        }
        let service = node.span.as_ref().map(|span| format!("  [{}]", span.service)).unwrap_or_default();
        lines.push(format!("{}{}{service}", "  ".repeat(depth), node.name));
        add_calls(&node.children, depth + 1, lines);
    }
}

pub async fn services(State(app): Shared, visit: Asker) -> Shown {
    show(ServicesPage { v: &visit, services: app.services(), recordings: app.recordings(&visit.host)? })
}
