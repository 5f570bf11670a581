//! A replay's results for people. The terminal and the HTML page show the same sentences and tables.

mod html;
mod steps;
mod summary;
mod tables;
pub(crate) mod text;

pub use html::page;

use crate::results::Results;
use std::fmt::Write;

const REASONS: usize = 10;
/// A longer cell overflows, and does not widen its column.
const WIDEST_COLUMN: usize = 100;

pub fn terminal(results: &Results) -> String {
    let mut out = String::from_iter(summary::sentences(results).into_iter().map(|sentence| sentence + "\n"));
    for table in tables::findings(results).into_iter().chain(tables::totals(results, REASONS)) {
        _ = writeln!(out, "\n{}", table.title);
        let header = Vec::from_iter(table.columns.iter().map(|column| column.name.to_string()));
        let rows = || [&header].into_iter().chain(&table.rows);
        let width = |at: usize| rows().map(|row| row[at].chars().count()).max().unwrap_or(0).min(WIDEST_COLUMN);
        let widths = Vec::from_iter((0..header.len()).map(width));
        for row in rows() {
            let cells = row.iter().zip(&table.columns).zip(&widths).map(|((cell, column), width)| {
                let cell = cell.replace('\n', " ");
                if column.is_number { format!("  {cell:>width$}") } else { format!("  {cell:width$}") }
            });
            _ = writeln!(out, "{}", String::from_iter(cells).trim_end());
        }
    }
    out
}
