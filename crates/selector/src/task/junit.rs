//! Keeps a task's JUnit XML whole: the tests that were not selected appear as skipped, and no stale report remains.

use super::{Report, TestResult};
use anyhow::{Context, Result, bail};
use br_index::{Millis, Name, World, outline};
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};
use quick_xml::{Reader, Writer};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Clone, Serialize, Deserialize)]
pub struct Reports {
    pub folder: PathBuf,
    /// Surefire's `reportNameSuffix`.
    pub suffix: String,
}

pub struct ReportFolder {
    folder: PathBuf,
    /// What follows the class in a file's name.
    suffix: String,
    /// The classes whose reports are an earlier build's, and when those were written.
    earlier: BTreeMap<String, Millis>,
}

fn written(path: &Path) -> Option<Millis> {
    path.metadata().and_then(|file| file.modified()).ok().map(br_index::millis)
}

impl ReportFolder {
    /// To be called before the tests run.
    pub fn open(Reports { folder, suffix }: &Reports, build_started: Millis) -> Self {
        let suffix = if suffix.is_empty() { String::new() } else { format!("-{suffix}") };
        let earlier = folder.read_dir().into_iter().flatten().flatten().filter_map(|file| {
            let name = file.file_name().into_string().ok()?;
            let class = name.strip_prefix("TEST-")?.strip_suffix(".xml")?.strip_suffix(&suffix)?;
            // A dash starts another task's suffix.
            let at = written(&file.path()).filter(|&at| at < build_started && !class.contains('-'))?;
            Some((class.to_string(), at))
        });
        Self { earlier: earlier.collect(), folder: folder.clone(), suffix }
    }

    fn file(&self, start: &str, class: &str, end: &str) -> PathBuf {
        self.folder.join(format!("{start}{}{}{end}", class.replace(['/', '\\', ':'], "_"), self.suffix))
    }

    /// `due` are the top-level classes whose tests are this task's. The report of another class that still exists is
    /// left alone, since another task may share the folder.
    pub fn complete(&self, report: &Report, due: BTreeSet<&Name>, world: &World) -> Result<()> {
        let mut skipped: BTreeMap<&str, Vec<&TestResult>> = BTreeMap::new();
        for test in report.tests.iter().filter(|test| test.outcome.is_none()) {
            skipped.entry(if test.class.is_empty() { "tests" } else { &test.class }).or_default().push(test);
        }
        for (class, &at) in &self.earlier {
            let (name, xml) = (class.replace('.', "/"), self.file("TEST-", class, ".xml"));
            let is_ours = skipped.contains_key(&**class)
                || due.contains(&Name::from(outline::top_level(&name)))
                || world.class_path().locate(&format!("{name}.class")).is_none();
            if is_ours && written(&xml) == Some(at) {
                std::fs::remove_file(&xml).with_context(|| format!("cannot remove {}", xml.display()))?;
                [".txt", "-output.txt"].into_iter().for_each(|end| _ = std::fs::remove_file(self.file("", class, end)));
            }
        }
        for (class, tests) in skipped {
            let path = self.file("TEST-", class, ".xml");
            let write = || {
                let xml = if path.exists() { std::fs::read(&path)? } else { empty_suite(class)? };
                anyhow::Ok(br_index::files::replace(&path, &with_skipped(&xml, &tests)?)?)
            };
            write().with_context(|| format!("cannot add to {}", path.display()))?;
        }
        Ok(())
    }
}

