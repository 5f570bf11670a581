//! Faults in a file that is not a class.

use super::edit::{Edit, Site};

/// At how many places, spread over a file, it can be changed.
const PLACES: usize = 4;

pub fn sites(bytes: &[u8]) -> Vec<Site> {
    let is_text = !bytes.contains(&0);
    let changeable = Vec::from_iter((0..bytes.len()).filter(|&at| !is_text || bytes[at].is_ascii_alphanumeric()));
    // From the end, because a licence header often fills the start.
    let changed = changeable.iter().rev().step_by(changeable.len().div_ceil(PLACES).max(1)).map(|&at| {
        let line = bytes[..at].iter().filter(|&&byte| byte == b'\n').count() + 1;
        let change =
            if is_text { format!("a character is changed in line {line}") } else { format!("byte {at} is changed") };
        let other = if matches!(bytes[at], b'9' | b'z' | b'Z' | u8::MAX) { bytes[at] - 1 } else { bytes[at] + 1 };
        Site { change, edit: Edit::Bytes(at..at + 1, vec![other]) }
    });
    changed.chain([Site { change: "the file is removed".into(), edit: Edit::RemoveFile }]).collect()
}
