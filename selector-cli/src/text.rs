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

/// Keeps a name from being read as Markdown or HTML.
pub fn markdown(text: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_control() => " ".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '#' | '!' | '@' | '$' | ':' => {
            format!("&#{};", c as u32)
        }
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}
