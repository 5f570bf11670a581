//! The recommended cases of an analysis, with what testers found.

use crate::App;
use crate::db::{PAGE_SIZE, Page, Wanted, now};
use crate::refusal::{Field, Outcome, Refusal};
use anyhow::Result;
use br_cases::{Place, Recommended};
use serde::{Deserialize, Serialize};
use std::time::{Duration, UNIX_EPOCH};

const NOTE: Field = Field { english: "note", chinese: "备注", max_characters: 5000 };
const JOINED: &str = "SELECT recommended, verdict, note, tester, at, title, ifnull(steps, '') AS steps, \
    ifnull(link, '') AS link FROM checks LEFT JOIN cases ON id = case_id";

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Open,
    Passed,
    Failed,
}

#[derive(Serialize, Deserialize)]
pub struct Check {
    pub recommended: Recommended,
    /// As it is now. `None` if the case has been removed.
    pub title: Option<String>,
    pub steps: String,
    pub link: String,
    pub verdict: Verdict,
    pub note: String,
    pub tester: String,
    pub at: u64,
}

#[derive(Deserialize)]
pub struct Judgement {
    pub case: String,
    pub verdict: Verdict,
    #[serde(default)]
    pub note: String,
}

#[derive(Serialize)]
pub struct Tally {
    pub open: i64,
    pub passed: i64,
    pub failed: i64,
}

impl Verdict {
    pub fn key(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Tally {
    pub fn total(&self) -> i64 {
        self.open + self.passed + self.failed
    }
}

impl Check {
    pub fn name(&self) -> &str {
        self.title.as_ref().unwrap_or(&self.recommended.title)
    }

    /// The first changed line that it ran in each file.
    pub fn files(&self) -> Vec<&Place> {
        self.recommended.places.chunk_by(|a, b| a.file == b.file).map(|places| &places[0]).collect()
    }
}

pub fn timestamp(millis: u64) -> String {
    // Later times cannot be written, and an agent's clock can say anything.
    const YEAR_9999: u64 = 253_370_764_800_000;
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_millis(millis.min(YEAR_9999))).to_string()
}

/// Spreadsheets run a cell that starts like a formula.
fn inert(cell: &str) -> String {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula || cell.starts_with(['\t', '\r']) { format!("'{cell}") } else { cell.into() }
}

impl App {
    pub fn tally(&self, analysis: i64) -> Result<Tally> {
        let count = |verdict: Verdict| {
            self.db.number("SELECT count(*) FROM checks WHERE analysis = ? AND verdict = ?", (analysis, verdict.key()))
        };
        Ok(Tally { open: count(Verdict::Open)?, passed: count(Verdict::Passed)?, failed: count(Verdict::Failed)? })
    }

    pub fn checks(&self, analysis: i64, tally: &Tally, wanted: &Wanted) -> Outcome<Page<Check>> {
        let (total, condition) = match &*wanted.q {
            "" => (tally.total(), "?2 = ''"),
            "open" => (tally.open, "verdict = ?2"),
            "passed" => (tally.passed, "verdict = ?2"),
            "failed" => (tally.failed, "verdict = ?2"),
            _ => return Err(Refusal::missing("verdict", "结果")),
        };
        let sql = format!(
            "{JOINED} WHERE checks.rowid IN (SELECT rowid FROM checks WHERE analysis = ?1 AND {condition} \
             ORDER BY case_id LIMIT {PAGE_SIZE} OFFSET ?3) ORDER BY case_id"
        );
        Ok(wanted.of(self.db.all(&sql, (analysis, &wanted.q, wanted.offset()))?, total))
    }

    pub fn check(&self, analysis: i64, case: &str) -> Outcome<Check> {
        let check = self.db.first(&format!("{JOINED} WHERE analysis = ? AND case_id = ?"), (analysis, case))?;
        check.ok_or_else(|| Refusal::missing("recommended case", "推荐用例"))
    }

    pub fn judge(&self, analysis: i64, Judgement { case, verdict, note }: &Judgement, tester: &str) -> Outcome<Check> {
        let sql = "UPDATE checks SET verdict = ?, note = ?, tester = ?, at = ? WHERE analysis = ? AND case_id = ?";
        self.db.change(sql, (verdict.key(), NOTE.text(note)?, tester, now(), analysis, case))?;
        self.check(analysis, case)
    }

    pub fn checklist_csv(&self, analysis: i64) -> Result<Vec<u8>> {
        // Excel reads UTF-8 only after a byte order mark. With all cells quoted, no other separator can start one.
        let start = "\u{feff}".as_bytes().to_vec();
        let mut csv = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(start);
        csv.write_record(["case", "title", "steps", "link", "reason", "code", "verdict", "note", "tester", "time"])?;
        for check in self.db.all::<Check>(&format!("{JOINED} WHERE analysis = ? ORDER BY case_id"), [analysis])? {
            let Check { recommended: Recommended { id, reason, places, .. }, steps, link, note, tester, .. } = &check;
            let code = Vec::from_iter(places.iter().map(|place| format!("{}:{}", place.file, place.line))).join("\n");
            let (verdict, time) = (check.verdict.key(), if check.at > 0 { timestamp(check.at) } else { String::new() });
            csv.write_record(
                [&**id, check.name(), steps, link, reason, &code, &verdict, note, tester, &time].map(inert),
            )?;
        }
        Ok(csv.into_inner()?)
    }
}
