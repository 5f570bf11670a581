//! Annotations as Spring reads them: one that carries others stands for them too, and can set their elements.

use super::{Declared, ModuleId, Program, simple_name};
use br_classfile::{Applied, Name, Value};

/// A name with no package matches in any package, as `javax` and `jakarta` need. One that ends in `/` is a package.
pub fn is_one_of(class: &str, names: &[&str]) -> bool {
    let simple = simple_name(class);
    names.iter().any(|&name| name == simple || name == class || (name.ends_with('/') && class.starts_with(name)))
}

pub fn find<'a>(annotations: &'a [Applied], names: &[&str]) -> Option<&'a Applied> {
    annotations.iter().find(|annotation| is_one_of(&annotation.class, names))
}

pub fn has(annotations: &[Applied], names: &[&str]) -> bool {
    find(annotations, names).is_some()
}

/// The strings and classes in the named elements, or in all if none is named, through arrays and nested annotations.
fn leaves<'a>(annotation: &'a Applied, elements: &[&str]) -> Vec<&'a Value> {
    fn add<'a>(value: &'a Value, all: &mut Vec<&'a Value>) {
        match value {
            Value::List(values) => values.iter().for_each(|value| add(value, all)),
            Value::Annotation(nested) => all.extend(leaves(nested, &[])),
            _ => all.push(value),
        }
    }
    let mut all = vec![];
    let wanted = annotation.elements.iter().filter(|(name, _)| elements.is_empty() || elements.contains(&&**name));
    wanted.for_each(|(_, value)| add(value, &mut all));
    all
}

pub fn texts<'a>(annotation: &'a Applied, elements: &[&str]) -> Vec<&'a str> {
    let text = |value: &'a Value| if let Value::Text(text) = value { Some(&**text) } else { None };
    leaves(annotation, elements).into_iter().filter_map(text).collect()
}

pub fn classes<'a>(annotation: &'a Applied, elements: &[&str]) -> Vec<&'a str> {
    let class = |value: &'a Value| if let Value::Class(name) = value { Some(&**name) } else { None };
    leaves(annotation, elements).into_iter().filter_map(class).filter(|name| !name.is_empty()).collect()
}

impl Declared {
    /// With those of a method's parameters.
    pub fn all(&self) -> impl Iterator<Item = &Applied> {
        self.annotations.iter().chain(&self.written.parameters)
    }
}

pub(super) fn compose_all(program: &mut Program) {
    for id in 0..program.types.len() {
        let each = &program.types[id];
        let members = each.fields.iter().chain(&each.methods).chain([&each.declared]);
        let composed: Vec<_> = members.map(|it| compose(program, each.module, &it.written.annotations)).collect();
        let each = &mut program.types[id];
        let members = each.fields.iter_mut().chain(&mut each.methods).chain([&mut each.declared]);
        members.zip(composed).for_each(|(member, annotations)| member.annotations = annotations);
    }
}

/// A value for an element of an annotation further down. With no annotation named, it is for any of them.
#[derive(Clone)]
struct Alias {
    annotation: Option<Name>,
    element: Name,
    value: Value,
}

fn compose(program: &Program, module: ModuleId, written: &[Applied]) -> Vec<Applied> {
    let mut all: Vec<(Applied, Vec<Alias>)> = written.iter().map(|each| (each.clone(), vec![])).collect();
    let mut next = 0;
    while let Some((annotation, inherited)) = all.get(next) {
        let (carried, mut aliases) = match program.find(module, &annotation.class).map(|id| &program.types[id]) {
            Some(own) => (own.declared.written.annotations.clone(), aliases_of(own, annotation)),
            None => (Vec::from_iter(shortcut(annotation)), vec![]),
        };
        aliases.extend(inherited.iter().cloned());
        for mut meta in carried {
            if meta.class.starts_with("java/lang/") || all.iter().any(|(known, _)| known.class == meta.class) {
                continue;
            }
            for alias in aliases.iter().filter(|alias| alias.annotation.as_ref().is_none_or(|it| *it == meta.class)) {
                let is_path = |element: &str| matches!(element, "value" | "path");
                meta.elements.retain(|(name, _)| *name != alias.element && !(is_path(name) && is_path(&alias.element)));
                meta.elements.push((alias.element.clone(), alias.value.clone()));
            }
            all.push((meta, aliases.clone()));
        }
        next += 1;
    }
    all.into_iter().map(|(annotation, _)| annotation).collect()
}

/// Defaults come first, so that what is written wins.
fn aliases_of(own: &super::Type, annotation: &Applied) -> Vec<Alias> {
    let mut aliases = vec![];
    for (element, declared) in own.class.methods.iter().zip(&own.methods) {
        let written = |name: &str| annotation.elements.iter().find(|it| *it.0 == *name).map(|it| &it.1);
        let alias = find(&declared.written.annotations, &["AliasFor"]);
        let name = alias.and_then(|alias| texts(alias, &["value", "attribute"]).pop()).unwrap_or(&element.name);
        let target = alias.and_then(|alias| classes(alias, &["annotation"]).pop());
        // With no annotation named, an alias is another name for an element of the same one.
        let given = written(&element.name).or_else(|| written(name).filter(|_| target.is_none()));
        let is_empty = |value: &&Value| *value == &Value::List(vec![]) || *value == &Value::Text(String::new());
        let Some(value) = given.or(declared.written.constant.as_ref()).filter(|it| !is_empty(it)) else { continue };
        let element = if target.is_some() { name.into() } else { element.name.clone() };
        if target.is_some() || &*element != "value" {
            let alias = Alias { annotation: target.map(Name::from), element, value: value.clone() };
            aliases.insert(if given.is_some() { aliases.len() } else { 0 }, alias);
        }
    }
    aliases
}

/// What Spring's own `@GetMapping`, `@PostExchange` and so on stand for.
fn shortcut(annotation: &Applied) -> Option<Applied> {
    let name = simple_name(&annotation.class);
    let verb = name.strip_suffix("Mapping").or_else(|| name.strip_suffix("Exchange"))?;
    let method = match verb {
        "Get" | "Post" | "Put" | "Delete" | "Patch" => Some(("method".into(), Value::Text(verb.to_uppercase()))),
        "Http" => None,
        _ => return None,
    };
    let elements = annotation.elements.iter().cloned().chain(method).collect();
    Some(Applied { class: "org/springframework/web/bind/annotation/RequestMapping".into(), elements })
}
