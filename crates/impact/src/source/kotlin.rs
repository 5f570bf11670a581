//! The members of a Kotlin file or class. Nothing ends one but the start of the next.

use super::{Outline, Role, Token, annotation_length, bare, group_length, is_word, nested, outside, position};

const MODIFIERS: &str = "public private protected internal open final abstract sealed override lateinit const inline \
    value data enum annotation inner companion suspend tailrec operator infix external expect actual";

/// The position of the keyword, if the tokens start a member.
fn keyword(tokens: &[Token]) -> Option<usize> {
    let (text, mut at) = (|at: usize| tokens.get(at).map_or("", |token| token.text), 0);
    loop {
        match (text(at), text(at + 1)) {
            ("@", _) => at += Some(annotation_length(&tokens[at..])).filter(|&length| length > 0)?,
            ("fun", "interface") => at += 1,
            ("fun", "(") => return None,
            ("object", ":" | "{") if at == 0 => return None,
            ("init", "{") | ("constructor", "(") => return Some(at),
            ("fun" | "val" | "var" | "class" | "interface" | "object" | "typealias" | "import" | "package", _) => {
                return Some(at);
            }
            (word, _) if !word.is_empty() && MODIFIERS.split(' ').any(|modifier| modifier == word) => at += 1,
            _ => return None,
        }
    }
}

impl<'t> Outline<'t> {
    pub(super) fn read_kotlin(&mut self, tokens: &[Token<'t>], owner: &str) {
        let mut starts: Vec<(usize, usize)> = vec![];
        for at in outside(tokens) {
            let is_first = at == 0 || tokens[at - 1].line != tokens[at].line || tokens[at - 1].text == ";";
            let open = starts.last().map(|&(_, keyword)| keyword);
            if let Some(found) =
                (is_first && open.is_none_or(|open| open < at)).then(|| keyword(&tokens[at..])).flatten()
            {
                // A primary constructor can stand on a line of its own.
                let is_head =
                    |open: usize| tokens[open].text == "class" && position(&tokens[open..at], &["{"]).is_none();
                if tokens[at + found].text != "constructor" || !open.is_some_and(is_head) {
                    starts.push((at, at + found));
                }
            }
        }
        self.add_enum_constants(&tokens[..starts.first().map_or(tokens.len(), |first| first.0)], owner);
        for (number, &(start, keyword)) in starts.iter().enumerate() {
            let end = starts.get(number + 1).map_or(tokens.len(), |next| next.0);
            self.add_kotlin(&tokens[start..end], keyword - start, owner);
        }
    }

    fn add_kotlin(&mut self, member: &[Token<'t>], keyword: usize, owner: &str) {
        let rest = bare(&member[keyword + 1..]);
        // The last word before the parameters or the type, outside any type arguments.
        let last_word = |ends: &[&str]| {
            let (mut depth, mut name) = (0, None);
            for token in &rest {
                depth += i32::from(token.text == "<") - i32::from(token.text == ">");
                if depth <= 0 && name.is_some() && ends.contains(&token.text) {
                    break;
                }
                name = Some(token.text).filter(|text| depth == 0 && is_word(text)).or(name);
            }
            Vec::from_iter(name)
        };
        let split = |marks: &[&str]| member.split_at(position(member, marks).unwrap_or(member.len()));
        match member[keyword].text {
            "package" if keyword == 0 => {}
            "package" => self.add(Role::Type, owner, vec![], member, &[]),
            "import" => self.add_import(member),
            "val" | "var" | "typealias" => {
                self.add(Role::Field, owner, last_word(&[":", "=", "by", "get", ";"]), member, &[]);
            }
            "init" => self.add(Role::Initialiser, owner, vec![], split(&["{"]).0, split(&["{"]).1),
            kind @ ("fun" | "constructor") => {
                let names = if kind == "fun" {
                    last_word(&["("])
                } else {
                    owner.rsplit('$').take(1).map(|_| "constructor").collect()
                };
                let (head, body) = split(&["{", "="]);
                self.add(Role::Method, owner, names, head, body);
            }
            _ => {
                let name = rest.iter().map(|token| token.text).find(|&text| text != "`").filter(|text| is_word(text));
                let (name, (head, body)) = (name.unwrap_or("Companion"), split(&["{"]));
                let (inside, after) = body.split_at(group_length(body));
                self.add(Role::Type, owner, vec![name], &[head, after].concat(), &[]);
                self.read_kotlin(
                    inside.get(1..inside.len().saturating_sub(1)).unwrap_or_default(),
                    &nested(owner, name),
                );
            }
        }
    }
}
