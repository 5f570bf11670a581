//! Analyses: asking for one, cancelling it, and reading its result.

use crate::db::{PAGE_SIZE, Page, Wanted, json, now};
use crate::refusal::{Outcome, Refusal};
use crate::{App, allowed};
use anyhow::Result;
use axum::http::StatusCode;
use br_cases::Advice;
use rusqlite::Connection;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const MAX_QUEUED: i64 = 100;
/// The states in which an analysis has not ended, for SQL.
pub const UNFINISHED: &str = "state IN ('queued', 'cloning', 'building', 'analysing')";

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, PartialOrd, Debug)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Queued,
    Cloning,
    Building,
    Analysing,
    Done,
    Failed,
    Cancelled,
    Timeout,
}

#[derive(Serialize, Deserialize)]
pub struct Analysis {
    pub id: i64,
    pub repository: String,
    pub branch: String,
    /// Empty for the main branch, until the clone tells its name.
    pub base: String,
    pub author: String,
    pub created: u64,
    pub state: State,
    pub attempts: u32,
    pub head_commit: String,
    pub base_commit: String,
    pub error: String,
}

#[derive(Deserialize)]
pub struct Request {
    pub repository: String,
    pub branch: String,
    #[serde(default)]
    pub base: String,
}

#[derive(Debug)]
pub enum Part {
    Log,
    Advice,
    Overview,
    Coverage,
    Classes,
    ClassFolders,
}

/// The advice without its cases, of which there can be too many to read for each page.
#[derive(Serialize, Deserialize, Default)]
pub struct Overview {
    pub endpoints: Vec<Endpoint>,
    pub unanalysed: Vec<br_impact::Unanalysed>,
    pub known_cases: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Endpoint {
    #[serde(flatten)]
    pub affected: br_impact::Affected,
    pub is_untested: bool,
    pub cases: usize,
}

impl State {
    pub fn key(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn has_ended(self) -> bool {
        self >= Self::Done
    }
}

impl Overview {
    pub fn of(advice: &Advice) -> Self {
        let endpoints = advice.endpoints.iter().map(|each| Endpoint {
            affected: each.affected.clone(),
            is_untested: each.is_untested,
            cases: each.cases.len(),
        });
        Self { endpoints: endpoints.collect(), unanalysed: advice.unanalysed.clone(), known_cases: advice.known_cases }
    }
}

pub fn set_part(db: &Connection, analysis: i64, part: Part, value: &impl Serialize) -> Result<()> {
    db.execute("REPLACE INTO parts VALUES (?, ?, ?)", (analysis, format!("{part:?}"), json(value)))?;
    Ok(())
}

impl App {
    /// The newest first.
    pub fn analyses(&self, wanted: &Wanted) -> Result<Page<Analysis>> {
        let sql = format!("SELECT * FROM analyses ORDER BY id DESC LIMIT {PAGE_SIZE} OFFSET ?");
        Ok(wanted.of(self.db.all(&sql, [wanted.offset()])?, self.db.number("SELECT count(*) FROM analyses", ())?))
    }

    pub fn analysis(&self, id: i64) -> Outcome<Analysis> {
        self.db.first("SELECT * FROM analyses WHERE id = ?", [id])?.ok_or_else(|| Refusal::missing("analysis", "分析"))
    }

    pub fn finished(&self, id: i64) -> Outcome<Analysis> {
        let found = Some(self.analysis(id)?).filter(|analysis| analysis.state == State::Done);
        found.ok_or_else(|| Refusal::conflict("This analysis has no result.", "这次分析没有结果。"))
    }

    pub fn part<T: DeserializeOwned>(&self, analysis: i64, part: Part) -> Result<Option<T>> {
        self.db.first("SELECT value FROM parts WHERE analysis = ? AND name = ?", (analysis, format!("{part:?}")))
    }

    pub fn log(&self, analysis: i64) -> Result<String> {
        self.jobs.live_log(analysis).map_or_else(|| Ok(self.part(analysis, Part::Log)?.unwrap_or_default()), Ok)
    }

    pub fn waiting_before(&self, analysis: i64) -> Result<i64> {
        self.db.number(&format!("SELECT count(*) FROM analyses WHERE {UNFINISHED} AND id < ?"), [analysis])
    }

    pub fn analyse(&self, request: &Request, author: &str) -> Outcome<Analysis> {
        let repository = allowed::repository(&self.settings.repositories, &request.repository)?;
        let row = (repository, allowed::branch(&request.branch)?, allowed::revision(&request.base)?, author, now());
        let sql = format!(
            "INSERT INTO analyses (repository, branch, base, author, created) SELECT ?, ?, ?, ?, ? \
             WHERE (SELECT count(*) FROM analyses WHERE state = 'queued') < {MAX_QUEUED}"
        );
        let id = self.db.insert(&sql, row)?.ok_or_else(|| {
            let english = format!("{MAX_QUEUED} analyses are waiting already.");
            Refusal::new(StatusCode::TOO_MANY_REQUESTS, english, format!("已有 {MAX_QUEUED} 个分析在排队。"))
        })?;
        self.jobs.wake();
        self.analysis(id)
    }

    pub fn cancel(&self, id: i64) -> Outcome<Analysis> {
        if !self.db.change(&format!("UPDATE analyses SET state = 'cancelled' WHERE id = ? AND {UNFINISHED}"), [id])? {
            return self
                .analysis(id)
                .and(Err(Refusal::conflict("This analysis has ended already.", "这次分析已经结束。")));
        }
        self.analysis(id)
    }
}
