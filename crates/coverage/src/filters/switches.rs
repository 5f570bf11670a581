//! A switch has one branch for each case that was written, however it is compiled.

use super::pattern::Step::*;
use super::{Filtered, Subject};
use br_classfile::opcode::*;
use std::collections::BTreeMap;

/// javac first switches on the hash to number the string, and then on that number.
pub(super) fn on_strings_by_javac(subject: Subject, filtered: &mut Filtered) {
    for first in subject.find(&[Is(LDC), Store('n'), Is(ALOAD), Call("hashCode"), Is(LOOKUPSWITCH)]) {
        let is_second = |&at: &usize| subject.after(at, &[Is(ILOAD), Is(LOOKUPSWITCH)]).is_some();
        if let Some(second) = subject.target(first.end - 1).filter(is_second) {
            filtered.hide(first.end - 1..second);
        }
    }
}

/// Eclipse's and Kotlin's compilers switch on the hash, and jump from each comparison straight to its case.
pub(super) fn on_strings(subject: Subject, filtered: &mut Filtered) {
    for start in subject.find(&[Call("hashCode"), Is(LOOKUPSWITCH)]) {
        let (switch, mut end) = (start.end - 1, start.end);
        let comparison = |at| {
            let jump = subject.after(at, &[Is(ALOAD), Is(LDC), Call("equals")])?;
            let is_direct = subject.is(jump, IFNE) || (subject.is(jump, IFEQ) && subject.is_kotlin);
            is_direct.then(|| jump + 1 + usize::from(subject.is(jump + 1, GOTO)))
        };
        let last = subject.ways.from(switch).skip(1).map(|way| subject.ways.targets[way]).max().unwrap_or(0);
        while let Some(next) = comparison(end).filter(|_| end <= last || !subject.is(end - 1, GOTO)) {
            end = next;
        }
        if end <= last || end == start.end {
            continue;
        }
        let mut cases: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for way in (switch..end).flat_map(|index| subject.ways.from(index)) {
            let target = subject.ways.targets[way];
            if !(switch..end).contains(&target) {
                cases.entry(target).or_default().push(way);
            }
        }
        filtered.hide(start.end..end);
        filtered.branches.insert(switch, cases.into_values().collect());
    }
}

/// The default that a compiler adds to a switch which names every case.
pub(super) fn exhaustive(subject: Subject, filtered: &mut Filtered) {
    let before_21 = [New("java/lang/IncompatibleClassChangeError"), Is(DUP), Call("<init>"), Is(ATHROW)];
    let since_21 =
        [New("java/lang/MatchException"), Is(DUP), Is(ACONST_NULL), Is(ACONST_NULL), Call("<init>"), Is(ATHROW)];
    for switch in subject.find(&[Is(LOOKUPSWITCH)]).map(|range| range.start) {
        let Some(default) = subject.target(switch) else { continue };
        let [head, thrower] = [switch, default].map(|index| &subject.body.instructions[index]);
        let end = subject.after(default, &before_21).or_else(|| subject.after(default, &since_21));
        if let Some(end) = end.filter(|_| !thrower.starts_line || thrower.line == head.line) {
            filtered.hide(default..end);
            filtered.drop_default(subject.ways, switch);
        }
    }
}
