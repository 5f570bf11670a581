//! Measures one entry of a properties file, so that the others may change.

use super::PRESENT;
use crate::Digest;
use crate::outline::combine;

/// Covers the keys that `key` extends or that extend it too, since readers derive `commit.id.full` from `commit.id`.
/// With no key, it covers only that the file loads. A file that is not plain `key=value` lines counts whole.
pub fn measure(file: &[u8], key: Option<&str>) -> Digest {
    let lines = file.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii_start);
    let lines = lines.filter(|line| !matches!(line, [] | [b'#' | b'!', ..]));
    let Some(entries) = lines.map(|line| Some((key_of(line)?, line))).collect::<Option<Vec<_>>>() else {
        return br_classfile::digest(file);
    };
    let extends = |long: &[u8], short: &[u8]| matches!(long.strip_prefix(short), Some([] | [b'.', ..]));
    let is_wanted = |name: &[u8]| key.map(str::as_bytes).is_some_and(|key| extends(name, key) || extends(key, name));
    let wanted = entries.into_iter().filter(|(name, _)| is_wanted(name));
    combine(wanted.map(|(_, line)| br_classfile::digest(line)).chain([PRESENT]))
}

/// `None` if the key has escapes, the line goes on in the next, or loading it would fail.
fn key_of(line: &[u8]) -> Option<&[u8]> {
    let (key, mut rest) = line.split_at(line.iter().position(|&byte| byte == b'=')?);
    while let Some(at) = rest.iter().position(|&byte| byte == b'\\') {
        rest = match &rest[at + 1..] {
            [b'u', more @ ..] if !more.get(..4)?.iter().all(u8::is_ascii_hexdigit) => return None,
            escaped => escaped.get(1..)?,
        };
    }
    key.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(byte)).then_some(key)
}

#[cfg(test)]
mod tests {
    use super::measure;

    #[test]
    fn an_entry_counts_alone_unless_the_file_is_not_plain() {
        let is_seen = |old: &str, new: &str, key| measure(old.as_bytes(), key) != measure(new.as_bytes(), key);
        assert!(!is_seen("#1\na.time=1\\:2\r\na.id=x\\\\", "#2\na.time=3\\u00e9\na.id=x\\\\\na.idle=1", Some("a.id")));
        assert!(!is_seen("a=1", "b=2", None));
        assert!(is_seen("a.id=1", "a.id=2", Some("a.id.full")));
        assert!(is_seen("a=1", "a=1\na=2", Some("a")));
        for odd in ["b=2\\\na=1", "a=1\n\\u0061=2", "a=1\na : 2", "a=1\nb=\\u12"] {
            assert!(is_seen("a=1", odd, Some("a")), "{odd}");
        }
    }
}
