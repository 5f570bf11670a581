//! One HTML file without scripts. Each page is a section that shows while the address points into it.

use super::words::{Language, Words, fill};
use super::{percent, ratio, span, stretches};
use crate::report::{Line, Report, SourceFile, Status, Totals};
use askama::Template;
use indexmap::IndexSet;
use roaring::RoaringBitmap;
use std::borrow::Borrow;
use std::io::{Result, Write};

/// How many tests a line names. Whole projects have lines that thousands run.
const MAX_TESTS: usize = 50;
const MAX_TESTS_OF_CHANGE: usize = 500;

#[derive(Template)]
#[template(path = "report.html", whitespace = "minimize")]
struct Document<'d> {
    report: &'d Report,
    words: &'static Words,
    lines_word: &'static str,
    notices: Vec<String>,
    /// The overview first.
    pages: Vec<Page<'d>>,
    failures: Vec<Failure<'d>>,
    failed: RoaringBitmap,
    /// How many tests ran a line, and those that are named. Many lines share one list.
    test_lists: IndexSet<(u64, Vec<u32>), rustc_hash::FxBuildHasher>,
}

#[derive(Default)]
struct Page<'p> {
    name: String,
    totals: Totals,
    /// The pages above it, from the overview on.
    trail: Vec<usize>,
    /// Each with the heading of its first column.
    tables: Vec<(&'static str, Vec<usize>)>,
    file: Option<&'p SourceFile>,
    rows: Vec<Row<'p>>,
    /// The missed and the partial stretches, each with its first line.
    jumps: Vec<(Status, Vec<(u32, String)>)>,
}

struct Row<'r> {
    number: u32,
    text: &'r str,
    line: Option<&'r Line>,
    /// Whether it was added, if it has changed.
    is_added: Option<bool>,
    test_list: Option<usize>,
}

struct Failure<'f> {
    name: &'f str,
    /// A page, a line and a label for each stretch of changed lines that it ran.
    links: Vec<(usize, u32, String)>,
}

pub fn html(report: &Report, language: Language, out: &mut dyn Write) -> Result<()> {
    let (words, only_changes) = (language.words(), report.base.is_some());
    let mut document = Document {
        report,
        words,
        lines_word: if only_changes { words.changed_lines } else { words.lines },
        notices: report.notices.iter().map(|notice| notice.text(language)).collect(),
        pages: vec![Page { name: report.name.clone(), totals: report.headline(), ..Page::default() }],
        failures: vec![],
        failed: (0..).zip(&report.tests).filter(|(_, test)| test.failed).map(|(number, _)| number).collect(),
        test_lists: IndexSet::default(),
    };
    for module in &report.modules {
        let mut files: Vec<_> = module.files.iter().map(|file| (file, file.totals(only_changes))).collect();
        files.retain(|(_, totals)| totals.lines.total() > 0);
        let sum = |files: &[(&SourceFile, Totals)]| files.iter().map(|(_, totals)| *totals).sum();
        if files.is_empty() {
            continue;
        }
        let above = document.add_page(0, words.module, report.module_name(module).into(), sum(&files));
        for files in files.chunk_by(|a, b| a.0.package == b.0.package) {
            let name = Some(files[0].0.package.replace('/', ".")).filter(|name| !name.is_empty());
            let above =
                document.add_page(above, words.package, name.unwrap_or(words.default_package.into()), sum(files));
            for &(file, totals) in files {
                let page = document.add_page(above, words.file, file.name.clone(), totals);
                document.add_source(page, file);
            }
        }
    }
    let files: Vec<usize> = (0..document.pages.len()).filter(|&at| document.pages[at].file.is_some()).collect();
    document.failures = document.failed.iter().map(|test| document.failure(test, &files)).collect();
    document.pages[0].tables.extend((only_changes && !files.is_empty()).then_some((words.file, files)));
    document.write_into(out)
}

