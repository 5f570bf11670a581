//! MyBatis's mapper files: statements, fragments and result maps, and how they refer to each other.

use crate::formats::xml::{Child, Element};
use crate::formats::{MAX_NESTING, difference};
use std::collections::BTreeSet;

/// The attributes that name another part.
const REFERENCES: &[&str] = &["refid", "resultMap", "parameterMap", "extends", "select"];

/// An element directly below `<mapper>`.
pub struct Part<'m> {
    pub namespace: &'m str,
    pub element: &'m Element,
}

pub fn is_mapper(root: &Element) -> bool {
    root.name == "mapper" && root.attribute("namespace").is_some()
}

pub fn parts(root: &Element) -> Vec<Part<'_>> {
    let namespace = root.attribute("namespace").unwrap_or_default();
    root.elements().filter(|_| is_mapper(root)).map(|element| Part { namespace, element }).collect()
}

/// The full ids of the parts that differ.
pub fn changed(old: &[Part], new: &[Part]) -> BTreeSet<String> {
    let (removed, added) = difference(old, new, |part| (part.namespace, part.element));
    removed.into_iter().chain(added).map(Part::id).collect()
}

pub fn qualified(namespace: &str, id: &str) -> String {
    if id.contains('.') { id.trim().into() } else { format!("{namespace}.{}", id.trim()) }
}

impl Part<'_> {
    /// A part with no id, which is a cache, is named after its element.
    pub fn id(&self) -> String {
        qualified(self.namespace, self.element.attribute("id").unwrap_or("<cache>"))
    }

    pub fn is_statement(&self) -> bool {
        matches!(&*self.element.name, "select" | "insert" | "update" | "delete")
    }

    /// The full ids of the parts that it uses.
    pub fn references(&self, all: &[Part]) -> Vec<String> {
        let attributes = self.element.descendants().into_iter().flat_map(|element| &element.attributes);
        let named = attributes.filter(|(name, _)| REFERENCES.contains(&&**name)).flat_map(|(_, ids)| ids.split(','));
        let mut ids: Vec<String> = named.map(|id| qualified(self.namespace, id)).collect();
        // An id with a variable in it can be any fragment's.
        if ids.iter().any(|id| id.contains("${")) {
            let values = self.element.descendants().into_iter().filter_map(|element| element.attribute("value"));
            ids.extend(values.map(|value| qualified(self.namespace, value)));
            ids.extend(
                all.iter().filter(|it| it.element.name == "sql" && it.namespace == self.namespace).map(Part::id),
            );
        }
        ids.extend(self.is_statement().then(|| qualified(self.namespace, "<cache>")));
        ids
    }

    /// The classes that it names, in full or by an alias.
    pub fn types(&self) -> impl Iterator<Item = &str> {
        const NAMES: &[&str] = &["type", "resultType", "parameterType", "ofType", "javaType", "typeHandler"];
        let attributes = self.element.descendants().into_iter().flat_map(|element| &element.attributes);
        attributes.filter(|(name, _)| NAMES.contains(&&**name)).map(|(_, value)| &**value)
    }

    /// Its SQL, with every branch and with the fragments that it includes.
    pub fn sql<'p>(&self, find: &dyn Fn(&str) -> Vec<&'p Part<'p>>) -> String {
        let mut sql = String::new();
        write(self.namespace, self.element, find, &mut vec![], &mut sql);
        sql
    }
}

fn write<'p>(
    namespace: &str,
    element: &Element,
    find: &dyn Fn(&str) -> Vec<&'p Part<'p>>,
    included: &mut Vec<String>,
    sql: &mut String,
) {
    let mut add = |text: &str| sql.extend([text, "\n"]);
    if matches!(&*element.name, "where" | "set") {
        add(&element.name);
    }
    ["prefix", "open"].into_iter().filter_map(|name| element.attribute(name)).for_each(&mut add);
    if let Some(id) = element.attribute("refid").map(|id| qualified(namespace, id)) {
        let mut text = String::new();
        if included.len() < MAX_NESTING && !included.contains(&id) {
            included.push(id.clone());
            find(&id).into_iter().for_each(|part| write(part.namespace, part.element, find, included, &mut text));
            included.pop();
        }
        for property in element.elements() {
            let [name, value] = ["name", "value"].map(|name| property.attribute(name).unwrap_or_default());
            text = text.replace(&format!("${{{name}}}"), value);
        }
        return add(if text.is_empty() { "${unknown}" } else { &text });
    }
    for child in &element.children {
        match child {
            Child::Text(text) => sql.extend([text, "\n"]),
            Child::Element(inner) => {
                // Each branch may name a table of its own.
                let follows_from = ["from", "into", "update", "join"]
                    .iter()
                    .any(|word| sql.split_whitespace().next_back().is_some_and(|last| last.eq_ignore_ascii_case(word)));
                if follows_from && inner.name != "include" {
                    sql.push_str("${unknown}\n");
                }
                write(namespace, inner, find, included, sql);
            }
        }
    }
    ["suffix", "close"].into_iter().filter_map(|name| element.attribute(name)).for_each(|it| sql.extend([it, "\n"]));
}
