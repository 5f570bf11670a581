//! The line through which a plain build loads the shim. Taking it out again leaves every other byte of its file as it
//! was. `None` is a file that does not exist.

use crate::maven::EXTENSION_PROPERTY;
use memchr::memmem::{find, rfind};
use std::path::Path;

/// Every form of the line names it.
const MARK: &str = ".br-select/hook/";
const JAR: &str = ".br-select/hook/br-select-maven.jar";
const SCRIPT: &str = "\".br-select/hook/attach.gradle\"";
const SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

fn line_for(file: &Path) -> String {
    let apply = match file.extension().and_then(|extension| extension.to_str()) {
        Some("gradle") => format!("apply from: {SCRIPT}"),
        Some("kts") => format!("apply(from = {SCRIPT})"),
        _ => return format!("-D{EXTENSION_PROPERTY}={JAR}"),
    };
    format!("if (file({SCRIPT}).exists()) {apply}")
}

pub fn is_in(text: &[u8]) -> bool {
    find(text, MARK.as_bytes()).is_some()
}

pub fn defines_extensions(file: &Path) -> bool {
    std::fs::read(file).is_ok_and(|text| own_extensions(&text).is_some())
}

/// Where the class path of the user's own extensions starts.
fn own_extensions(text: &[u8]) -> Option<usize> {
    let definition = format!("{EXTENSION_PROPERTY}=");
    let at = rfind(text, definition.as_bytes())?;
    let line = text[..at].rsplit(|&byte| byte == b'\n').next()?;
    (!line.trim_ascii_start().starts_with(b"#")).then_some(at + definition.len())
}

pub fn add(file: &Path, text: Option<&[u8]>) -> Vec<u8> {
    let line = line_for(file).into_bytes();
    let Some(text) = text else { return [&line[..], b"\n"].concat() };
    let end: &[u8] = if find(text, b"\r\n").is_some() { b"\r\n" } else { b"\n" };
    match own_extensions(text).filter(|_| line.starts_with(b"-D")) {
        _ if is_in(text) => text.into(),
        Some(at) => [&text[..at], JAR.as_bytes(), SEPARATOR.as_bytes(), &text[at..]].concat(),
        // Maven's launch script would keep a carriage return as part of the path.
        None if text.ends_with(b"\n") && line.starts_with(b"-D") => [text, &line, b"\n"].concat(),
        None if text.ends_with(b"\n") => [text, &line, end].concat(),
        None => [text, b"\n", &line].concat(),
    }
}

/// Leaves a line that someone has rewritten.
pub fn remove(file: &Path, text: &[u8]) -> Option<Vec<u8>> {
    let (line, entry) = (line_for(file), format!("{JAR}{SEPARATOR}"));
    let cut = |part: &str| find(text, part.as_bytes()).map(|at| (&text[..at], &text[at + part.len()..]));
    let (before, after) = match (cut(&entry), cut(&line)) {
        (Some(around), _) => around,
        (_, Some((b"", b"\n" | b"\r\n"))) => return None,
        (_, Some((before, b""))) => (before.strip_suffix(b"\n").unwrap_or(before), &b""[..]),
        (_, Some((before, [b'\n', after @ ..] | [b'\r', b'\n', after @ ..]))) => (before, after),
        _ => return Some(text.into()),
    };
    Some([before, after].concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn the_users_extensions_share_the_definition() {
        let added = add("jvm.config".as_ref(), Some(b"-Xmx1g -Dmaven.ext.class.path=own.jar\n"));
        assert_eq!(added, format!("-Xmx1g -Dmaven.ext.class.path={JAR}{SEPARATOR}own.jar\n").as_bytes());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn adding_twice_and_removing_restores_every_byte(
            file in "jvm[.]config|settings[.]gradle([.]kts)?",
            text in proptest::option::of("\u{feff}?(\n|\r\n|\r| |é|#|// x|-Xmx1g|-Dmaven[.]ext[.]class[.]path=a[.]jar){0,6}"),
        ) {
            let (file, text) = (Path::new(&file), text.map(String::into_bytes));
            let added = add(file, text.as_deref());
            prop_assert!(is_in(&added));
            prop_assert_eq!(&add(file, Some(&added)), &added);
            prop_assert_eq!(remove(file, &added), text);
        }
    }
}
