//! The tables that SQL names. It is read as tokens, since neither MyBatis's dynamic statements nor every dialect's
//! DDL fit a grammar.

pub mod migration;
pub mod mybatis;
#[cfg(test)]
mod tests;

use sqlparser::dialect::{Dialect, GenericDialect, MySqlDialect};
use sqlparser::tokenizer::{Token, Tokenizer};
use std::collections::BTreeSet;

/// Stands for a table whose name is not known.
pub const ANY_TABLE: &str = "__any__";

#[derive(Default, PartialEq, Debug)]
pub struct Usage {
    /// In lower case, without a schema.
    pub tables: Vec<String>,
    /// Whether it deletes or updates, so that foreign keys into its tables matter.
    pub changes_rows: bool,
}

/// Without white space and comments, each with its line.
fn tokens(sql: &str) -> Vec<(Token, u64)> {
    // Only MySQL has backslashes in strings and `#` comments.
    let is_mysql = sql.contains('`') || sql.lines().any(|line| line.trim_start().starts_with('#'));
    let mut dialects: [&dyn Dialect; 2] = [&GenericDialect, &MySqlDialect {}];
    dialects.rotate_left(is_mysql.into());
    let read = |dialect, sql: &str| Tokenizer::new(dialect, sql).tokenize_with_location().ok();
    // A piece of a statement can end inside a quote.
    let words = || sql.replace(|c: char| !c.is_alphanumeric() && !"_.,;()\n".contains(c), " ");
    let all = dialects.into_iter().find_map(|dialect| read(dialect, sql)).or_else(|| read(&GenericDialect, &words()));
    let all = all.into_iter().flatten().filter(|each| !matches!(each.token, Token::Whitespace(_)));
    all.map(|each| (each.token, each.span.start.line)).collect()
}

/// A word without quotes, in upper case. Empty for any other token.
fn keyword(token: &Token) -> String {
    match token {
        Token::Word(word) if word.quote_style.is_none() => word.value.to_uppercase(),
        _ => String::new(),
    }
}

fn identifier(token: &Token) -> Option<String> {
    let name = match token {
        Token::Word(word) => word.value.to_lowercase(),
        Token::DoubleQuotedString(name) => name.to_lowercase(),
        _ => return None,
    };
    Some(if name.contains(ANY_TABLE) { ANY_TABLE.into() } else { name })
}

/// The last part of the dotted name with which the tokens start, and the tokens after it.
fn name(mut tokens: &[Token]) -> Option<(String, &[Token])> {
    loop {
        match tokens {
            [_, Token::Period, rest @ ..] => tokens = rest,
            [Token::LBracket, name, Token::RBracket, rest @ ..] if rest.first() == Some(&Token::Period) => {
                tokens = identifier(name).map(|_| &rest[1..])?;
            }
            [Token::LBracket, name, Token::RBracket, rest @ ..] | [name, rest @ ..] => {
                return Some((identifier(name)?, rest));
            }
            [] => return None,
        }
    }
}

/// Replaces MyBatis's `#{value}` and `${text}`, and the marks of a concatenation or a format.
fn without_parameters(sql: &str) -> String {
    let mut pieces = sql.split('{');
    let mut plain = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        match (plain.chars().last(), piece.split_once('}')) {
            (Some(mark @ ('#' | '$')), Some((_, rest))) => {
                plain.pop();
                plain.extend([if mark == '$' { ANY_TABLE } else { " 0 " }, rest]);
            }
            _ => plain.extend([" ", piece]),
        }
    }
    plain.replace('\u{1}', ANY_TABLE).replace("%s", ANY_TABLE)
}

/// Whether a script is for code to run with values of its own, and no migration.
pub fn is_query(script: &str) -> bool {
    let all = tokens(script);
    let has = |words: &[&str]| all.iter().any(|(token, _)| words.contains(&&*keyword(token)));
    let has_parameters =
        all.iter().any(|(token, _)| matches!(token, Token::Placeholder(_) | Token::Colon | Token::Question));
    !has(&["CREATE", "ALTER", "DROP"]) && (has_parameters || !has(&["INSERT", "UPDATE", "DELETE", "MERGE"]))
}

impl Usage {
    pub fn of(sql: &str) -> Self {
        Self::in_tokens(&Vec::from_iter(tokens(&without_parameters(sql)).into_iter().map(|(token, _)| token)))
    }

    /// Like [`Usage::of`], for a string that may be anything.
    pub fn of_string(text: &str) -> Self {
        let words: BTreeSet<String> = text.split(|c: char| !c.is_alphabetic()).map(str::to_uppercase).collect();
        let has = |word: &str| words.contains(word);
        let pairs = [("SELECT", "FROM"), ("DELETE", "FROM"), ("UPDATE", "SET"), ("INSERT", "INTO"), ("JOIN", "ON")];

        if pairs.iter().any(|(verb, clause)| has(verb) && has(clause)) {
            return Self::of(text);
        }
        // A piece of a statement counts only with its table's name, since a message can begin alike.
        let first = text.split_whitespace().next().unwrap_or_default().to_uppercase();
        let is_piece = ["FROM", "JOIN", "LEFT", "INNER", "MERGE", "REPLACE", "TRUNCATE", "UPDATE"].contains(&&*first);
        let mut usage = if is_piece { Self::of(text) } else { Self::default() };
        usage.tables.retain(|table| table != ANY_TABLE);
        usage
    }

    fn in_tokens(tokens: &[Token]) -> Self {
        let mut usage = Self::default();
        // For each open parenthesis, whether a comma there leads to another table.
        let (mut in_list, mut is_next) = (vec![false], false);
        for (at, token) in tokens.iter().enumerate() {
            let (word, depth) = (keyword(token), in_list.len() - 1);
            let before = at.checked_sub(1).map(|before| keyword(&tokens[before])).unwrap_or_default();
            usage.changes_rows |= matches!(&*word, "DELETE" | "UPDATE" | "TRUNCATE" | "MERGE" | "REPLACE");
            match (token, &*word) {
                (Token::LParen, _) => in_list.push(is_next),
                (Token::RParen, _) => (_, is_next) = (in_list.pop_if(|_| depth > 0), false),
                (Token::Comma, _) => is_next = in_list[depth],
                (_, "CALL" | "EXEC" | "EXECUTE") if at <= 1 => usage.tables.push(ANY_TABLE.into()),
                (_, "UPDATE") if matches!(&*before, "FOR" | "KEY" | "DO" | "ON") => in_list[depth] = false,
                (_, "FROM" | "JOIN" | "STRAIGHT_JOIN" | "UPDATE" | "USING") => (in_list[depth], is_next) = (true, true),
                (_, "INTO" | "INSERT" | "DELETE" | "TRUNCATE") => is_next = true,
                (_, "ONLY" | "LATERAL" | "IGNORE" | "LOW_PRIORITY" | "ALL" | "TABLE" | "OR" | "REPLACE") => {}
                (_, "SELECT" | "WHERE" | "SET" | "VALUES" | "BY" | "HAVING" | "LIMIT" | "RETURNING" | "WITH") => {
                    // SQL Server writes a table's hints after `WITH`.
                    in_list[depth] &= word == "WITH" && !is_next;
                    is_next = false;
                }
                _ if std::mem::take(&mut is_next) => usage.tables.extend(name(&tokens[at..]).map(|(name, _)| name)),
                _ => {}
            }
        }
        // The name follows in another string.
        usage.tables.extend(is_next.then(|| ANY_TABLE.into()));
        usage
    }
}
