//! Goes through a journal's events and fills the windows.

mod gaps;
mod notes;
mod windows;

use super::leftovers::Leftovers;
use super::{ROOT, Timeline, Window, test_hierarchy};
use crate::graph::{Graph, Item, Time};
use crate::program::Program;
use br_index::journal::{Event, Node, Scope};
use indexmap::IndexMap;
use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy)]
struct Open {
    window: usize,
    thread: u32,
}

struct Replay<'r> {
    program: &'r Program,
    graph: &'r mut Graph,
    timeline: Timeline,
    now: Time,
    active: Vec<Open>,
    open_scopes: Vec<Open>,
    /// By thread, the window of a node that is being prepared and has no name yet.
    preparing: FxHashMap<u32, usize>,
    /// The positions of the events that open a gap, and the window of the gap that is open.
    gap_beginnings: FxHashSet<usize>,
    gap: Option<usize>,
    /// How often each thread has yet to leave each scope. One that ends in an exception is never left.
    exits_ahead: FxHashMap<(u32, Scope), u32>,
    /// The blocks that stand for their whole method, and those that can never fire.
    coarse: FxHashMap<u32, std::ops::Range<u32>>,
    blind: Vec<u32>,
    noted: FxHashSet<(Item, bool)>,
    leftovers: Leftovers,
}

impl Timeline {
    /// `None` if the journal has no beginning.
    pub fn replay(mut events: Vec<Event>, program: &Program, graph: &mut Graph) -> Option<Self> {
        // What the JVM does as it shuts down, such as closing contexts, comes too late to change a result.
        if let Some(last) =
            events.iter().rposition(|event| matches!(event, Event::Done | Event::Started { .. } | Event::Spoilt(_)))
            && matches!(events[last], Event::Done)
        {
            events.truncate(last + 1);
        }
        let Some(Event::Begin(context)) = events.first() else { return None };
        let timeline = Timeline {
            context: (**context).clone(),
            windows: vec![Window::default()],
            nodes: IndexMap::new(),
            scopes: FxHashMap::default(),
            gaps: FxHashMap::default(),
            notes: vec![],
            setters: FxHashMap::default(),
            first_hit: vec![None; program.probe_count() as usize],
            test_classes: FxHashSet::default(),
            loaded_in_discovery: vec![],
            has_framework: false,
            is_done: false,
            fault: program.fault.clone(),
        };
        let mut replay = Replay {
            program,
            graph,
            timeline,
            now: 1,
            active: vec![],
            open_scopes: vec![],
            preparing: FxHashMap::default(),
            gap_beginnings: gaps::beginnings(&events),
            gap: None,
            exits_ahead: FxHashMap::default(),
            coarse: FxHashMap::default(),
            blind: vec![],
            noted: FxHashSet::default(),
            leftovers: Leftovers::default(),
        };
        events.iter().for_each(|event| replay.look_ahead(event));
        events.into_iter().enumerate().for_each(|(position, event)| replay.apply(position, event));
        replay.timeline.windows[ROOT].end = replay.now;
        Some(replay.timeline)
    }
}

