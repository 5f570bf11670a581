//! The JUnit 4 tests that cannot be left out without harm to a selected one.

use crate::catalog::Catalog;
use crate::reason::Cause;
use crate::selection::{Selection, Verdict};
use br_classfile::{Class, Name};
use br_index::TaskIndex;
use std::collections::BTreeSet;

const VINTAGE: &str = "[engine:junit-vintage]";

pub fn add_inseparable(selection: &mut Selection, index: &TaskIndex) {
    if selection.verdicts.keys().any(|id| id.contains(VINTAGE) || id.starts_with("[engine:junit4]")) {
        add_strict_siblings(selection, index);
        add_namesakes(selection);
    }
}

/// Mockito's strict runner fails a class that has an unused stub, but only if all of the class has run.
fn add_strict_siblings(selection: &mut Selection, index: &TaskIndex) {
    const RUNNER: &str = "/MockitoJUnitRunner";
    let catalog = Catalog::reading(index, &|_| None);
    let is_strict =
        |class: &Class| class.metadata.mentions.iter().any(|name| name.contains(RUNNER) && !name.ends_with("$Silent"));
    let declaring = catalog.mentioning(RUNNER).into_iter().filter(|recorded| is_strict(recorded.class));
    let declaring: BTreeSet<&Name> = declaring.map(|recorded| &recorded.class.name).collect();
    let inherits = |class: &Name| {
        let parent = |class: &Name| catalog.versions(class).last()?.class.supertypes.first().cloned();
        std::iter::successors(Some(class.clone()), parent).take(64).any(|class| declaring.contains(&class))
    };
    let started = selection
        .existing()
        .map(|(_, verdict)| verdict)
        .filter(|verdict| !declaring.is_empty() && (verdict.runs() || selection.open.contains_key(&verdict.name.unit)));
    let whole: BTreeSet<Name> = started.map(|verdict| verdict.name.class.clone()).filter(inherits).collect();
    for verdict in selection.verdicts.values_mut().filter(|v| !v.runs() && whole.contains(&v.name.class)) {
        verdict.reason = Cause::Needed.because("Mockito's runner looks for unused stubs only in a whole class");
    }
}

/// Vintage drops a test by its JUnit 4 name, which other rows or other places in a suite can share.
fn add_namesakes(selection: &mut Selection) {
    let name = |verdict: &Verdict| {
        let (_, last) = verdict.id.rsplit_once("/[test:").filter(|_| verdict.id.contains(VINTAGE))?;
        // What follows `method(Class)` only tells equal names apart.
        Some((verdict.name.unit.clone(), last.rsplit_once(')').map_or(last, |(name, _)| name).to_string()))
    };
    let selected = selection.existing().map(|(_, verdict)| verdict).filter(|verdict| verdict.runs());
    let selected: BTreeSet<_> = selected.filter_map(name).collect();
    for verdict in selection.verdicts.values_mut().filter(|verdict| !verdict.runs()) {
        if name(verdict).is_some_and(|name| selected.contains(&name)) {
            verdict.reason = Cause::Needed.because("it has the same name as a test that runs");
        }
    }
}
