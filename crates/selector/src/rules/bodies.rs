//! A changed method body selects the tests that ran as far as a difference.

use super::Trigger;
use super::flow_walk::{Walk, walk};
use super::stores::EditedBody;
use crate::catalog::{Catalog, Recorded};
use crate::reason::{self, Cause};
use br_classfile::{Class, Method};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Walks each old method, by number, together with each new one that stands in its place.
pub fn walk_all(old: &Class, new: &Class) -> BTreeMap<(usize, usize), Walk> {
    let with_code = old.methods.iter().enumerate().filter(|(_, method)| !method.blocks.is_empty());
    let counterpart = |method: &Method| {
        let number = new.method(&method.name, &method.descriptor).filter(|_| !method.is_lambda())?;
        (new.methods[number].access == method.access).then_some(number)
    };
    let mut pending: Vec<_> = with_code.filter_map(|(number, method)| Some((number, counterpart(method)?))).collect();
    let mut walks = BTreeMap::new();
    while let Some(pair) = pending.pop() {
        walks.entry(pair).or_insert_with(|| {
            let walk = walk(old, new, pair);
            pending.extend(&walk.lambdas);
            walk
        });
    }
    walks
}

/// The ids of the blocks of a version whose code now stands on a line.
pub fn blocks_on_line(catalog: &Catalog, old: Recorded, line: u16) -> Vec<u32> {
    let current = catalog.current(&old.class.name);
    let walks = walk_all(old.class, current.as_deref().unwrap_or(old.class)).into_iter();
    let blocks = walks.flat_map(|((number, _), walk)| {
        let on_line = walk.lines.into_iter().filter(move |&(_, other)| other == line);
        on_line.map(move |(block, _)| old.version.block(old.class.methods[number].blocks.start + block))
    });
    blocks.collect()
}

/// `position` is that of `old` in the index.
pub fn triggers(old: Recorded, position: usize, new: &Arc<Class>) -> Vec<Trigger> {
    let walks = walk_all(old.class, new);
    let compared: BTreeSet<usize> = walks.keys().map(|(number, _)| *number).collect();
    let mut triggers: Vec<_> =
        walks.into_iter().flat_map(|(pair, walk)| differences(old, position, new, pair, walk)).collect();
    let with_code = old.class.methods.iter().enumerate().filter(|(_, method)| !method.blocks.is_empty());
    for (_, method) in with_code.filter(|(number, _)| !compared.contains(number)) {
        let what = match new.method(&method.name, &method.descriptor) {
            _ if method.is_lambda() => "is no longer made as it was",
            Some(_) => "has other modifiers",
            None => "was removed",
        };
        let text = format!("{} {what}, and this test ran it", name(old.class, method));
        triggers.push(Trigger::new(old.blocks(method), Cause::Code.because(text)));
    }
    triggers
}

fn differences(old: Recorded, position: usize, new: &Arc<Class>, pair: (usize, usize), walk: Walk) -> Vec<Trigger> {
    let method = &old.class.methods[pair.0];
    let id = |block| old.version.block(method.blocks.start + block);
    let source = new.source_path();
    let reason = |line| {
        let place = if line == 0 { String::new() } else { format!(":{line}") };
        Cause::Code.because(format!(
            "{}{place} changed in {}, which this test ran",
            reason::simple(&source),
            name(old.class, method)
        ))
    };
    let Some(first_line) = walk.differences.first().map(|difference| difference.line) else { return vec![] };
    let mut triggers: Vec<_> = walk
        .differences
        .iter()
        .map(|difference| Trigger {
            along_with: difference.from.map(id),
            ..Trigger::new([id(difference.block)], reason(difference.line))
        })
        .collect();

    // A record that holds only the end of a run, as a thread from an earlier test leaves, shows no edge to test.
    let entered = |block: &u32| walk.matched_old.contains(method.instructions_of(*block).start as u32);
    let beyond = (0..method.blocks.len() as u32).filter(|block| !entered(block));
    triggers.push(Trigger::new(beyond.map(id), reason(first_line)));

    let edit = Arc::new(EditedBody { position, new: new.clone(), numbers: pair, walk });
    triggers.iter_mut().for_each(|trigger| trigger.edit = Some(edit.clone()));
    triggers
}

fn name(class: &Class, method: &Method) -> String {
    match method.name.strip_prefix("lambda$").filter(|_| method.is_lambda()).and_then(|rest| rest.split('$').next()) {
        Some(outer) => format!("a lambda of {}", reason::member(&class.name, outer)),
        None => reason::member(&class.name, &method.name),
    }
}