impl Replay<'_> {
    fn look_ahead(&mut self, event: &Event) {
        match event {
            Event::ScopeLeft { thread, scope } => *self.exits_ahead.entry((*thread, *scope)).or_default() += 1,
            Event::Node(Node { class: Some(class), method: None, .. }) => {
                self.timeline.test_classes.extend(test_hierarchy(self.program, class).map(|loaded| loaded.journal.id));
            }
            _ => {}
        }
    }

    fn apply(&mut self, position: usize, event: Event) {
        match event {
            Event::ProjectClass(class) => self.project_class(class.id),
            Event::LibraryClass(class) => self.blind.extend(class.blind.then_some(class.id)),
            Event::Hits(distances) => self.hits(distances),
            Event::Observed(observation, caller) => self.observed(observation, caller),
            Event::Dealt(thread, observation, caller) => self.dealt(thread, observation, caller),
            Event::Discovering => self.timeline.has_framework = true,
            Event::Node(node) => self.node(node),
            Event::Placed { id, prerequisites } => {
                self.timeline.nodes.entry(id).and_modify(|run| run.prerequisites = Some(prerequisites));
            }
            Event::Preparing { thread } => self.prepare(thread),
            Event::Started { thread, id } => _ = self.start(thread, &id),
            Event::Finished { thread, id, status, micros, executions } => {
                self.finish(thread, &id, status, micros, executions);
                if self.gap_beginnings.contains(&position) {
                    self.open_gap(thread, &id);
                }
            }
            Event::ScopeEntered { thread, scope } => self.enter(thread, scope),
            Event::ScopeLeft { thread, scope } => self.leave(thread, scope),
            Event::Done => self.timeline.is_done = self.active.is_empty(),
            Event::Spoilt(cause) => self.timeline.fault = Some(cause),
            Event::Begin(_) | Event::Clock(_) | Event::JdkType(..) | Event::Detailed(_) => {}
        }
    }

    fn project_class(&mut self, id: u32) {
        let Some(loaded) = self.program.with_id(id) else { return };
        let probes = |methods: &'_ [u16]| {
            methods.iter().map(|&number| self.program.probes(loaded.method(number.into()))).collect::<Vec<_>>()
        };
        self.coarse.extend(probes(&loaded.journal.coarse).into_iter().map(|probes| (probes.start, probes)));
        for probes in probes(&loaded.journal.blind) {
            // Unseen, so whoever uses the class may have run it.
            probes.for_each(|probe| self.graph.link(id, probe, crate::graph::ALWAYS));
        }
        if self.active.is_empty() {
            self.timeline.loaded_in_discovery.push(id);
        }
    }

    fn hits(&mut self, distances: Vec<u32>) {
        let probes = distances.into_iter().scan(0, |probe, distance| {
            *probe += distance;
            Some(*probe)
        });
        let mut hits: RoaringBitmap = probes.filter(|&probe| probe < self.program.probe_count()).collect();
        let details = &hits & &self.program.details;
        hits -= &details;
        self.running().into_iter().for_each(|(window, _)| self.timeline.windows[window].details |= &details);
        hits.extend(self.blind.iter().copied());
        if !self.coarse.is_empty() {
            let whole: Vec<_> = hits.iter().filter_map(|probe| self.coarse.get(&probe).cloned()).collect();
            whole.into_iter().for_each(|probes| _ = hits.insert_range(probes));
        }
        for probe in &hits {
            self.timeline.first_hit[probe as usize].get_or_insert(self.now);
        }
        self.add(&hits);
        self.now += 1;
    }

    /// The active nodes that have no active child.
    fn leaves(&self) -> Vec<(usize, Option<u32>)> {
        let is_busy =
            |open: &&Open| self.active.iter().any(|o| self.timeline.windows[o.window].parent == Some(open.window));
        let leaves: Vec<_> =
            self.active.iter().filter(|open| !is_busy(open)).map(|o| (o.window, Some(o.thread))).collect();
        let is_discovery = |open: &Open| matches!(self.timeline.windows[open.window].scope, Some(Scope::Discovery(_)));
        if leaves.is_empty() && !self.open_scopes.iter().any(is_discovery) { vec![(ROOT, None)] } else { leaves }
    }

    /// Each window that is running, and whether what happens now is its own doing.
    fn running(&self) -> Vec<(usize, bool)> {
        let is_outside_scopes = |thread: Option<u32>, scopes: &[Open]| {
            !scopes.iter().any(|scope| thread.is_none_or(|thread| thread == scope.thread))
        };
        let nodes =
            self.leaves().into_iter().map(|(window, thread)| (window, is_outside_scopes(thread, &self.open_scopes)));
        let scopes = self.open_scopes.iter().enumerate();
        let scopes =
            scopes.map(|(at, open)| (open.window, is_outside_scopes(Some(open.thread), &self.open_scopes[at + 1..])));
        nodes.chain(scopes).collect()
    }

    fn add(&mut self, items: &RoaringBitmap) {
        for (window, is_own) in self.running() {
            let window = &mut self.timeline.windows[window];
            window.all |= items;
            window.end = self.now;
            if is_own {
                window.own |= items;
            }
        }
    }
}