/// XML has no way to write most control characters.
fn legal(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

fn empty_suite(class: &str) -> Result<Vec<u8>> {
    let mut writer = Writer::new_with_indent(vec![], ' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let suite = writer.create_element("testsuite").with_attribute(("name", &*legal(class)));
    suite.with_attributes(["time", "errors", "failures"].map(|key| (key, "0"))).write_inner_content(|_| Ok(()))?;
    Ok(writer.into_inner())
}

/// Leaves every other byte of the report as it is.
fn with_skipped(xml: &[u8], tests: &[&TestResult]) -> Result<Vec<u8>> {
    let xml = xml.strip_prefix(b"\xef\xbb\xbf").unwrap_or(xml);
    let (mut reader, mut writer) = (Reader::from_reader(xml), Writer::new(vec![]));
    let (suite, is_empty) = loop {
        let start = reader.buffer_position() as usize;
        match reader.read_event()? {
            Event::Start(suite) => break (suite, false),
            Event::Empty(suite) => break (suite, true),
            Event::Eof => bail!("it has no test suite"),
            _ => writer.get_mut().extend(&xml[start..reader.buffer_position() as usize]),
        }
    };
    anyhow::ensure!(suite.name().as_ref() == "testsuite", "its root is not a test suite");
    writer.write_event(Event::Start(with_counts(&suite, tests.len())?))?;

    // The schemas put the suite's own output after its tests.
    let body = reader.buffer_position() as usize;
    let mut end = body;
    loop {
        match reader.read_event()? {
            _ if is_empty => break,
            Event::Start(child) | Event::Empty(child) if child.name().as_ref().starts_with("system-") => break,
            Event::Start(child) => _ = reader.read_to_end(child.name())?,
            Event::End(_) => break,
            Event::Eof => bail!("it is cut short"),
            Event::Text(_) => continue,
            _ => {}
        }
        end = reader.buffer_position() as usize;
    }
    writer.get_mut().extend(&xml[body..end]);
    for test in tests {
        let name = if test.method.is_empty() { &test.name } else { &test.method };
        writer.write_event(Event::Text(BytesText::new("\n  ")))?;
        let case = writer.create_element("testcase");
        case.with_attributes([("name", &*legal(name)), ("classname", &legal(&test.class)), ("time", "0")])
            .write_inner_content(|writer| {
                let message = legal(&format!("br-select: {}", test.reason));
                writer.create_element("skipped").with_attribute(("message", &*message)).write_empty().map(drop)
            })?;
    }
    if is_empty {
        writer.write_event(Event::End(BytesEnd::new("testsuite")))?;
    }
    writer.get_mut().extend(&xml[end..]);
    Ok(writer.into_inner())
}

fn with_counts(suite: &BytesStart, more: usize) -> Result<BytesStart<'static>> {
    let (mut counted, mut counts) =
        (BytesStart::new("testsuite"), BTreeMap::from([("tests", more), ("skipped", more)]));
    for attribute in suite.attributes() {
        let attribute = attribute?;
        match counts.get_mut(attribute.key.as_ref()) {
            Some(count) => *count += attribute.value.parse::<usize>()?,
            None => counted.push_attribute(attribute),
        }
    }
    counts.into_iter().for_each(|(key, count)| counted.push_attribute((key, &*count.to_string())));
    Ok(counted)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cause;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn skipped(method: &str) -> TestResult {
        let [id, name, class, method, reason] = ["id", "a.B#m", "a.B", method, "unchanged"].map(String::from);
        let cause = Cause::Unchanged;
        TestResult { id, name, class, method, run: false, cause, reason, outcome: None, executions: 1, seconds: 0.1 }
    }

    #[test]
    fn tests_go_between_the_cases_and_the_output() {
        let case = "<testcase name='x'><system-out><![CDATA[</testsuite>]]></system-out></testcase>";
        let xml = format!("<testsuite name=\"a&amp;b\" tests=\"1\" skipped=\"0\">{case}\r\n<system-out/></testsuite>");
        let added =
            "<testcase name=\"m\" classname=\"a.B\" time=\"0\"><skipped message=\"br-select: unchanged\"/></testcase>";
        assert_eq!(
            String::from_utf8(with_skipped(xml.as_bytes(), &[&skipped("m")]).unwrap()).unwrap(),
            format!(
                "<testsuite name=\"a&amp;b\" skipped=\"1\" tests=\"2\">{case}\n  {added}\r\n<system-out/></testsuite>"
            )
        );
        assert!(with_skipped(&xml.as_bytes()[..xml.len() / 2], &[&skipped("m")]).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_name_stays_text(name in "[<>&\"'\\x00-\\x20a-zé]{1,12}", is_empty_element: bool) {
            let suite = if is_empty_element { b"<testsuite/>".to_vec() } else { empty_suite(&name).unwrap() };
            let once = with_skipped(&suite, &[&skipped(&name)]).unwrap();
            let twice = String::from_utf8(with_skipped(&once, &[&skipped(&name)]).unwrap()).unwrap();
            prop_assert_eq!(twice.matches("<testcase ").count(), 2);
            prop_assert!(twice.contains("tests=\"2\"") && twice.ends_with("</testsuite>"), "{}", twice);
            prop_assert!(!twice.contains(|c: char| c.is_control() && c != '\n'));
        }
    }
}
