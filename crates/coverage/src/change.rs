//! Marks the lines that differ from a base revision.

use crate::report::{Change, SourceFile};
use crate::sources::decode;
use crate::statements::Shapes;
use anyhow::Result;
use br_index::Project;
use br_index::sources::{SourceKind, kind};
use br_selector::edits::changed_files;
use gix::diff::blob::{Algorithm, InternedInput, diff_with_slider_heuristics};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// The old text of each source file that differs from the merge base, by its path now. A new file's is empty.
pub(crate) fn old_texts(project: &Project, base: &str) -> Result<BTreeMap<String, String>> {
    let (mut old_texts, mut added, mut deleted) = (BTreeMap::new(), vec![], vec![]);
    for file in changed_files(project, base)?.into_iter().filter(|file| kind(&file.path) == Some(SourceKind::Code)) {
        let text = |bytes: Option<Vec<u8>>| bytes.map(|bytes| decode(&project.resolve(&file.path), &bytes));
        match (text(file.before), text(file.after)) {
            (Some(before), Some(_)) => _ = old_texts.insert(file.path, before),
            (Some(before), None) => deleted.push(before),
            (None, Some(after)) => added.push((file.path, after)),
            (None, None) => {}
        }
    }
    let mut moved: Vec<_> = deleted.iter().map(|text| (text, code_lines(text))).collect();
    for (path, text) in added {
        // A file that was moved or renamed keeps over half of its lines.
        let lines = code_lines(&text);
        let shared = moved.iter().enumerate().map(|(at, (_, old))| (old.intersection(&lines).count(), old.len(), at));
        let best = shared.filter(|&(shared, old, _)| shared * 2 > old.max(lines.len())).max();
        old_texts.insert(path, best.map(|(.., at)| moved.swap_remove(at).0.clone()).unwrap_or_default());
    }
    Ok(old_texts)
}

/// Licence headers, imports and braces make any two files look alike.
fn code_lines(text: &str) -> FxHashSet<&str> {
    let is_telling =
        |line: &&str| line.len() > 2 && !["/", "*", "import ", "package "].iter().any(|start| line.starts_with(start));
    text.lines().map(str::trim).filter(is_telling).collect()
}

pub(crate) fn mark(file: &mut SourceFile, old: &str) {
    let Some(source) = &file.source else { return };
    let mut input = InternedInput::default();
    input.update_before(old.lines());
    input.update_after(source.text.lines());
    let shapes = Shapes::of(&source.text, !file.name.ends_with(".java"));
    let has_code = |line| file.lines.contains_key(&line);
    for hunk in diff_with_slider_heuristics(Algorithm::Histogram, &input).hunks() {
        for (position, line) in hunk.after.map(|line| line + 1).enumerate() {
            let counts_as = if has_code(line) { Some(line) } else { shapes.continued(line, has_code) };
            file.changes.insert(line, Change { is_added: position >= hunk.before.len(), counts_as });
        }
    }
}
