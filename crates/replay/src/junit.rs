//! Reads JUnit XML reports: the build tool's own account of what ran, which owes nothing to the recorder.

use anyhow::Result;
use quick_xml::events::{BytesStart, Event};
use std::collections::BTreeMap;
use std::fmt;

/// The executions that share a name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Case {
    pub class: String,
    pub name: String,
    /// Where the report is, which tells tasks apart.
    pub folder: String,
}

#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub struct Tally {
    pub executions: u64,
    pub failures: u64,
    pub seconds: f64,
}

#[derive(Default)]
pub struct Cases(pub BTreeMap<Case, Tally>);

impl Cases {
    /// Adds a report. On an error, as in one that a killed build left unfinished, the cases before it still count.
    pub fn read(&mut self, folder: &str, xml: &[u8]) -> Result<()> {
        let text = String::from_utf8_lossy(xml);
        let mut reader = quick_xml::Reader::from_str(&text);
        reader.config_mut().expand_empty_elements = true;
        let mut open: Option<(Case, Tally)> = None;
        loop {
            match reader.read_event()? {
                Event::Start(tag) => match (tag.name().into_inner(), &mut open) {
                    ("testcase", _) => open = Some(case_of(&tag, folder)),
                    ("failure" | "error", Some((_, tally))) => tally.failures = 1,
                    ("skipped", _) if attribute(&tag, "message").starts_with("br-select") => open = None,
                    _ => {}
                },
                Event::End(tag) if tag.name().into_inner() == "testcase" => {
                    if let Some((case, tally)) = open.take() {
                        let known = self.0.entry(case).or_default();
                        *known = known.plus(tally);
                    }
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    pub fn of(&self, case: &Case) -> Tally {
        self.0.get(case).copied().unwrap_or_default()
    }

    pub fn total(&self) -> Tally {
        self.0.values().fold(Tally::default(), |sum, tally| sum.plus(*tally))
    }

    pub fn failed(&self) -> impl Iterator<Item = &Case> {
        self.0.iter().filter(|(_, tally)| tally.failures > 0).map(|(case, _)| case)
    }
}

impl Tally {
    fn plus(self, other: Self) -> Self {
        Self {
            executions: self.executions + other.executions,
            failures: self.failures + other.failures,
            seconds: self.seconds + other.seconds,
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}{}", self.class, if self.name.is_empty() { "" } else { "#" }, self.name)
    }
}

fn case_of(tag: &BytesStart, folder: &str) -> (Case, Tally) {
    let name = without_identities(&attribute(tag, "name"));
    // Old versions of Surefire group thousands.
    let seconds = attribute(tag, "time").replace(',', "").parse().ok().filter(|time: &f64| time.is_finite());
    let tally = Tally { executions: 1, failures: 0, seconds: seconds.unwrap_or_default() };
    (Case { class: attribute(tag, "classname"), name, folder: folder.into() }, tally)
}

fn attribute(tag: &BytesStart, name: &str) -> String {
    let Ok(Some(found)) = tag.try_get_attribute(name) else { return String::new() };
    found.normalized_value(quick_xml::XmlVersion::Implicit1_0).unwrap_or(found.value.clone()).into()
}

/// A display name may hold an argument's identity hash, or a lambda's address, and no two runs agree on those.
fn without_identities(name: &str) -> String {
    ["@", "/0x"].into_iter().fold(name.into(), |name: String, mark| {
        let mut parts = name.split(mark);
        let first = parts.next().unwrap_or_default().to_string();
        parts.fold(first, |kept, part| {
            let rest = part.trim_start_matches(|c: char| c.is_ascii_hexdigit());
            kept + mark + if rest.starts_with(char::is_alphanumeric) { part } else { rest }
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const REPORT: &str = "\u{feff}<?xml version=\"1.0\"?>\r\n<testsuite>
        <testcase classname='a.T' name='passes' time='1,200.5'/>
        <testcase classname='a.T' name='fails'><failure/><system-out><![CDATA[<testcase name='x'/>]]></system-out></testcase>
        <testcase classname='a.T' name='passesOnRerun'><flakyFailure/></testcase>
        <testcase classname='a.T' name='disabled'><skipped message='later'/></testcase>
        <testcase classname='a.T' name='unselected'><skipped message='br-select: unchanged'/></testcase>
        <testcase classname='a.T' name='[1] Größe &amp; Thing@1f32e575'><error/></testcase>
        <testcase classname='a.T' name='[1] Größe &amp; Thing@279f2327'/>
        </testsuite>";

    fn read(xml: &[u8]) -> Cases {
        let mut cases = Cases::default();
        _ = cases.read("reports", xml);
        cases
    }

    #[test]
    fn counts_each_testcase_but_those_that_selection_skipped() {
        let cases = read(REPORT.as_bytes());
        assert_eq!(cases.total(), Tally { executions: 6, failures: 2, seconds: 1200.5 });
        assert_eq!(Vec::from_iter(cases.failed().map(Case::to_string)), ["a.T#[1] Größe & Thing@", "a.T#fails"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_report_that_is_cut_short_invents_nothing(length in 0..REPORT.len()) {
            let (whole, cut) = (read(REPORT.as_bytes()), read(&REPORT.as_bytes()[..length]));
            for (case, tally) in &cut.0 {
                prop_assert!(tally.executions <= whole.of(case).executions && tally.failures == whole.of(case).failures);
            }
        }

        #[test]
        fn any_name_is_read_back(name in "[^@/\\pC\\s]{0,30}") {
            let xml = format!("<testcase name=\"{}\"/>", quick_xml::escape::escape(&name));
            prop_assert_eq!(Vec::from_iter(read(xml.as_bytes()).0.into_keys().map(|case| case.name)), [name]);
        }
    }
}
