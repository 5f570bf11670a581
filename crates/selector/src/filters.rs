//! A selection in the words of Maven's and Gradle's own test filters. These cannot name every test exactly; where they
//! cannot, more tests run. `None` stands for "no usable index", so that every test runs.

use crate::{Selection, Verdict};
use br_index::Name;
use std::collections::{BTreeMap, BTreeSet};

/// Both tools read an empty filter as "all tests", so "none" is a name that matches nothing.
const NOTHING: &str = "brselect.NothingToRun";

/// The known tests of one top-level class, over all tasks.
#[derive(Default)]
struct Unit<'s> {
    tests: Vec<&'s Verdict>,
    is_open: bool,
}

impl<'s> Unit<'s> {
    fn selected(&self) -> impl Iterator<Item = &'s Verdict> {
        self.tests.iter().copied().filter(|verdict| verdict.runs())
    }

    /// The methods to run, unless the class must run whole. Method filters drop nested tests and misread odd names.
    fn methods(&self) -> Option<BTreeSet<&'s str>> {
        let is_whole =
            self.is_open || self.tests.iter().all(|verdict| verdict.runs()) || !self.selected().all(is_nameable);
        (!is_whole).then(|| self.selected().map(|verdict| &*verdict.name.method).collect())
    }
}

fn is_nameable(verdict: &Verdict) -> bool {
    let name = &verdict.name;
    name.class == name.unit
        && verdict.is_plain()
        && !name.method.is_empty()
        && name.method.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn units<'s>(selections: &'s [Selection]) -> BTreeMap<&'s Name, Unit<'s>> {
    let mut units: BTreeMap<&Name, Unit> = BTreeMap::new();
    for selection in selections {
        selection.existing().for_each(|(_, verdict)| units.entry(&verdict.name.unit).or_default().tests.push(verdict));
        selection.open.keys().for_each(|unit| units.entry(unit).or_default().is_open = true);
    }
    units
}

/// The classes with something to run, each whole or with its methods. `None` if a test to run belongs to no class.
fn to_run<'s>(selections: &'s [Selection]) -> Option<Vec<(String, Unit<'s>)>> {
    let units = units(selections).into_iter().filter(|(_, unit)| unit.is_open || unit.selected().next().is_some());
    units.map(|(name, unit)| (!name.is_empty()).then(|| (name.replace('/', "."), unit))).collect()
}

/// A value for `-Dtest` or `-Dit.test`.
pub fn maven(selections: Option<&[Selection]>, is_failsafe: bool) -> String {
    let Some(units) = selections.and_then(to_run) else {
        return if is_failsafe { "IT*,*IT,*ITCase" } else { "Test*,*Test,*Tests,*TestCase" }.into();
    };
    let has_methods = units.iter().any(|(_, unit)| unit.methods().is_some());
    let patterns = units.iter().flat_map(|(class, unit)| match unit.methods() {
        Some(methods) => BTreeSet::from([format!("{class}#{}", Vec::from_iter(methods).join("+"))]),
        None => {
            let classes = unit.tests.iter().map(|verdict| verdict.name.class.replace('/', "."));
            let unknown = (unit.is_open && has_methods).then(|| format!("{class}$*"));
            classes.chain([class.clone()]).chain(unknown).collect()
        }
    });
    Some(patterns.collect::<Vec<_>>().join(",")).filter(|value| !value.is_empty()).unwrap_or_else(|| NOTHING.into())
}

/// The lines of a Surefire `excludesFile`.
pub fn excludes(selections: Option<&[Selection]>) -> Vec<String> {
    let units = units(selections.unwrap_or_default());
    let tests = || units.values().flat_map(|unit| &unit.tests);
    // One line that names a method makes Surefire drop every nested test.
    let may_name_methods =
        tests().all(|verdict| verdict.name.class == verdict.name.unit) && !units.values().any(|unit| unit.is_open);
    let mut lines = vec![];
    for (class, unit) in units.iter().filter(|(class, unit)| !unit.is_open && !class.is_empty()) {
        if unit.selected().next().is_none() && !units.contains_key(&Name::from("")) {
            lines.push(format!("{class}.class"));
        } else if let Some(selected) = unit.methods().filter(|_| may_name_methods) {
            let skipped = unit.tests.iter().filter(|verdict| is_nameable(verdict)).map(|verdict| &*verdict.name.method);
            let skipped: BTreeSet<&str> = skipped.filter(|method| !selected.contains(method)).collect();
            lines.extend(skipped.into_iter().map(|method| format!("{class}.class#{method}")));
        }
    }
    // Any exclude replaces this default one, which must stay unless the pom had replaced it already.
    lines.extend((!lines.is_empty() && !tests().any(|verdict| verdict.is_static_nested())).then(|| "**/*$*".into()));
    lines
}

/// Patterns for Gradle's `--tests`.
pub fn gradle(selections: Option<&[Selection]>) -> Vec<String> {
    let Some(units) = selections.and_then(to_run) else { return vec!["*".into()] };
    let patterns = units.iter().flat_map(|(class, unit)| match unit.methods() {
        Some(methods) => methods.into_iter().map(|method| format!("{class}.{method}")).collect(),
        None if unit.tests.iter().any(|verdict| verdict.is_static_nested()) => vec![format!("{class}*")],
        None => vec![class.clone()],
    });
    Some(patterns.collect::<Vec<_>>()).filter(|patterns| !patterns.is_empty()).unwrap_or_else(|| vec![NOTHING.into()])
}
