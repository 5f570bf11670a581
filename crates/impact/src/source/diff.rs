//! What differs between two versions of a source file, comments and layout aside.

use super::{Member, Outline, Role, Token, texts};
use crate::formats::difference;
use gix_imara_diff::{Algorithm, Diff, InternedInput};
use std::collections::BTreeSet;

/// A member that was added, deleted or edited.
pub struct Change<'c> {
    pub old: Option<&'c Member<'c>>,
    pub new: Option<&'c Member<'c>>,
    /// In the new text.
    pub lines: BTreeSet<u32>,
}

impl Change<'_> {
    pub fn is_in_body(&self) -> bool {
        self.old.zip(self.new).is_some_and(|(old, new)| texts(&old.head) == texts(&new.head))
    }
}

pub fn members<'c>(old: &'c Outline<'c>, new: &'c Outline<'c>) -> Vec<Change<'c>> {
    let whole = |member: &'c Member| (&member.owner, texts(&member.head), texts(&member.body));
    let (mut removed, added) = difference(&old.members, &new.members, whole);
    let mut pairs: Vec<(Option<&Member>, &Member)> = added.into_iter().map(|member| (None, member)).collect();
    let same_head = |a: &Member, b: &Member| texts(&a.head) == texts(&b.head);
    let same_name = |a: &Member, b: &Member| a.role == b.role && a.name() == b.name();
    for is_same in [same_head, same_name] {
        for (old, new) in pairs.iter_mut().filter(|pair| pair.0.is_none()) {
            *old = removed.iter().position(|it| it.owner == new.owner && is_same(it, new)).map(|at| removed.remove(at));
        }
    }
    let edited = pairs.into_iter().map(|(old, new)| Change { old, new: Some(new), lines: changed_lines(old, new) });
    edited.chain(removed.into_iter().map(|old| Change { old: Some(old), new: None, lines: [].into() })).collect()
}

fn by_line<'t>(member: Option<&Member<'t>>) -> Vec<(u32, Vec<&'t str>)> {
    let tokens: Vec<Token> = member.into_iter().flat_map(Member::tokens).copied().collect();
    tokens.chunk_by(|a, b| a.line == b.line).map(|line| (line[0].line, texts(line))).collect()
}

fn changed_lines(old: Option<&Member>, new: &Member) -> BTreeSet<u32> {
    let (old, new) = (by_line(old), by_line(Some(new)));
    let mut input = InternedInput::default();
    input.update_before(old.iter().map(|line| &line.1[..]));
    input.update_after(new.iter().map(|line| &line.1[..]));
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_no_heuristic(&input);
    let marked = diff.hunks().flat_map(|hunk| match hunk.after {
        after if after.is_empty() => after.start.saturating_sub(1)..after.end + 1,
        after => after,
    });
    marked.filter_map(|position| Some(new.get(position as usize)?.0)).collect()
}

/// The types whose fields or constants are in another order, which ordinals and generated constructors follow.
pub fn reordered<'c>(old: &'c Outline, new: &'c Outline) -> BTreeSet<&'c str> {
    let fields = |outline: &'c Outline| -> Vec<(&str, &str)> {
        let all = outline.members.iter().filter(|member| matches!(member.role, Role::Field | Role::EnumConstant));
        let mut fields: Vec<_> = all.map(|member| (&*member.owner, member.name())).collect();
        fields.sort_by_key(|&(owner, _)| owner);
        fields
    };
    let (old, new) = (fields(old), fields(new));
    let kept = old.iter().filter(|field| new.contains(field)).zip(new.iter().filter(|field| old.contains(field)));
    kept.filter(|(old, new)| old != new).map(|(_, new)| new.0).collect()
}

/// The names that an import gives another meaning. `*` means that any name may have one.
pub fn reimported<'c>(old: &'c Outline, new: &'c Outline) -> BTreeSet<&'c str> {
    let (removed, added) = difference(&old.imports, &new.imports, |import| import);
    let is_wildcard = |import: &&Vec<&str>| import.last() == Some(&"*");
    let package = |import: &[&'c str]| import[..import.len().saturating_sub(1)].to_vec();
    let mut names = BTreeSet::new();
    for (changed, other) in [(&removed, new), (&added, old)] {
        let is_covered = |import: &Vec<&'c str>| {
            let mut wildcards = other.imports.iter().filter(is_wildcard);
            other.imports.contains(import)
                || package(import).join("/") == other.package
                || wildcards.any(|wildcard| package(wildcard) == package(import))
        };
        names.extend(changed.iter().filter(|it| !is_wildcard(it) && !is_covered(it)).filter_map(|it| it.last()));
    }
    // One wildcard for another, as from `javax` to `jakarta`.
    let is_swapped = removed.iter().any(is_wildcard) && added.iter().any(is_wildcard);
    names.extend(is_swapped.then_some("*"));
    names
}
