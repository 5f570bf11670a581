//! The forms in which a report is written.

mod html;
mod json;
mod summary;
mod words;
mod xml;

pub use html::html;
pub use json::json;
pub use summary::{markdown, text};
pub use words::Language;
pub use xml::xml;

use crate::report::{Counter, Line};
use std::borrow::Borrow;
use std::ops::RangeInclusive;

fn percent(counter: impl Borrow<Counter>) -> String {
    counter.borrow().percent().map_or("–".into(), |percent| format!("{percent:.1}%"))
}

fn ratio(counter: impl Borrow<Counter>) -> String {
    let counter = counter.borrow();
    format!("{}/{}", counter.covered, counter.total())
}

/// The runs of wanted lines that no other counted line interrupts.
fn stretches(lines: &[(u32, &Line)], is_wanted: impl Fn(&Line) -> bool) -> Vec<RangeInclusive<u32>> {
    // Blank lines and braces may lie between them, and no more.
    const GAP: u32 = 3;
    let runs = lines.chunk_by(|a, b| is_wanted(a.1) == is_wanted(b.1) && b.0 - a.0 <= GAP);
    runs.filter(|run| is_wanted(run[0].1)).map(|run| run[0].0..=run[run.len() - 1].0).collect()
}

fn span(lines: &RangeInclusive<u32>) -> String {
    if lines.start() == lines.end() { lines.start().to_string() } else { format!("{}-{}", lines.start(), lines.end()) }
}
