//! Which test classes may hold unknown tests, and which can be kept from the test JVM.

use crate::catalog::Catalog;
use crate::reason::{Cause, Reason, simple};
use crate::selection::{Selection, Verdict};
use br_index::{Digest, Name, TaskIndex, World, outline};
use std::collections::{BTreeMap, BTreeSet};

fn is_inventoried(index: &TaskIndex, world: &World, unit: &Name, all_outlines: Digest) -> bool {
    index.inventory.get(unit).zip(world.context.outlines.get(unit)).is_some_and(|(inventory, &outline)| {
        inventory.filters == world.context.filters && [outline, all_outlines].contains(&inventory.outline)
    })
}

/// The classes that are new or have a new outline, and could be tests.
pub fn open_classes(catalog: &Catalog, world: &World) -> BTreeMap<Name, Reason> {
    let (index, all_outlines) = (catalog.index, br_records::all_outlines(&world.context));
    let outdated = world.context.outlines.keys().filter(|unit| !is_inventoried(index, world, unit, all_outlines));
    let open = outdated.filter_map(|unit| {
        let had_tests = index
            .inventory
            .get(unit)
            .and_then(|inventory| inventory.tests.as_ref())
            .is_some_and(|tests| !tests.is_empty());
        let has_tests = || {
            let is_concrete =
                catalog.current(unit).is_some_and(|class| class.access & br_classfile::access::ABSTRACT == 0);
            let classes: Vec<_> = catalog.hierarchy(unit).iter().filter_map(|name| catalog.current(name)).collect();
            is_concrete && outline::tests_in(&classes.iter().map(|class| &**class).collect::<Vec<_>>()).next().is_some()
        };
        let text = if had_tests { "its class has changed and may have new tests" } else { "its class has never run" };
        (had_tests || crate::execution::is_picked_up(&world.context, simple(unit), has_tests))
            .then(|| (unit.clone(), Cause::New.because(text)))
    });
    open.collect()
}

pub fn settled_classes(selection: &Selection, index: &TaskIndex, world: &World) -> BTreeSet<Name> {
    // Tests that belong to no class run only if some class makes the build tool start a JVM.
    if index.inventory.contains_key("") {
        return BTreeSet::new();
    }
    let all_outlines = br_records::all_outlines(&world.context);
    let is_skipped = |id: &String| selection.verdicts.get(id).is_some_and(|verdict| !verdict.runs());
    let known = index.inventory.iter().filter_map(|(unit, inventory)| Some((unit, inventory.tests.as_ref()?)));
    let settled: Vec<_> = known
        .clone()
        .filter(|(unit, tests)| {
            is_inventoried(index, world, unit, all_outlines)
                && !selection.open.contains_key(*unit)
                && tests.iter().all(is_skipped)
        })
        .collect();
    // What made every test run may also make the framework find tests where it found none.
    let has_tests = |(_, tests): &(&Name, &Vec<String>)| !tests.is_empty();
    let is_all_in_doubt = known.clone().any(|unit| has_tests(&unit)) && !settled.iter().any(has_tests);
    let is_testng = |id: &String| selection.verdicts.get(id).is_some_and(Verdict::is_testng);
    let is_all_settled = settled.len() == known.clone().count()
        && world.context.outlines.keys().all(|unit| is_inventoried(index, world, unit, all_outlines));
    // A class without tests may hold the set-up or the factory of a TestNG suite.
    let keeps_testng = !is_all_settled && known.clone().any(|(_, tests)| tests.iter().any(is_testng));
    let is_needed = |tests: &[String]| keeps_testng && (tests.is_empty() || tests.iter().any(is_testng));
    settled
        .into_iter()
        .filter(|(_, tests)| !is_all_in_doubt && !is_needed(tests))
        .map(|(unit, _)| unit.clone())
        .collect()
}
