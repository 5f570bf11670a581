//! Collects all that each test's window reaches in the graph, and writes it in the index's terms.

mod declaration;
mod footprints;
mod producers;
mod reach;

use crate::graph::{Graph, Item, Key};
use crate::inventory::Sighting;
use crate::merge::{self, Fresh};
use crate::program::Program;
use crate::state::Writers;
use crate::timeline::{NodeRun, ROOT, Timeline};
use br_classfile::Name;
use br_index::journal::{NodeState, Observation, Status};
use br_index::{ClassVersion, Facet, Fact, Outcome, Record, TaskIndex, TestName, outline};
use footprints::Footprints;
use rayon::prelude::*;
use reach::Reach;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;

const ALWAYS_TAG: &str = "br-select-always";

struct Recorder<'r> {
    program: &'r Program,
    timeline: &'r Timeline,
    graph: &'r Graph,
    writers: &'r Writers,
    footprints: Footprints<'r>,
    children: FxHashMap<usize, Vec<&'r NodeRun>>,
    by_window: FxHashMap<usize, &'r NodeRun>,
    containers: FxHashMap<u32, Vec<usize>>,
    /// For each project class and block, its id in the index.
    ids: Vec<Option<u32>>,
    /// For each library class and note, its facts in the index.
    facts: FxHashMap<Item, Vec<u32>>,
}

pub fn write(
    index: &mut TaskIndex,
    program: &Program,
    timeline: Timeline,
    graph: &Graph,
    writers: &Writers,
) -> Sighting {
    let mut children: FxHashMap<usize, Vec<&NodeRun>> = FxHashMap::default();
    for run in timeline.nodes.values().filter(|run| run.node.state == NodeState::Planned) {
        children.entry(timeline.windows[run.window].parent.unwrap_or(ROOT)).or_default().push(run);
    }
    let by_window = timeline.nodes.values().map(|run| (run.window, run)).collect();
    let ids = class_ids(index, program);
    let mut recorder = Recorder {
        program,
        timeline: &timeline,
        graph,
        writers,
        footprints: Footprints::new(program, &timeline, graph),
        children,
        by_window,
        containers: producers::containers(program, &timeline),
        ids,
        facts: FxHashMap::default(),
    };
    recorder.translate_facts(index);
    let fresh = recorder.below(ROOT, Reach::new(graph));
    let mut sighting = Sighting::of(program, &timeline);
    let ran = fresh.iter().map(|(fresh, _)| fresh.id.clone()).collect();
    for (mut fresh, facts) in fresh {
        fresh.record.facts.extend(facts.into_iter().map(|fact| index.facts.insert_full(fact).0 as u32));
        sighting.ran.push((fresh.id.clone(), fresh.record.outcome, fresh.record.executions));
        merge::add(index, fresh, &ran);
    }
    sighting
}

/// Gives each class that the JVM loaded a version in the index.
fn class_ids(index: &mut TaskIndex, program: &Program) -> Vec<Option<u32>> {
    let mut known: FxHashMap<Name, Vec<usize>> = FxHashMap::default();
    index.classes.iter().enumerate().for_each(|(at, class)| known.entry(class.name.clone()).or_default().push(at));
    let mut ids = vec![None; program.probe_count() as usize];
    for loaded in &program.classes {
        let (name, bytes) = (&loaded.class.name, &loaded.journal.bytes);
        let versions = known.entry(name.clone()).or_default();
        let at = versions.iter().copied().find(|&at| index.classes[at].bytes == *bytes).unwrap_or_else(|| {
            let (id, blocks) = (index.next_class_id(), loaded.class.block_count());
            index.classes.push(ClassVersion { id, name: name.clone(), blocks, bytes: bytes.clone() });
            versions.push(index.classes.len() - 1);
            index.classes.len() - 1
        });
        for (probe, id) in (loaded.journal.id as usize..).zip(index.classes[at].ids()) {
            ids[probe] = Some(id);
        }
    }
    ids
}

pub fn test_name(timeline: &Timeline, run: &NodeRun) -> TestName {
    let lineage = std::iter::successors(Some(run), |run| timeline.nodes.get(run.node.parent.as_ref()?));
    let mut classes: Vec<&Name> = lineage.filter_map(|run| run.node.class.as_ref()).collect();
    let unit = classes.last().map(|class| outline::top_level(class).into()).unwrap_or_default();
    // A method's own source may name the superclass that declares it.
    if run.node.method.is_some() && classes.len() > 1 {
        classes.remove(0);
    }
    TestName {
        unit,
        class: classes.first().map(|&class| class.clone()).unwrap_or_default(),
        method: run.node.method.clone().unwrap_or_default(),
    }
}

