//! The result of a measurement.

use crate::notice::Notice;
use br_classfile::Name;
use roaring::RoaringBitmap;
use serde::Serialize;
use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::AddAssign;

#[derive(Default)]
pub struct Report {
    /// The name of the project's folder.
    pub name: String,
    /// The revision that changes are counted from.
    pub base: Option<String>,
    pub modules: Vec<Module>,
    /// [`Line::tests`] holds positions in this.
    pub tests: Vec<TestRun>,
    pub notices: Vec<Notice>,
}

pub struct TestRun {
    pub name: String,
    pub failed: bool,
}

pub struct Module {
    /// Its folder, which is `.` for the root.
    pub name: String,
    /// By package, then by name.
    pub files: Vec<SourceFile>,
}

#[derive(Default)]
pub struct SourceFile {
    /// With slashes.
    pub package: String,
    pub name: String,
    pub source: Option<Source>,
    pub classes: Vec<ClassCoverage>,
    /// The lines that have code.
    pub lines: BTreeMap<u32, Line>,
    pub changes: BTreeMap<u32, Change>,
}

pub struct Source {
    /// From the project's root.
    pub path: String,
    /// Each line ends in a bare line feed.
    pub text: String,
}

#[derive(Clone, Copy)]
pub struct Change {
    /// Or else modified.
    pub is_added: bool,
    /// The line whose coverage is this one's: itself, or the one that has the code of its statement.
    pub counts_as: Option<u32>,
}

pub struct ClassCoverage {
    pub name: Name,
    pub methods: Vec<MethodCoverage>,
}

pub struct MethodCoverage {
    pub name: Name,
    pub descriptor: Name,
    /// Line 0 holds the code that is on no line.
    pub lines: BTreeMap<u32, Line>,
    /// The branches beyond the first of each decision.
    pub decisions: Counter,
}

#[derive(Clone, Default)]
pub struct Line {
    pub instructions: Counter,
    pub branches: Counter,
    pub tests: RoaringBitmap,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug, Serialize)]
pub struct Counter {
    pub covered: u64,
    pub missed: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Covered,
    Partial,
    Missed,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug, Serialize)]
pub struct Totals {
    /// A partial line is covered.
    pub lines: Counter,
    pub partial: u64,
    pub branches: Counter,
}

impl Counter {
    pub fn one(is_covered: bool) -> Self {
        Self { covered: is_covered.into(), missed: (!is_covered).into() }
    }

    pub fn total(self) -> u64 {
        self.covered + self.missed
    }

    /// Rounded down to a tenth, so that 100 means all.
    pub fn percent(self) -> Option<f64> {
        Some((self.covered * 1000).checked_div(self.total())? as f64 / 10.0)
    }

    /// Where there is nothing to cover, nothing is lacking.
    pub fn is_under(self, percent: f64) -> bool {
        self.total() > 0 && (self.covered * 100) as f64 / (self.total() as f64) < percent
    }
}

impl AddAssign for Counter {
    fn add_assign(&mut self, other: Self) {
        (self.covered, self.missed) = (self.covered + other.covered, self.missed + other.missed);
    }
}

impl Sum for Counter {
    fn sum<I: Iterator<Item = Self>>(counters: I) -> Self {
        let mut all = Self::default();
        counters.for_each(|counter| all += counter);
        all
    }
}

impl Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.lines += part.lines;
            all.partial += part.partial;
            all.branches += part.branches;
        }
        all
    }
}

impl Line {
    pub fn status(&self) -> Status {
        match (self.instructions.covered, self.instructions.missed + self.branches.missed) {
            (0, _) => Status::Missed,
            (_, 0) => Status::Covered,
            _ => Status::Partial,
        }
    }

    pub fn totals(&self) -> Totals {
        let (lines, partial) = (Counter::one(self.status() != Status::Missed), self.status() == Status::Partial);
        Totals { lines, partial: partial.into(), branches: self.branches }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.instructions += other.instructions;
        self.branches += other.branches;
        self.tests |= &other.tests;
    }
}

impl SourceFile {
    /// Its path from the project's root, or from its source root if it was not found.
    pub fn path(&self) -> String {
        let by_package = || format!("{}/{}", self.package, self.name).trim_start_matches('/').into();
        self.source.as_ref().map_or_else(by_package, |source| source.path.clone())
    }

    /// The coverage of a line, which for a changed continuation line is that of its statement.
    pub fn line(&self, number: u32) -> Option<&Line> {
        self.lines.get(&self.changes.get(&number).and_then(|change| change.counts_as).unwrap_or(number))
    }

    /// The lines that count, of the whole file or of its changes.
    pub fn counted(&self, only_changes: bool) -> Vec<(u32, &Line)> {
        match only_changes {
            true => self.changes.keys().filter_map(|&number| Some((number, self.line(number)?))).collect(),
            false => self.lines.iter().map(|(&number, line)| (number, line)).collect(),
        }
    }

    pub fn totals(&self, only_changes: bool) -> Totals {
        // A statement's branches count once, however many of its lines have changed.
        let mut last = None;
        let totals = self.counted(only_changes).into_iter().map(|(_, line)| {
            let is_repeat = last.replace(line).is_some_and(|last| std::ptr::eq(last, line));
            Totals { branches: if is_repeat { Counter::default() } else { line.branches }, ..line.totals() }
        });
        totals.sum()
    }
}

impl Report {
    pub fn module_name<'r>(&'r self, module: &'r Module) -> &'r str {
        if module.name == "." { &self.name } else { &module.name }
    }

    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.modules.iter().flat_map(|module| &module.files)
    }

    pub fn totals(&self, only_changes: bool) -> Totals {
        self.files().map(|file| file.totals(only_changes)).sum()
    }

    /// What the report is about, and a gate judges: the changed lines if there is a base, and else all.
    pub fn headline(&self) -> Totals {
        self.totals(self.base.is_some())
    }
}
