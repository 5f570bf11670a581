//! The tables that a change to a schema script or a Liquibase change log touches.

use super::{ANY_TABLE, Usage, identifier, keyword, name, tokens};
use crate::formats::settings::Setting;
use crate::formats::{difference, xml::Element};
use sqlparser::tokenizer::Token;
use std::collections::BTreeMap;

#[derive(Default, PartialEq, Debug)]
pub struct Touched {
    pub line: Option<u64>,
    /// [`ANY_TABLE`] if the statement is not understood.
    pub tables: Vec<String>,
    /// Those that a foreign key refers to.
    pub referenced: Vec<String>,
}

struct Statement {
    tokens: Vec<Token>,
    line: u64,
}

fn statements(script: &str) -> Vec<Statement> {
    let all = tokens(script);
    // Oracle and SQL Server end a statement with a line of its own.
    let is_end = |at: usize| {
        let is_alone = [at.wrapping_sub(1), at + 1].iter().all(|&it| all.get(it).is_none_or(|it| it.1 != all[at].1));
        all[at].0 == Token::SemiColon || (is_alone && (all[at].0 == Token::Div || keyword(&all[at].0) == "GO"))
    };
    let (mut statements, mut is_open) = (Vec::<Statement>::new(), false);
    for (at, (token, line)) in all.iter().enumerate() {
        // Liquibase needs no semicolon between change sets.
        let is_first_on_line = at == 0 || all[at - 1].1 != *line;
        let next = || all.get(at + 1).map(|next| keyword(&next.0)).unwrap_or_default();
        is_open &= !is_first_on_line
            || !matches!(
                (&*keyword(token), &*next()),
                ("CREATE", _) | ("ALTER" | "DROP", "TABLE") | ("INSERT", "INTO") | ("DELETE", "FROM")
            );
        match statements.last_mut() {
            _ if is_end(at) => is_open = false,
            Some(open) if is_open => open.tokens.push(token.clone()),
            _ => (_, is_open) = (statements.push(Statement { tokens: vec![token.clone()], line: *line }), true),
        }
    }
    statements
}

impl Statement {
    fn words(&self) -> Vec<String> {
        self.tokens.iter().map(keyword).collect()
    }

    /// The kind of object that DDL is about, and its position.
    fn object(&self) -> Option<(usize, String)> {
        const KINDS: &str =
            "TABLE VIEW INDEX TRIGGER SEQUENCE FUNCTION PROCEDURE TYPE SCHEMA DATABASE EXTENSION USER ROLE";
        self.words().into_iter().enumerate().find(|(_, word)| KINDS.split(' ').any(|kind| kind == word))
    }

    /// The names in the list after a position.
    fn names_after(&self, at: usize) -> Vec<String> {
        let is_noise = |token: &&Token| matches!(&*keyword(token), "IF" | "NOT" | "EXISTS" | "ONLY" | "TABLE");
        let mut rest = &self.tokens[at + 1 + self.tokens[at + 1..].iter().take_while(is_noise).count()..];
        let mut names = vec![];
        while let Some((found, after)) = name(rest) {
            names.push(found);
            rest = after.strip_prefix(&[Token::Comma]).unwrap_or_default();
        }
        names
    }

    fn after_each(&self, wanted: &str) -> Vec<String> {
        let positions = self.words().into_iter().enumerate().filter(|(_, word)| word == wanted);
        positions.flat_map(|(at, _)| self.names_after(at)).collect()
    }

    fn touched(&self, is_added: bool) -> Touched {
        let words = self.words();
        let object = self.object().filter(|_| matches!(&*words[0], "CREATE" | "ALTER" | "DROP" | "RENAME"));
        let mut tables = match (&*words[0], object.as_ref().map(|(at, kind)| (*at, &**kind))) {
            ("COMMENT" | "COMMIT" | "START" | "USE" | "LOCK" | "UNLOCK" | "ANALYZE", _) => return Touched::default(),
            ("BEGIN" | "END", _) if words.len() <= 2 => return Touched::default(),
            ("SET" | "GRANT", _) if is_added => return Touched::default(),
            (_, Some((at, "TABLE" | "VIEW"))) => [self.names_after(at), self.after_each("TO")].concat(),
            (_, Some((_, "INDEX" | "TRIGGER"))) => self.after_each("ON").into_iter().take(1).collect(),
            // Nothing can have used what did not exist.
            ("CREATE", Some(_)) if is_added && words[1] != "OR" => return Touched::default(),
            ("TRUNCATE", _) => self.names_after(0),
            ("INSERT" | "REPLACE" | "MERGE", _) => self.after_each("INTO"),
            ("UPDATE" | "DELETE" | "WITH", _) => Usage::in_tokens(&self.tokens).tables,
            _ => vec![],
        };
        // A placeholder, as in `${prefix}orders`, hides the name.
        let is_hidden = self
            .tokens
            .windows(2)
            .take(8)
            .any(|pair| pair[1] == Token::LBrace || identifier(&pair[1]).is_some_and(|name| name.contains("${")));
        if tables.is_empty() || is_hidden {
            tables = vec![ANY_TABLE.into()];
        }
        Touched { line: is_added.then_some(self.line), tables, referenced: self.after_each("REFERENCES") }
    }
}

