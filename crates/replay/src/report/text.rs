//! Numbers in words.

use serde::Serialize;

/// Such as `12,345`.
pub fn number(value: u64) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}

pub fn count(value: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(value as u64), if value == 1 { "" } else { "s" })
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", share(part, whole) * 100.0)
}

pub fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        ..120 => format!("{seconds:.1} s"),
        whole @ ..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole / 60 % 60),
    }
}

/// A variant, named as in the JSON but with spaces.
pub fn label(variant: impl Serialize) -> String {
    serde_json::to_value(variant).unwrap_or_default().as_str().unwrap_or_default().replace('-', " ")
}

pub fn total(values: impl Iterator<Item = u64>) -> u64 {
    values.fold(0, u64::saturating_add)
}

/// Unlike `sum`, it gives a positive zero for no values.
pub fn total_seconds(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, |sum, seconds| sum + seconds)
}
