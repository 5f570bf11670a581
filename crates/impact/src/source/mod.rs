//! A Java or Kotlin file as a list of members, so that an edit can be placed in a body or in a declaration.

pub mod diff;
mod java;
mod kotlin;
#[cfg(test)]
mod tests;

pub use br_selector::edits::Token;

use std::ops::RangeInclusive;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Role {
    Type,
    Method,
    Field,
    EnumConstant,
    Initialiser,
}

pub struct Member<'t> {
    pub role: Role,
    /// The type around it, as `Outer$Inner`. Empty at the top level.
    pub owner: String,
    /// Its name first. One declaration can have several fields.
    pub names: Vec<&'t str>,
    /// All of a field, and what precedes the braces of anything else.
    pub head: Vec<Token<'t>>,
    pub body: Vec<Token<'t>>,
}

#[derive(Default)]
pub struct Outline<'t> {
    /// With slashes.
    pub package: String,
    /// The words of each import, with `*` and any alias.
    pub imports: Vec<Vec<&'t str>>,
    pub members: Vec<Member<'t>>,
    /// Whether the brackets do not match or nest too deep, so that the members cannot be trusted.
    pub is_garbled: bool,
}

impl<'t> Outline<'t> {
    pub fn of(text: &'t str, is_kotlin: bool) -> Self {
        let (tokens, mut outline) = (br_selector::edits::tokens(text), Self::default());
        let mut depths = tokens.iter().scan(0, |depth, token| {
            *depth += nesting(token);
            Some(*depth)
        });
        let is_sound = depths.clone().all(|depth| (0..=crate::formats::MAX_NESTING as i32).contains(&depth));
        outline.is_garbled = !is_sound || depths.by_ref().last().is_some_and(|depth| depth != 0);
        match (outline.is_garbled, is_kotlin) {
            (true, _) => {}
            (false, true) => outline.read_kotlin(&tokens, ""),
            (false, false) => outline.read_java(&tokens, ""),
        }
        if let Some(at) = tokens.iter().position(|token| token.text == "package") {
            let is_part = |it: &&Token| it.text != ";" && (!is_kotlin || it.line == tokens[at].line);
            let words = tokens[at + 1..].iter().take_while(is_part).filter(|token| is_word(token.text));
            outline.package = Vec::from_iter(words.map(|token| token.text)).join("/");
        }
        outline
    }

    fn add(&mut self, role: Role, owner: &str, names: Vec<&'t str>, head: &[Token<'t>], body: &[Token<'t>]) {
        self.members.push(Member { role, owner: owner.into(), names, head: head.to_vec(), body: body.to_vec() });
    }

    fn add_import(&mut self, tokens: &[Token<'t>]) {
        let words = tokens.iter().map(|token| token.text).filter(|&text| is_word(text) || text == "*");
        self.imports.push(words.filter(|word| !matches!(*word, "import" | "static" | "as")).collect());
    }

    fn add_enum_constants(&mut self, tokens: &[Token<'t>], owner: &str) {
        for constant in split(tokens, ",") {
            if let Some(name) = bare(constant).into_iter().find(|token| is_word(token.text)) {
                self.add(Role::EnumConstant, owner, vec![name.text], constant, &[]);
            }
        }
    }

    /// The internal name of a type of this file.
    pub fn qualified(&self, nested: &str) -> String {
        if self.package.is_empty() { nested.into() } else { format!("{}/{nested}", self.package) }
    }
}

impl<'t> Member<'t> {
    pub fn name(&self) -> &'t str {
        self.names.first().unwrap_or(&"")
    }

    /// The type that it is, or else that it is in.
    pub fn class(&self) -> String {
        if self.role == Role::Type { nested(&self.owner, self.name()) } else { self.owner.clone() }
    }

    pub fn tokens(&self) -> impl DoubleEndedIterator<Item = &Token<'t>> {
        self.head.iter().chain(&self.body)
    }

    pub fn lines(&self) -> RangeInclusive<u32> {
        self.tokens().next().map_or(0, |first| first.line)..=self.tokens().next_back().map_or(0, |last| last.line)
    }

    pub fn has_modifier(&self, word: &str) -> bool {
        bare(&self.head).iter().take_while(|token| !matches!(token.text, "(" | "=")).any(|token| token.text == word)
    }

    /// Each annotation before its name, with the tokens from the `@` on.
    pub fn annotations(&self) -> Vec<(&'t str, &[Token<'t>])> {
        let (mut found, mut rest) = (vec![], &self.head[..]);
        while let Some(first) = rest.first().filter(|first| !matches!(first.text, "(" | "=")) {
            let (annotation, after) = rest.split_at(annotation_length(rest).max(1));
            let name = annotation.iter().take_while(|token| token.text != "(").last().unwrap_or(first);
            found.extend((annotation.len() > 1).then_some((name.text, annotation)));
            rest = after;
        }
        found
    }
}

fn nested(owner: &str, name: &str) -> String {
    if owner.is_empty() { name.into() } else { format!("{owner}${name}") }
}

pub fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '$'))
}

pub fn texts<'t>(tokens: &[Token<'t>]) -> Vec<&'t str> {
    tokens.iter().map(|token| token.text).collect()
}

fn nesting(token: &Token) -> i32 {
    i32::from(matches!(token.text, "(" | "{" | "[")) - i32::from(matches!(token.text, ")" | "}" | "]"))
}

/// The positions of the tokens that no brackets enclose. The outermost brackets themselves count.
pub fn outside(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    (0..tokens.len()).filter(move |&at| {
        let before = depth;
        depth += nesting(&tokens[at]);
        before == 0 || depth == 0
    })
}

pub fn position(tokens: &[Token], wanted: &[&str]) -> Option<usize> {
    outside(tokens).find(|&at| wanted.contains(&tokens[at].text))
}

pub fn split<'s, 't>(mut tokens: &'s [Token<'t>], separator: &str) -> Vec<&'s [Token<'t>]> {
    let mut pieces = vec![];
    while !tokens.is_empty() {
        let end = position(tokens, &[separator]).unwrap_or(tokens.len());
        pieces.push(&tokens[..end]);
        tokens = tokens.get(end + 1..).unwrap_or_default();
    }
    pieces
}

/// The length of the bracketed group with which the tokens start.
fn group_length(tokens: &[Token]) -> usize {
    outside(tokens).nth(1).map_or(tokens.len(), |close| close + 1)
}

/// What the first parentheses outside any annotation enclose.
pub fn in_parentheses<'s, 't>(mut tokens: &'s [Token<'t>]) -> &'s [Token<'t>] {
    while tokens.first().is_some_and(|first| first.text != "(") {
        tokens = &tokens[annotation_length(tokens).max(1)..];
    }
    tokens.get(1..group_length(tokens).saturating_sub(1)).unwrap_or_default()
}

/// 0 unless the tokens start with an annotation.
fn annotation_length(tokens: &[Token]) -> usize {
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
    if text(0) != "@" || text(1) == "interface" || !is_word(text(1)) {
        return 0;
    }
    let mut length = 2;
    while matches!(text(length), "." | ":") && is_word(text(length + 1)) {
        length += 2;
    }
    length + if text(length) == "(" { group_length(&tokens[length..]) } else { 0 }
}

/// The tokens without any annotations.
pub fn bare<'t>(mut tokens: &[Token<'t>]) -> Vec<Token<'t>> {
    let mut kept = vec![];
    while let Some(&first) = tokens.first() {
        let length = annotation_length(tokens);
        kept.extend((length == 0 && first.text != " ").then_some(first));
        tokens = &tokens[length.max(1)..];
    }
    kept
}
