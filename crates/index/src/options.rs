//! The text after `-agentpath:…=`: `key=value` pairs, separated by commas, with values percent-encoded.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use std::path::{Path, PathBuf};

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
    /// Present if the JVM is a service to trace, and runs no tests.
    pub service: Option<ServiceOptions>,
}

#[derive(PartialEq, Eq, Debug, Default)]
pub struct ServiceOptions {
    pub service: String,
    pub instance: Option<String>,
    pub build: Option<String>,
    pub packages: Vec<String>,
    pub library: Option<PathBuf>,
    pub server: Option<String>,
}

impl Options {
    /// The text that hands the agent a plan.
    pub fn naming(plan: &Path) -> String {
        format!("plan={}", percent_encode(plan.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC))
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut options, mut service) = (Self::default(), ServiceOptions::default());
        for pair in text.split(',').filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let value = percent_decode_str(value).decode_utf8_lossy();
            match (key, &*value) {
                ("plan", path) if !path.is_empty() => options.plan = Some(path.into()),
                ("capture", "probes") => options.capture = Capture::Probes,
                ("capture", "events") => options.capture = Capture::Events,
                (_, "") => return Err(format!("the agent option `{pair}` has no value")),
                ("service", name) => service.service = name.into(),
                ("instance", name) => service.instance = Some(name.into()),
                ("build", name) => service.build = Some(name.into()),
                ("packages", names) => service.packages.extend(names.split(':').map(String::from)),
                ("library", path) => service.library = Some(path.into()),
                ("server", url) if url.starts_with("http://") => service.server = Some(url.into()),
                ("server", _) => return Err("the agent option `server` takes a URL that starts with http://".into()),
                _ => return Err(format!("unknown agent option `{pair}`; try capture=events or service=NAME")),
            }
        }
        if service.service.is_empty() && service != ServiceOptions::default() {
            return Err("the options for tracing a service need service=NAME".into());
        }
        Ok(Self { service: (!service.service.is_empty()).then_some(service), ..options })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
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
            let text = Options::naming(path.as_ref()) + ",capture=events";
            prop_assert_eq!(Options::parse(&text), Ok(Options { plan: Some(path.into()), capture: Capture::Events, service: None }));
        }
    }
}