impl<'d> Document<'d> {
    fn add_page(&mut self, above: usize, heading: &'static str, name: String, totals: Totals) -> usize {
        let number = self.pages.len();
        self.pages.push(Page {
            name,
            totals,
            trail: [&self.pages[above].trail[..], &[above]].concat(),
            ..Page::default()
        });
        match self.pages[above].tables.last_mut() {
            Some((_, pages)) => pages.push(number),
            None => self.pages[above].tables.push((heading, vec![number])),
        }
        number
    }

    fn add_source(&mut self, page: usize, file: &'d SourceFile) {
        let texts: Vec<(u32, &str)> = match &file.source {
            Some(source) => (1..).zip(source.text.lines()).collect(),
            None => file.lines.keys().map(|&number| (number, "")).collect(),
        };
        let row = |(number, text)| {
            let (line, is_added) = (file.line(number), file.changes.get(&number).map(|change| change.is_added));
            let test_list = line.map(|line| &line.tests).filter(|tests| !tests.is_empty()).map(|tests| {
                let failed_first =
                    (tests & &self.failed).into_iter().chain(tests.iter().filter(|&at| !self.failed.contains(at)));
                let limit = if is_added.is_some() { MAX_TESTS_OF_CHANGE } else { MAX_TESTS };
                self.test_lists.insert_full((tests.len(), failed_first.take(limit).collect())).0
            });
            Row { number, text, line, is_added, test_list }
        };
        let (rows, counted) = (texts.into_iter().map(row).collect(), file.counted(self.report.base.is_some()));
        let jumps = [Status::Missed, Status::Partial].map(|status| {
            let found = stretches(&counted, |line| line.status() == status);
            (status, Vec::from_iter(found.iter().map(|lines| (*lines.start(), span(lines)))))
        });
        let page = &mut self.pages[page];
        (page.file, page.rows, page.jumps) = (Some(file), rows, jumps.into());
    }

    fn failure(&self, test: u32, pages: &[usize]) -> Failure<'d> {
        let links = pages.iter().filter_map(|&page| Some((page, self.pages[page].file?))).flat_map(|(page, file)| {
            let ran = stretches(&file.counted(true), |line| line.tests.contains(test));
            ran.into_iter().map(move |lines| (page, *lines.start(), format!("{}:{}", file.name, span(&lines))))
        });
        Failure { name: &self.report.tests[test as usize].name, links: links.collect() }
    }

    /// The tests of a list by class: its name, and each method with whether it failed.
    fn by_class(&self, tests: &[u32]) -> Vec<(&'d str, Vec<(&'d str, bool)>)> {
        let parts = |&test: &u32| {
            let test = &self.report.tests[test as usize];
            (test.name.split_once('#').unwrap_or((&test.name, "")), test.failed)
        };
        let tests: Vec<_> = tests.iter().map(parts).collect();
        let classes = tests.chunk_by(|a, b| a.0.0 == b.0.0);
        classes
            .map(|tests| (tests[0].0.0, tests.iter().map(|((_, method), failed)| (*method, *failed)).collect()))
            .collect()
    }
}

/// A part of a donut or of a bar.
struct Share {
    status: Status,
    count: u64,
    /// In hundredths of the whole.
    start: f64,
}

fn shares(totals: &Totals) -> Vec<Share> {
    let (Totals { lines, partial, .. }, mut before) = (*totals, 0);
    let counts =
        [(Status::Covered, lines.covered - partial), (Status::Partial, partial), (Status::Missed, lines.missed)];
    let share = |(status, count)| {
        before += count;
        Share { status, count, start: (before - count) as f64 * 100.0 / lines.total().max(1) as f64 }
    };
    counts.map(share).into()
}

/// The class in the style sheet.
fn style(status: impl Borrow<Status>) -> &'static str {
    ["c", "p", "m"][*status.borrow() as usize]
}

/// So that colour is not the only sign.
fn symbol(status: impl Borrow<Status>) -> &'static str {
    ["✓", "◐", "✗"][*status.borrow() as usize]
}