impl Recorder<'_> {
    fn id(&self, journal_id: u32) -> Option<u32> {
        *self.ids.get(journal_id as usize)?
    }

    fn translate_facts(&mut self, index: &mut TaskIndex) {
        let libraries = self.program.libraries.values();
        let libraries = libraries.filter_map(|class| {
            class.input.clone().map(|(input, digest)| (class.id, vec![Fact::Input(input, digest)]))
        });
        let notes = self.timeline.notes.iter().filter_map(|noted| {
            let Key::Note(observation, _) = self.graph.key(noted.item)? else { return None };
            let facts = match observation {
                Observation::Read(input, digest) => vec![Fact::Input(input.clone(), *digest)],
                Observation::Met(peer) => vec![Fact::Unseen(peer.clone())],
                Observation::Reflected(class, facet) => {
                    // Inherited members and annotations are seen too.
                    let above = self.program.hierarchy(&self.program.with_id(*class)?.class.name).into_iter();
                    let above = above.skip(1).filter(|_| *facet != Facet::Constructors).map(|loaded| loaded.journal.id);
                    above.chain([*class]).filter_map(|id| Some(Fact::Reflected(self.id(id)?, facet.clone()))).collect()
                }
                _ => return None,
            };
            Some((noted.item, facts))
        });
        let intern = |(item, facts): (Item, Vec<Fact>)| {
            (item, facts.into_iter().map(|f| index.facts.insert_full(f).0 as u32).collect())
        };
        self.facts = libraries.chain(notes).map(intern).collect();
    }

    /// Extends a container's reach by a window's, and records the tests in and below that window.
    fn below(&self, window: usize, mut reach: Reach) -> Vec<(Fresh, Vec<Fact>)> {
        reach.extend(self.timeline, self.graph, window);
        match (self.children.get(&window), self.by_window.get(&window)) {
            (Some(children), _) => {
                children.par_iter().flat_map(|child| self.below(child.window, reach.clone())).collect()
            }
            (None, Some(run)) if run.node.parent.is_some() => Vec::from_iter(self.record(run, &reach)),
            _ => vec![],
        }
    }

    /// `None` for a test that the JVM never came to.
    fn outcome(&self, run: &NodeRun) -> Option<Outcome> {
        let lineage = self.timeline.lineage(run.window).filter_map(|window| self.by_window.get(&window));
        let containers: Vec<_> = lineage.skip(1).filter(|container| container.started).collect();
        let is =
            |status| run.status == Some(status) || containers.iter().any(|container| container.status == Some(status));
        let is_cut_short =
            containers.iter().any(|container| container.status.is_none() && container.node.parent.is_some());
        Some(match run.status {
            _ if is(Status::Failed) => Outcome::Failed,
            None if !run.started && !is(Status::Skipped) => return None,
            _ if is_cut_short || self.timeline.fault.is_some() => Outcome::Unfinished,
            None if run.started => Outcome::Unfinished,
            Some(Status::Blocked) => Outcome::Unfinished,
            Some(Status::Passed) => Outcome::Passed,
            _ => Outcome::Skipped,
        })
    }

    fn record(&self, run: &NodeRun, reach: &Reach) -> Option<(Fresh, Vec<Fact>)> {
        let (outcome, name) = (self.outcome(run)?, test_name(self.timeline, run));
        let windows = self.timeline.lineage(run.window).map(|window| &self.timeline.windows[window]);
        let ran = windows.fold(RoaringBitmap::new(), |all, window| all | &window.all);
        let (mut executed, mut inherited, mut facts) = (vec![], vec![], vec![]);
        for item in reach.items() {
            match self.id(item) {
                Some(id) if ran.contains(item) => executed.push(id),
                Some(id) => inherited.push(id),
                None => {
                    let note = if let Some(Key::FactOf(note)) = self.graph.key(item) { note } else { &item };
                    facts.extend(self.facts.get(note).into_iter().flatten().copied());
                }
            }
        }
        let declared = self.declaration(run, &name, reach);
        inherited.extend(declared.iter().filter_map(|fact| match fact {
            Fact::Reflected(class, _) => Some(*class),
            _ => None,
        }));
        let [executed, inherited, facts] = [executed, inherited, facts].map(|mut ids| {
            ids.sort_unstable();
            ids.dedup();
            let mut set = RoaringBitmap::from_sorted_iter(ids).expect("the ids are sorted");
            set.optimize();
            set
        });
        let ordered = run.prerequisites.is_some() || self.is_ordered(&name.class);
        let (benefactors, has_failed) = (self.benefactors(reach), outcome == Outcome::Failed);
        let mut producers = match ordered || has_failed {
            true => self.earlier_tests(run, &benefactors | &Self::publishers(reach, &self.writers.all), has_failed),
            false => vec![],
        };
        let setters = self.earlier_tests(run, self.setters(run, reach), true);
        producers.extend(Vec::from_iter(setters.into_iter().filter(|id| !producers.contains(id))));
        let mut watched = self.earlier_tests(run, &benefactors | &Self::publishers(reach, &self.writers.watched), true);
        let feeders = self.earlier_tests(run, Self::publishers(reach, &self.writers.feeding), true);
        // What a declared dependency leaves may lie where no store is seen, such as in a database.
        for id in run.prerequisites.iter().flatten() {
            producers.push(id.clone());
            watched.push(id.clone());
        }
        let (at, micros, executions) = (self.timeline.context.started, run.micros, run.executions.max(1));
        let record = Record {
            outcome,
            at,
            micros,
            executions,
            executed,
            inherited,
            facts,
            producers,
            feeders,
            watched,
            ordered,
            footprint: self.footprints.of(run.window),
        };
        let tagged_always = run.node.tags.iter().any(|tag| tag == ALWAYS_TAG);
        Some((Fresh { id: run.node.id.clone(), name, record, tagged_always, is_flaky: run.passed_on_rerun }, declared))
    }
}
