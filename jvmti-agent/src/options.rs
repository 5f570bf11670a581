//! The text after `-agentpath:…=`: `key=value` pairs, separated by commas, with values percent-encoded.

use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Capture {
    #[default]
    Probes,
    /// JVMTI `MethodEntry` events: the slow reference that the probes are tested against.
    Events,
}

#[derive(PartialEq, Eq, Debug, Default)]
pub struct Options {
    pub plan: Option<PathBuf>,
    pub capture: Capture,
}

impl Options {
    pub fn parse(text: &str) -> Result<Self, String> {
        if has_debugger() {
            return Err("a debugger can change what they do".into());
        }
        let mut options = Self::default();
        for pair in text.split(',').filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
            match (key, &*value) {
                ("plan", path) if !path.is_empty() => options.plan = Some(path.into()),
                ("capture", "probes") => options.capture = Capture::Probes,
                ("capture", "events") => options.capture = Capture::Events,
                _ => return Err(format!("unknown agent option `{pair}`; try capture=probes or capture=events")),
            }
        }
        Ok(options)
    }
}

/// Whether this JVM was started with the debugger's agent.
fn has_debugger() -> bool {
    let settings = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].into_iter().filter_map(std::env::var_os);
    let texts = std::env::args_os().chain(settings).map(|text| text.to_string_lossy().into_owned());
    let mut texts =
        texts.map(|text| text.strip_prefix('@').and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or(text));
    texts.any(|text| text.contains("-agentlib:jdwp") || text.contains("-Xrunjdwp"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn an_unknown_option_is_named() {
        assert!(Options::parse("capture=events,colour=red").unwrap_err().contains("`colour=red`"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_path_survives(path in ".+") {
            let text = format!("plan={},capture=events", utf8_percent_encode(&path, NON_ALPHANUMERIC));
            prop_assert_eq!(Options::parse(&text), Ok(Options { plan: Some(path.into()), capture: Capture::Events }));
        }
    }
}
