//! Hides the code that compilers make and nobody wrote, as JaCoCo does, so that both count the same things.

mod finally;
mod kotlin;
mod members;
mod pattern;
mod resources;
mod statements;
mod switches;

use crate::code::Code;
use crate::inlined;
use anyhow::Result;
use br_classfile::{Body, Class, Method, Name, Ways};
use std::collections::BTreeMap;
use std::ops::Range;

/// What the filters make of one method.
pub(crate) struct Filtered {
    hidden: Vec<bool>,
    /// Leads from a copy of an instruction towards the one that counts for all its copies.
    copy_of: Vec<usize>,
    /// Instructions whose branches are not their own ways. Each branch is taken if any of its ways is.
    pub branches: BTreeMap<usize, Vec<Vec<usize>>>,
}

/// The method that a filter looks at.
#[derive(Clone, Copy)]
struct Subject<'s> {
    class: &'s Class,
    method: &'s Method,
    body: &'s Body,
    ways: &'s Ways,
    is_kotlin: bool,
}

const FILTERS: [fn(Subject, &mut Filtered); 8] = [
    statements::synchronized,
    statements::assertions,
    statements::record_patterns,
    resources::closing,
    finally::copies,
    switches::on_strings_by_javac,
    switches::on_strings,
    switches::exhaustive,
];

/// By method.
pub(crate) fn of_class(code: &Code) -> Result<Vec<Filtered>> {
    let is_generated = |names: &[Name]| {
        names.iter().any(|name| name.rsplit(['/', '$']).next().is_some_and(|simple| simple.contains("Generated")))
    };
    let (of_class, mappings) = (code.file.annotation_names(None)?, inlined::mappings(code));
    let is_kotlin = of_class.iter().any(|name| &**name == "kotlin/Metadata");
    let filter = |number: usize| {
        let method = &code.class.methods[number];
        let subject = Subject { class: &code.class, method, body: &method.body, ways: &code.ways[number], is_kotlin };
        let count = method.body.instructions.len();
        let mut filtered =
            Filtered { hidden: vec![false; count], copy_of: (0..count).collect(), branches: BTreeMap::new() };
        let own = code.file.annotation_names(Some(&code.file.methods[number]))?;
        if is_generated(&of_class)
            || is_generated(&own)
            || members::is_implicit(subject)
            || (is_kotlin && kotlin::is_implicit(subject, &of_class, &own))
        {
            filtered.hide(0..count);
            return Ok(filtered);
        }
        let for_kotlin = kotlin::FILTERS.iter().filter(|_| is_kotlin);
        FILTERS.iter().chain(for_kotlin).for_each(|filter| filter(subject, &mut filtered));
        for (hidden, instruction) in filtered.hidden.iter_mut().zip(&method.body.instructions) {
            *hidden |= inlined::original(&mappings, instruction.line.into()).is_some();
        }
        Ok(filtered)
    };
    (0..code.ways.len()).map(filter).collect()
}

impl Filtered {
    pub fn original(&self, mut index: usize) -> usize {
        while self.copy_of[index] != index {
            index = self.copy_of[index];
        }
        index
    }

    pub fn counts(&self, index: usize) -> bool {
        !self.hidden[index] && self.copy_of[index] == index
    }

    fn hide(&mut self, range: Range<usize>) {
        range.for_each(|index| self.hidden[index] = true);
    }

    fn join(&mut self, original: usize, copy: usize) {
        let (original, copy) = (self.original(original), self.original(copy));
        self.copy_of[copy] = original;
    }

    fn drop_default(&mut self, ways: &Ways, switch: usize) {
        self.branches.insert(switch, ways.from(switch).skip(1).map(|way| vec![way]).collect());
    }
}
