//! Kotlin copies an inline function into its callers, and gives the copies lines past the end of their file.
//! They count for the function, which may never run by itself.

use crate::code::Code;
use crate::evidence::Measured;
use crate::report::{Counter, Line};
use std::collections::BTreeMap;

/// Lines of a class that stand for lines of another, or for others of its own.
pub(crate) struct Mapping<'m> {
    class: &'m str,
    original: u32,
    copy: u32,
    count: u32,
}

/// Reads the source map of JSR 45, in which Kotlin gives a class's name as each file's path.
pub(crate) fn mappings<'c>(code: &Code<'c>) -> Vec<Mapping<'c>> {
    let sections = code.file.source_map().and_then(|map| {
        let (files, rest) = str::from_utf8(map).ok()?.split_once("*S Kotlin\n*F\n")?.1.split_once("*L\n")?;
        Some((Vec::from_iter(files.lines()), rest.split('*').next()?))
    });
    let Some((files, rows)) = sections else { return vec![] };
    let classes: BTreeMap<&str, &str> =
        files.as_chunks().0.iter().filter_map(|[heading, path]| Some((heading.split(' ').nth(1)?, *path))).collect();
    let mapping = |row: &str| {
        let (original, rest) = row.split_once('#')?;
        let (file, copy) = rest.split_once(':')?;
        let (file, count) = file.split_once(',').unwrap_or((file, "1"));
        let number = |text: &str| text.parse::<u16>().ok().map(u32::from);
        Some(Mapping {
            class: classes.get(file)?,
            original: number(original)?,
            copy: number(copy)?,
            count: number(count)?,
        })
    };
    let is_copy = |mapping: &Mapping| mapping.class != &*code.class.name || mapping.original != mapping.copy;
    rows.lines().filter_map(mapping).filter(is_copy).collect()
}

/// The class and the line that a line is a copy of.
pub(crate) fn original<'m>(mappings: &[Mapping<'m>], line: u32) -> Option<(&'m str, u32)> {
    let mapping = mappings.iter().find(|mapping| (mapping.copy..mapping.copy + mapping.count).contains(&line))?;
    Some((mapping.class, mapping.original + line - mapping.copy))
}

/// A line that has copies is one instruction without branches, covered if it or any of them ran.
pub(crate) fn credit_all(classes: &mut [Option<Measured>]) {
    let mut copies: BTreeMap<String, BTreeMap<u32, Line>> = BTreeMap::new();
    for (class, number, line) in classes.iter_mut().flatten().flat_map(|measured| measured.copies.drain(..)) {
        copies.entry(class).or_default().entry(number).or_default().add(&line);
    }
    for class in classes.iter_mut().flatten().map(|measured| &mut measured.class) {
        for (number, mut all) in copies.get(&*class.name).cloned().unwrap_or_default() {
            // A lambda that is inlined into an object has no code but the copy, and counts for the method around it.
            let distance = |at: &usize| Some(number - class.methods[*at].lines.range(..=number).next_back()?.0);
            let Some(first) = (0..class.methods.len()).min_by_key(|at| distance(at).unwrap_or(u32::MAX)) else {
                continue;
            };
            class.methods.iter_mut().filter_map(|method| method.lines.remove(&number)).for_each(|line| all.add(&line));
            let instructions = Counter::one(all.instructions.covered > 0);
            class.methods[first].lines.insert(number, Line { instructions, branches: Counter::default(), ..all });
        }
        class.methods.retain(|method| !method.lines.is_empty());
    }
}
