//! The short forms: one for a terminal, and one for a pull request.

use super::words::{Language, fill};
use super::{percent, ratio, span, stretches};
use crate::report::{Counter, Report, SourceFile, Status, Totals};
use std::cmp::Reverse;
use std::io::{Result, Write};

/// These keep a comment under GitHub's limit of 65,536 characters.
const MAX_ROWS: usize = 100;
const MAX_STRETCHES: usize = 12;

/// Each changed file, or else each package, that has code.
fn rows(report: &Report) -> Vec<(String, Totals, Option<&SourceFile>)> {
    let mut rows = vec![];
    for module in &report.modules {
        if report.base.is_some() {
            rows.extend(module.files.iter().map(|file| (file.path(), file.totals(true), Some(file))));
            continue;
        }
        for files in module.files.chunk_by(|a, b| a.package == b.package) {
            let package =
                if files[0].package.is_empty() { "(default)".into() } else { files[0].package.replace('/', ".") };
            let name = if module.name == "." { package } else { format!("{}: {package}", module.name) };
            rows.push((name, files.iter().map(|file| file.totals(false)).sum(), None));
        }
    }
    rows.retain(|(_, totals, _)| totals.lines.total() > 0);
    rows
}

fn changed_lines(file: &SourceFile, status: Status, limit: usize) -> String {
    let found = stretches(&file.counted(true), |line| line.status() == status);
    let shown = found.iter().take(limit).map(span).chain((found.len() > limit).then(|| "…".into()));
    Vec::from_iter(shown).join(", ")
}

pub fn text(report: &Report, out: &mut dyn Write) -> Result<()> {
    let sentence = |Totals { lines, branches, .. }, which: &str| {
        let part = |counter: Counter, noun: &str| match counter.total() {
            0 => format!("no {noun}"),
            total => format!("{} of {noun} ({} of {total})", percent(counter), counter.covered),
        };
        format!("{} and {}", part(lines, which), part(branches, "branches"))
    };
    match &report.base {
        Some(base) if report.headline().lines.total() == 0 => {
            writeln!(out, "No line of code has changed since {base}.")?
        }
        Some(base) => writeln!(out, "Covered since {base}: {}", sentence(report.headline(), "changed lines"))?,
        None => {}
    }
    writeln!(out, "Covered in all: {}", sentence(report.totals(false), "lines"))?;
    let rows = rows(report);
    if !rows.is_empty() {
        writeln!(out, "\n{:>19}  {:>19}", "Lines", "Branches")?;
    }
    for (name, Totals { lines, branches, .. }, file) in rows {
        let cell = |counter| format!("{:>12} {:>6}", ratio(counter), percent(counter));
        write!(out, "{}  {}  {}", cell(lines), cell(branches), name.replace(char::is_control, "\u{FFFD}"))?;
        for (status, word) in [(Status::Missed, "missed"), (Status::Partial, "partial")] {
            if let Some(list) = file.map(|file| changed_lines(file, status, usize::MAX)).filter(|list| !list.is_empty())
            {
                write!(out, "  {word}: {list}")?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

/// A code span, in which nothing is markup, a link or a mention. A bar would end a table's cell even there.
fn literal(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let pad = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{pad}{}{pad}{fence}", text.replace(char::is_control, " ").replace('|', "\\|"))
}

pub fn markdown(report: &Report, language: Language, out: &mut dyn Write) -> Result<()> {
    let (words, headline) = (language.words(), report.headline());
    let cell = |counter: Counter| format!("{} ({})", percent(counter), ratio(counter));
    let figures = |totals: Totals| {
        format!("{} {}, {} {}", words.lines, cell(totals.lines), words.branches, cell(totals.branches))
    };
    match headline.lines.total() {
        0 => writeln!(out, "## {}\n\n{}\n", words.title, words.no_changes)?,
        _ => writeln!(out, "## {}: {} {}\n", words.title, percent(headline.lines), words.covered)?,
    }
    if let Some(base) = report.base.as_ref().filter(|_| headline.lines.total() > 0) {
        writeln!(out, "- {}: {}", fill(words.since, literal(base)), figures(headline))?;
    }
    writeln!(out, "- {}: {}", words.whole_project, figures(report.totals(false)))?;
    let mut rows = rows(report);
    rows.sort_by_key(|(_, totals, _)| Reverse((totals.lines.missed, totals.partial)));
    let [_, partial, missed] = words.statuses;
    match &report.base {
        _ if rows.is_empty() => {}
        Some(_) => writeln!(
            out,
            "\n| {} | {} | {} | {missed} | {partial} |\n|---|--:|--:|---|---|",
            words.file, words.lines, words.branches
        )?,
        None => writeln!(out, "\n| {} | {} | {} |\n|---|--:|--:|", words.package, words.lines, words.branches)?,
    }
    for (name, totals, file) in rows.iter().take(MAX_ROWS) {
        write!(out, "| {} | {} | {} |", literal(name), cell(totals.lines), cell(totals.branches))?;
        for (file, status) in file.iter().flat_map(|file| [(file, Status::Missed), (file, Status::Partial)]) {
            write!(out, " {} |", changed_lines(file, status, MAX_STRETCHES))?;
        }
        writeln!(out)?;
    }
    if rows.len() > MAX_ROWS {
        writeln!(out, "\n{}", fill(words.more_rows, rows.len() - MAX_ROWS))?;
    }
    for notice in report.notices.iter().filter(|notice| notice.topic.is_warning()) {
        writeln!(out, "\n> {}", notice.text_with(language, literal))?;
    }
    Ok(())
}