pub fn in_script(old: &str, new: &str) -> Vec<Touched> {
    let (old, new) = (statements(old), statements(new));
    let (removed, added) = difference(&old, &new, |statement| &statement.tokens);
    let added = added.into_iter().map(|statement| statement.touched(true));
    added.chain(removed.into_iter().map(|statement| statement.touched(false))).collect()
}

/// Pairs of a table, and a view that reads it or a table whose trigger uses it.
pub fn dependants(script: &str) -> Vec<(String, String)> {
    let mut pairs = vec![];
    let upper = script.to_uppercase();
    if upper.contains("VIEW") || upper.contains("TRIGGER") {
        for statement in statements(script) {
            if statement.object().is_some_and(|(_, kind)| kind == "VIEW" || kind == "TRIGGER") {
                let used = Usage::in_tokens(&statement.tokens).tables;
                for dependant in statement.touched(true).tables.into_iter().filter(|name| name != ANY_TABLE) {
                    pairs.extend(used.iter().map(|table| (table.clone(), dependant.clone())));
                }
            }
        }
    }
    pairs
}

/// One entry of a change log: each of its values, under the name of its attribute or element.
pub type ChangeSet = Vec<(String, String)>;

pub fn change_sets_in_xml(root: &Element) -> Option<Vec<ChangeSet>> {
    let values =
        |element: &Element| [vec![(element.name.clone(), element.text())], element.attributes.clone()].concat();
    let sets = root.elements().map(|entry| entry.descendants().into_iter().flat_map(values).collect());
    (root.name == "databaseChangeLog").then(|| sets.collect())
}

pub fn change_sets_in_yaml(settings: &[Setting]) -> Option<Vec<ChangeSet>> {
    let mut sets = BTreeMap::<_, ChangeSet>::new();
    for Setting { key, value, .. } in settings {
        let Some((position, key)) = key.strip_prefix("databaseChangeLog.").and_then(|it| it.split_once('.')) else {
            continue;
        };
        let set = sets.entry(position).or_default();
        let (parents, last) = key.rsplit_once('.').unwrap_or(("", key));
        set.extend(parents.split('.').map(|parent| (parent.into(), String::new())));
        set.push((last.into(), value.clone()));
    }
    (!sets.is_empty()).then(|| sets.into_values().collect())
}

pub fn in_change_log(old: &[ChangeSet], new: &[ChangeSet]) -> Vec<Touched> {
    let (removed, added) = difference(old, new, |set| set);
    let touched = |set: &ChangeSet, is_added: bool| {
        let mut all = Touched::default();
        for (key, value) in set {
            match &**key {
                "referencedTableName" => all.referenced.push(value.to_lowercase()),
                "sql" => all.tables.extend(in_script("", value).into_iter().flat_map(|touched| touched.tables)),
                _ if value.contains("${") && key.ends_with("ableName") => all.tables.push(ANY_TABLE.into()),
                _ if key.ends_with("ableName") || key.ends_with("iewName") => all.tables.push(value.to_lowercase()),
                _ => {}
            }
        }
        // A file that is newly included is a change of its own.
        let is_harmless =
            |key: &str| matches!(key, "include" | "includeAll" | "sqlFile" | "tagDatabase" | "createSequence");
        if all.tables.is_empty() && !(is_added && set.iter().any(|(key, _)| is_harmless(key))) {
            all.tables.push(ANY_TABLE.into());
        }
        all
    };
    let added = added.into_iter().map(|set| touched(set, true));
    added.chain(removed.into_iter().map(|set| touched(set, false))).collect()
}
