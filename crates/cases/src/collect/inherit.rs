//! Adds to what a case ran the work that other requests did for it, by folding it as if it were the last test of a JVM.

use crate::case::Used;
use anyhow::{Context, Result};
use br_index::journal::{Event, Node, NodeState, Scope, Status};
use br_index::trace::{self, Shared};
use br_index::{Digest, Record, TaskIndex};
use br_records::{Rule, hits};
use roaring::RoaringBitmap;
use std::collections::{BTreeMap, BTreeSet};

type Classes = BTreeMap<Digest, Used>;
const SERVICE: &str = "service";
/// A test that does nothing, and so has only what every test has.
const IDLE: &str = "idle";

/// What start-up ran, and the classes of each case, given the probes that it fired.
pub fn records(shared: &[Shared], cases: &[BTreeSet<u32>]) -> Result<(Classes, Vec<Classes>)> {
    let mut index = TaskIndex::default();
    br_records::fold_without(&mut index, journal(shared, cases), Some(Rule::Feeds));
    let record = |id: &str| index.tests.get(id).and_then(|test| test.records.first()).context("they are incomplete");
    let ids = |record: &Record| &record.executed | &record.inherited;
    let versions: BTreeMap<u32, Digest> =
        index.classes.iter().map(|class| (class.id, br_classfile::digest(&class.bytes))).collect();
    let by_class = |ids: RoaringBitmap, executed: &RoaringBitmap| {
        let mut classes = Classes::new();
        for id in ids {
            let class = index.class_of(id);
            let used =
                classes.entry(versions[&class.id]).or_insert(Used { name: class.name.clone(), ..Used::default() });
            (id - class.id).checked_sub(1).inspect(|&block| used.mark(block, executed.contains(id)));
        }
        classes
    };
    // The index has numbers of its own, and counts start-up as run by everyone.
    let firsts: BTreeMap<Digest, u32> = versions.iter().map(|(&id, &version)| (version, id)).collect();
    let loaded: BTreeMap<u32, u32> = trace::classes(shared)
        .filter_map(|class| Some((class.id, *firsts.get(&br_classfile::digest(&class.bytes))?)))
        .collect();
    let renumber = |&probe: &u32| loaded.range(..probe).next_back().map(|(id, first)| first + (probe - id));
    let start_up = ids(record(IDLE)?);
    let of_case = |(number, probes): (usize, &BTreeSet<u32>)| {
        let record = record(&format!("case {number}"))?;
        let own = probes.iter().filter_map(renumber).collect::<RoaringBitmap>() & &record.executed;
        let executed = own | (&record.executed - &start_up);
        Ok(by_class((ids(record) - &start_up) | &executed, &executed))
    };
    Ok((by_class(start_up.clone(), &start_up), cases.iter().enumerate().map(of_case).collect::<Result<_>>()?))
}

fn journal(shared: &[Shared], cases: &[BTreeSet<u32>]) -> Vec<Event> {
    let mut events = vec![Event::Begin(Box::default())];
    events.extend(trace::classes(shared).cloned().map(Event::ProjectClass));
    let (mut initialisers, mut tests) = (vec![], vec![(IDLE.to_string(), vec![])]);
    for (number, entry) in shared.iter().enumerate() {
        match entry {
            Shared::Class(_) | Shared::Met(_) => {}
            Shared::ForeignType(name, described) => events.push(Event::JdkType(name.clone(), described.clone())),
            Shared::StartUp(probes) => events.push(hits(probes.clone())),
            Shared::Initialiser(id, probes) => {
                let (thread, scope) = (0, Scope::Initialiser(*id));
                initialisers.extend([
                    Event::ScopeEntered { thread, scope },
                    hits(probes.clone()),
                    Event::ScopeLeft { thread, scope },
                ]);
            }
            Shared::Pioneer(probes) => tests.push((format!("pioneer {number}"), vec![hits(probes.clone())])),
        }
    }
    // Outside a test they would belong to every test.
    tests.insert(1, ("initialisers".into(), initialisers));
    tests.extend(
        cases.iter().enumerate().map(|(number, probes)| (format!("case {number}"), vec![hits(probes.clone())])),
    );
    let node = |id: &str, parent: Option<&str>| {
        let (parent, method) = (parent.map(String::from), parent.map(|_| id.into()));
        Event::Node(Node { id: id.into(), parent, class: None, method, tags: vec![], state: NodeState::Planned })
    };
    events.extend([Event::Discovering, node(SERVICE, None)]);
    for (id, work) in tests {
        events.extend([node(&id, Some(SERVICE)), Event::Started { thread: 0, id: id.clone() }]);
        events.extend(work);
        events.push(Event::Finished { thread: 0, id, status: Status::Passed, micros: 0, executions: 1 });
    }
    events
}
