//! Questions about the index that need no verdict.

use crate::catalog::{Catalog, ReadClass};
use crate::reason::{Cause, simple};
use crate::rules::{blocks_on_line, class_triggers};
use br_classfile::Method;
use br_index::{Record, TaskIndex, Test, World};
use rayon::prelude::*;
use roaring::RoaringBitmap;

pub use crate::decide::{Standing, standing};
pub use crate::reason::member as method_name;
pub use crate::rules::{Trigger, goto, walk_all};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contact {
    Ran,
    /// Another test ran the line, and this one used what came of it.
    Inherited,
}

pub struct LineUsers<'i> {
    /// Whether any recorded class comes from the file, and whether any has code on the line.
    pub knows_file: bool,
    pub has_code: bool,
    pub tests: Vec<(&'i Test, Contact)>,
}

/// The tests whose latest records hold a line of a source file. `file` may be any tail of the file's path.
pub fn users_of_line<'i>(index: &'i TaskIndex, world: &World, file: &str, line: u16) -> LineUsers<'i> {
    let catalog = Catalog::of(index, world);
    let is_file =
        |source: String| format!("/{source}").ends_with(&format!("/{file}")) || file.ends_with(&format!("/{source}"));
    let stem = simple(file).split('.').next().unwrap_or_default();
    let mut classes = catalog.mentioning(stem);
    classes.retain(|recorded| is_file(recorded.class.source_path()));
    let ids: RoaringBitmap = classes.iter().flat_map(|&recorded| blocks_on_line(&catalog, recorded, line)).collect();
    let contact = |record: &Record| match () {
        _ if !record.executed.is_disjoint(&ids) => Some(Contact::Ran),
        _ => record.has_any(&ids).then_some(Contact::Inherited),
    };
    let tests = index.tests.values().filter_map(|test| Some((test, contact(test.records.first()?)?)));
    LineUsers { knows_file: !classes.is_empty(), has_code: !ids.is_empty(), tests: tests.collect() }
}

/// For each class version in the index, what has changed in it since.
pub fn triggers_by_class(index: &TaskIndex, read: ReadClass) -> Vec<Vec<Trigger>> {
    let catalog = Catalog::reading(index, read);
    (0..index.classes.len()).into_par_iter().map(|position| class_triggers(&catalog, position)).collect()
}

/// Triggers for lines that have changed in the source, though the version at `position` has the change already.
pub fn triggers_of_lines(index: &TaskIndex, read: ReadClass, position: usize, lines: &[u32]) -> Vec<Trigger> {
    let catalog = Catalog::reading(index, read);
    let Some(recorded) = catalog.at(position) else { return vec![] };
    // A line with no instruction, such as a `case` label, stands for the method around it.
    let around = |line: u16| {
        let spans = |method: &&Method| {
            let lines = || method.body.instructions.iter().map(|instruction| instruction.line);
            lines().any(|other| other < line) && lines().any(|other| other > line) && !method.name.starts_with('<')
        };
        recorded.class.methods.iter().filter(spans).flat_map(|method| recorded.blocks(method)).collect()
    };
    let trigger = |line: u16| {
        let text = format!("{}:{line} changed, which this test ran", simple(&recorded.class.source_path()));
        let blocks = Some(blocks_on_line(&catalog, recorded, line)).filter(|blocks| !blocks.is_empty());
        Trigger::new(blocks.unwrap_or_else(|| around(line)), Cause::Code.because(text))
    };
    lines.iter().filter_map(|&line| line.try_into().ok()).map(trigger).collect()
}
