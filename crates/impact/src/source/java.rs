//! The members of a Java type.

use super::{Outline, Role, Token, bare, group_length, is_word, nested, outside, position, texts};

impl<'t> Outline<'t> {
    pub(super) fn read_java(&mut self, mut tokens: &[Token<'t>], owner: &str) {
        while !tokens.is_empty() {
            let stop = position(tokens, &[";", "{", "="]).unwrap_or(tokens.len() - 1);
            let end = match tokens[stop].text {
                "=" => position(tokens, &[";"]).map_or(tokens.len(), |end| end + 1),
                "{" => stop + group_length(&tokens[stop..]),
                _ => stop + 1,
            };
            let (member, rest) = tokens.split_at(end);
            self.add_java(member, stop, owner);
            tokens = rest;
        }
    }

    /// `stop` is where the declaration's name and parameters are over.
    fn add_java(&mut self, member: &[Token<'t>], stop: usize, owner: &str) {
        let (head, body) = member.split_at(stop);
        let words = texts(&bare(head));
        let is_block = member[stop].text == "{";
        let keyword = (0..words.len()).take_while(|&at| words[at] != "(").find(|&at| {
            matches!(words[at], "class" | "interface" | "enum" | "record")
                && words.get(at + 1).is_some_and(|it| is_word(it))
        });
        let name = words.iter().position(|&word| word == "(").and_then(|at| words[..at].last());
        match (words.first(), keyword, name) {
            (Some(&"import"), ..) => self.add_import(head),
            (Some(&"package"), ..) if head.len() == words.len() => {}
            (None, ..) if !is_block => {}
            (_, Some(keyword), _) if is_block => {
                let inner = nested(owner, words[keyword + 1]);
                self.add(Role::Type, owner, vec![words[keyword + 1]], head, &[]);
                let mut inside = body.get(1..body.len() - 1).unwrap_or_default();
                if words[keyword] == "enum" {
                    let constants;
                    (constants, inside) = inside.split_at(position(inside, &[";"]).unwrap_or(inside.len()));
                    self.add_enum_constants(constants, &inner);
                }
                self.read_java(inside, &inner);
            }
            // The default of an annotation's element is no body.
            (_, _, Some(name)) if !is_block || words.last() == Some(&"default") => {
                self.add(Role::Method, owner, vec![name], member, &[]);
            }
            (_, _, Some(name)) => self.add(Role::Method, owner, vec![name], head, body),
            // A record's compact constructor.
            _ if is_block && words.last().is_some_and(|&last| last != "static") => {
                self.add(Role::Method, owner, words.last().into_iter().copied().collect(), head, body);
            }
            _ if is_block => self.add(Role::Initialiser, owner, vec![], head, body),
            _ => {
                let listed = outside(member).filter(|&at| member[at].text == "," && at > 0 && at + 1 < member.len());
                let others = listed.flat_map(|at| [Some(at + 1), (at < stop).then_some(at - 1)]).flatten();
                let last = words.iter().copied().rfind(|word| is_word(word));
                let names = last.into_iter().chain(others.map(|at| member[at].text));
                self.add(Role::Field, owner, names.collect(), member, &[]);
            }
        }
    }
}
