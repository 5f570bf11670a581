//! Which tests each class holds. Only a class with a complete inventory can be kept from the test JVM.

use crate::program::Program;
use crate::record::test_name;
use crate::timeline::{NodeRun, Timeline};
use br_classfile::Name;
use br_index::journal::{NodeState, Scope, Status};
use br_index::{Context, Digest, Inventory, Outcome, TaskIndex, TestName, outline};
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

/// What one JVM found and ran.
pub struct Sighting {
    pub context: Context,
    /// Each test that ran, with its outcome and its number of executions.
    pub ran: Vec<(String, Outcome, u32)>,
    pub dropped: Vec<String>,
    /// Why the journal is no evidence, if it is not.
    pub fault: Option<String>,
    pub has_framework: bool,
    is_done: bool,
    tests: Vec<(String, TestName)>,
    /// The top-level classes that the framework looked at.
    offered: BTreeSet<Name>,
    /// Those of which it was asked for a part only.
    partial: BTreeSet<Name>,
    /// Those whose tests depend on what their code returns.
    searched: BTreeSet<Name>,
}

impl Sighting {
    pub(crate) fn of(program: &Program, timeline: &Timeline) -> Self {
        let by_hand = timeline.context.filters.is_none();
        let parent = |run: &NodeRun| run.node.parent.as_ref().and_then(|id| timeline.nodes.get(id));
        let planned = timeline.nodes.values().filter(|run| run.node.state == NodeState::Planned);
        let containers: FxHashSet<&str> = planned.filter_map(|run| run.node.parent.as_deref()).collect();
        let is_whole = |run: &NodeRun| match run.node.state {
            NodeState::Planned => run.node.parent.is_some() && !containers.contains(&*run.node.id),
            NodeState::Dropped => true,
            // The build's filters are known only under the wrapper; by hand, the next run may have others.
            NodeState::Found => by_hand && run.node.method.is_some(),
        };
        let is_test =
            |run: &&NodeRun| is_whole(run) && !std::iter::successors(parent(run), |run| parent(run)).any(is_whole);
        let tests = || timeline.nodes.values().filter(is_test);

        let seen: FxHashSet<_> = tests().map(|run| test_name(timeline, run)).map(|n| (n.class, n.method)).collect();
        let classes = timeline.nodes.values().filter(|run| by_hand && run.node.method.is_none() && !is_whole(run));
        let partial = classes.filter_map(|run| program.named(run.node.class.as_ref()?)).filter(|loaded| {
            let name = &loaded.class.name;
            let hierarchy: Vec<_> = program.hierarchy(name).into_iter().map(|above| &above.class).collect();
            outline::tests_in(&hierarchy).any(|test| !seen.contains(&(name.clone(), test.name.clone())))
        });
        let offered = timeline.loaded_in_discovery.iter().filter_map(|&id| program.with_id(id));
        let searched = offered.clone().filter(|loaded| searches_by_code(program, timeline, &loaded.class.name));
        Self {
            context: timeline.context.clone(),
            ran: vec![],
            dropped: tests()
                .filter(|run| run.node.state == NodeState::Dropped)
                .map(|run| run.node.id.clone())
                .collect(),
            fault: timeline.fault.clone(),
            has_framework: timeline.has_framework,
            // An engine that failed may have found only some of its tests.
            is_done: timeline.is_done
                && !timeline.nodes.values().any(|run| run.node.parent.is_none() && run.status == Some(Status::Failed)),
            tests: tests().map(|run| (run.node.id.clone(), test_name(timeline, run))).collect(),
            offered: offered.map(|loaded| outline::top_level(&loaded.class.name).into()).collect(),
            searched: searched.map(|loaded| outline::top_level(&loaded.class.name).into()).collect(),
            partial: partial.map(|loaded| outline::top_level(&loaded.class.name).into()).collect(),
        }
    }
}

/// Whether a JUnit 4 runner ran the project's code to find the tests of a class.
fn searches_by_code(program: &Program, timeline: &Timeline, class: &Name) -> bool {
    let ran_code = |&scope: &usize| timeline.windows[scope].own.iter().any(|probe| program.method_at(probe).is_some());
    timeline.scopes.get(&Scope::Discovery(br_classfile::digest(class.as_bytes()))).is_some_and(ran_code)
        && program.hierarchy(class).iter().any(|loaded| outline::has_own_runner(&loaded.class))
}

/// Takes the inventory from all the JVMs of one finished task, or from one JVM that was recorded by hand. `excluded`
/// are the classes that were kept from those JVMs, whose inventory stands.
pub fn update_inventory(index: &mut TaskIndex, context: &Context, sightings: &[&Sighting], excluded: &BTreeSet<Name>) {
    // A spare fork is given no class.
    let sightings: Vec<_> =
        sightings.iter().filter(|jvm| jvm.is_done || !jvm.offered.is_empty() || !jvm.tests.is_empty()).collect();
    if sightings.iter().any(|jvm| !jvm.is_done || jvm.fault.is_some()) {
        return;
    }
    let by_hand = context.filters.is_none();
    let mut units: BTreeMap<Name, BTreeSet<String>> = BTreeMap::new();
    let mut suites = BTreeSet::new();
    for (id, name) in sightings.iter().flat_map(|jvm| &jvm.tests) {
        units.entry(name.unit.clone()).or_default().insert(id.clone());
        suites.extend((outline::top_level(&name.class) != &*name.unit || id.contains("[suite:")).then_some(&name.unit));
        index.tests.entry(id.clone()).or_default().name = name.clone();
    }
    // By hand, a class that was loaded and showed no test may be a base class or a helper that was never offered.
    let offered =
        sightings.iter().flat_map(|jvm| &jvm.offered).filter(|unit| !by_hand && context.outlines.contains_key(*unit));
    offered.for_each(|unit| _ = units.entry(unit.clone()).or_default());
    units.retain(|unit, _| !excluded.contains(unit) && !sightings.iter().any(|jvm| jvm.partial.contains(unit)));

    if !by_hand && !sightings.is_empty() {
        index.inventory.retain(|unit, _| excluded.contains(unit));
        for (unit, &outline) in context.outlines.iter().filter(|(unit, _)| !excluded.contains(*unit)) {
            index.inventory.insert(unit.clone(), Inventory { outline, filters: context.filters, tests: None });
        }
    }
    for (unit, tests) in units {
        // With no test, such as for want of rows, there is no record to say when that changes.
        if tests.is_empty() && sightings.iter().any(|jvm| jvm.searched.contains(&unit)) {
            index.inventory.remove(&unit);
            continue;
        }
        let own = context.outlines.get(&unit).copied().filter(|_| !suites.contains(&unit));
        let outline = own.unwrap_or_else(|| all_outlines(context));
        index
            .inventory
            .insert(unit, Inventory { outline, filters: context.filters, tests: Some(tests.into_iter().collect()) });
    }
    // A test that is gone feeds nobody. The decision before this run has taken its going into account.
    let listed: FxHashSet<String> = index.listed_tests().cloned().collect();
    for record in index.tests.values_mut().flat_map(|test| &mut test.records).filter(|_| !by_hand) {
        record.watched.retain(|id| listed.contains(id));
    }
}

/// A suite can draw its tests from any class, so its inventory depends on all of them.
pub fn all_outlines(context: &Context) -> Digest {
    outline::combine(context.outlines.values().copied())
}
