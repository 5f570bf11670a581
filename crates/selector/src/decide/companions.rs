//! Tests that run for the sake of other tests, or because of what other tests now do.

mod runners;

use super::sieve::{Changes, Sieve};
use crate::catalog::Catalog;
use crate::reason::{Cause, simple};
use crate::rules::stores::Stores;
use crate::selection::{Selection, Verdict};
use br_index::{TaskIndex, Test};
use std::collections::BTreeMap;

/// Selects the tests that read what the changed code of the selected and the new tests can store.
pub fn add_readers(selection: &mut Selection, catalog: &Catalog, sieve: &Sieve) {
    let index = catalog.index;
    if selection.verdicts.values().all(Verdict::runs) {
        return;
    }
    let mut stores = Stores::new(catalog);
    let selected = selection.existing().filter(|(_, verdict)| verdict.runs());
    for record in selected.filter_map(|(id, _)| index.tests[id].records.first()) {
        sieve.triggers(record).filter_map(|trigger| trigger.edit.as_ref()).for_each(|edit| stores.add_edit(edit));
    }
    for class in selection.open.keys().filter_map(|unit| catalog.current(unit)) {
        let is_known = |method: &&br_classfile::Method| {
            method.is_lambda()
                || catalog.versions(&class.name).any(|old| old.class.method(&method.name, &method.descriptor).is_some())
        };
        class
            .methods
            .iter()
            .filter(|method| !is_known(method))
            .for_each(|method| stores.add_new_method(&class, method));
    }
    let changes =
        Changes { triggers: stores.triggers(), facts: stores.facts().collect(), everything: stores.everything };
    let sieve = Sieve::new(&changes);
    for (id, verdict) in selection.verdicts.iter_mut().filter(|(_, verdict)| !verdict.runs()) {
        if let Some(reason) = index.tests[id].records.iter().find_map(|record| sieve.reason(record)) {
            verdict.reason = reason;
        }
    }
}

/// Selects the tests that are fed by an affected test. What it leaves may have come from state that it inherited in
/// turn, which their own records do not show.
pub fn add_fed(selection: &mut Selection, index: &TaskIndex) {
    let cause = |id: &String| selection.verdicts.get(id).map(|verdict| verdict.reason.cause);
    let is_changed = |id: &&String| {
        matches!(cause(id), Some(Cause::Code | Cause::Structure | Cause::Reflection | Cause::Input | Cause::Source))
    };
    let skipped = selection.existing().filter(|(_, verdict)| !verdict.runs());
    let fed = skipped.filter_map(|(id, _)| {
        let mut records = index.tests[id].records.iter();
        let feeder = records.find_map(|record| record.watched.iter().find(is_changed))?;
        let text = format!("{} is affected, and leaves state that this test reads", simple_name(&index.tests[feeder]));
        Some((id.clone(), Cause::SharedState.because(text)))
    });
    for (id, reason) in fed.collect::<Vec<_>>() {
        selection.verdicts.entry(id).and_modify(|verdict| verdict.reason = reason);
    }
}

/// Selects the earlier tests whose stores a selected test needs in order to behave as it did.
pub fn add_producers(selection: &mut Selection, index: &TaskIndex) {
    runners::add_inseparable(selection, index);
    let selected = selection.existing().filter(|(_, verdict)| verdict.runs());
    let mut pending: Vec<&Test> = selected.map(|(id, _)| &index.tests[id]).collect();
    while let Some(test) = pending.pop() {
        for id in test.records.first().into_iter().flat_map(|record| &record.producers) {
            if let Some(verdict) = selection.verdicts.get_mut(id).filter(|verdict| !verdict.runs()) {
                verdict.reason =
                    Cause::Needed.because(format!("{} runs, and reads what this test stores", simple_name(test)));
                pending.push(&index.tests[id]);
            }
        }
    }
}

fn simple_name(test: &Test) -> String {
    format!("{}#{}", simple(&test.name.class), test.name.method)
}

/// A JUnit suite fails if it finds no test, so one that the JVM will see keeps its quickest.
pub fn keep_suites_alive(selection: &mut Selection) {
    let mut suites: BTreeMap<String, Vec<(bool, u64, String)>> = BTreeMap::new();
    for (id, verdict) in selection.existing().filter(|(_, verdict)| !selection.settled.contains(&verdict.name.unit)) {
        for (start, _) in id.match_indices("[suite:") {
            let end = start + id[start..].find(']').unwrap_or(0);
            suites.entry(id[..end].into()).or_default().push((!verdict.runs(), verdict.micros, id.clone()));
        }
    }
    for (_, _, id) in
        suites.into_values().filter_map(|tests| tests.into_iter().min()).filter(|(is_skipped, ..)| *is_skipped)
    {
        let reason = Cause::Needed.because("its suite is started, and would fail if it had no test");
        selection.verdicts.entry(id).and_modify(|verdict| verdict.reason = reason);
    }
}
