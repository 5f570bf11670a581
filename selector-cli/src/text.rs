//! Small pieces of terminal output.

use std::fmt::Display;

pub fn warn(message: impl Display) {
    eprintln!("br-select: warning: {}", plain(&message.to_string()));
}

/// Keeps a test's or a file's name from driving the terminal.
pub fn plain(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

pub fn count(number: u64, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

pub fn duration(micros: u64) -> String {
    match micros / 1000 {
        millis @ ..1000 => format!("{millis} ms"),
        millis @ ..120_000 => format!("{:.1} s", millis as f64 / 1e3),
        millis => format!("{} min", (millis + 30_000) / 60_000),
    }
}

pub fn age(at: br_index::Millis) -> String {
    match br_index::now().saturating_sub(at) / 60_000 {
        0 => "just now".into(),
        minutes @ ..120 => format!("{} ago", count(minutes, "minute")),
        minutes @ ..2880 => format!("{} ago", count(minutes / 60, "hour")),
        minutes => format!("{} ago", count(minutes / 1440, "day")),
    }
}

/// A code span is the one place in Markdown where a page makes no link, mention or markup of text.
pub fn code(text: &str) -> String {
    const SHOWN_LETTERS: usize = 1000;
    let text: String = text.chars().take(SHOWN_LETTERS).map(|c| if c.is_control() { ' ' } else { c }).collect();
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    format!("{fence} {} {fence}", text.replace("\\|", "\\ |"))
}
