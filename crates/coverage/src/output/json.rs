//! The report for programs. Fields may be added within a version.

use crate::report::{Counter, Report, SourceFile, Status, Totals};
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeSet;
use std::io::{Result, Write};

#[derive(Serialize)]
struct File<'f> {
    module: &'f str,
    path: String,
    total: Totals,
    changed: Option<Totals>,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    line: u32,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    branches: Option<Counter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    continues: Option<u32>,
}

#[derive(Serialize)]
struct Document<'d> {
    version: u32,
    base: Option<&'d str>,
    total: Totals,
    changed: Option<Totals>,
    notices: Vec<serde_json::Value>,
    files: Vec<File<'d>>,
}

fn lines(file: &SourceFile) -> Vec<Line> {
    let line = |number: u32| {
        let (line, change) = (file.line(number)?, file.changes.get(&number));
        let continues = change.and_then(|change| change.counts_as).filter(|&other| other != number);
        Some(Line {
            line: number,
            status: line.status(),
            branches: Some(line.branches).filter(|branches| branches.total() > 0 && continues.is_none()),
            change: change.map(|change| if change.is_added { "added" } else { "modified" }),
            continues,
        })
    };
    BTreeSet::from_iter(file.lines.keys().chain(file.changes.keys()).copied()).into_iter().filter_map(line).collect()
}

pub fn json(report: &Report, out: &mut dyn Write) -> Result<()> {
    let base = report.base.as_deref();
    let files = report.modules.iter().flat_map(|module| {
        module.files.iter().map(|file| File {
            module: &module.name,
            path: file.path(),
            total: file.totals(false),
            changed: base.map(|_| file.totals(true)),
            lines: lines(file),
        })
    });
    let notices = report.notices.iter().map(|notice| json!({ "topic": notice.topic.key(), "names": notice.names }));
    let (total, changed) = (report.totals(false), base.map(|_| report.totals(true)));
    let document = Document { version: 1, base, total, changed, notices: notices.collect(), files: files.collect() };
    serde_json::to_writer(&mut *out, &document)?;
    writeln!(out)
}
