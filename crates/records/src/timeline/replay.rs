//! Goes through a journal's events and fills the windows.

use super::leftovers::Leftovers;
use super::{NodeRun, Noted, ROOT, Timeline, Window, test_hierarchy};
use crate::graph::{Graph, Item, Key, Time};
use crate::program::Program;
use br_index::Input;
use br_index::jdk;
use br_index::journal::{Caller, Event, Node, Observation, Scope, Status};
use indexmap::IndexMap;
use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};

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
            notes: vec![],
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
            exits_ahead: FxHashMap::default(),
            coarse: FxHashMap::default(),
            blind: vec![],
            noted: FxHashSet::default(),
            leftovers: Leftovers::default(),
        };
        events.iter().for_each(|event| replay.look_ahead(event));
        events.into_iter().for_each(|event| replay.apply(event));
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

    fn apply(&mut self, event: Event) {
        match event {
            Event::ProjectClass(class) => self.project_class(class.id),
            Event::LibraryClass(class) => self.blind.extend(class.blind.then_some(class.id)),
            Event::Hits(distances) => self.hits(distances),
            Event::Observed(observation, caller) => self.observed(observation, caller),
            Event::Discovering => self.timeline.has_framework = true,
            Event::Node(node) => self.node(node),
            Event::Placed { id, prerequisites } => {
                self.timeline.nodes.entry(id).and_modify(|run| run.prerequisites = Some(prerequisites));
            }
            Event::Preparing { thread } => self.prepare(thread),
            Event::Started { thread, id } => _ = self.start(thread, &id),
            Event::Finished { thread, id, status, micros, executions } => {
                self.finish(thread, &id, status, micros, executions)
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

    fn observed(&mut self, observation: Observation, caller: Caller) {
        if let Observation::Reflected(class, _) = &observation
            && caller.framework
            && (self.active.is_empty() || self.timeline.test_classes.contains(class))
        {
            return;
        }
        if matches!(observation, Observation::Used(scope @ Scope::Bean(_)) if !self.timeline.scopes.contains_key(&scope))
        {
            return;
        }
        let owners: Vec<usize> = self.running().into_iter().filter(|(_, is_own)| *is_own).map(|(w, _)| w).collect();
        let (observation, makers) = self.leftovers.resolve(observation, &owners);
        let mut items = RoaringBitmap::new();
        // A class that is initialised while a context starts is not tied to all of it by the properties that it sets.
        let is_starting = |maker: &usize| {
            self.open_scopes.iter().any(|open| {
                open.window == *maker && matches!(self.timeline.windows[*maker].scope, Some(Scope::SpringContext(_)))
            })
        };
        for maker in makers.into_iter().filter(|maker| !is_starting(maker)).collect::<Vec<_>>() {
            let leftover = self.graph.item(Key::Leftover(maker, caller.clone()));
            self.graph.link_key(leftover, Key::Window(maker), crate::graph::ALWAYS);
            items.insert(leftover);
        }
        // The JDK's own properties count as flags, for every test.
        let is_flag = |observation: &Observation| matches!(observation, Observation::Read(Input::Property(key), _) if jdk::is_only_a_flag(key) || (caller.jdk && jdk::reads_property(key)));
        if let Some(observation) = observation.filter(|observation| !is_flag(observation)) {
            let in_scope = |wanted: fn(&Scope) -> bool| {
                self.open_scopes
                    .iter()
                    .any(|open| self.timeline.windows[open.window].scope.as_ref().is_some_and(wanted))
            };
            let in_context = self.is_in_context();
            let is_kept_for_all = match &observation {
                Observation::Read(Input::Property(key), _) if key.starts_with("junit.") => true,
                Observation::Read(..) => caller.jdk && !in_scope(|scope| matches!(scope, Scope::JdkCache(_))),
                _ => false,
            };
            let item = self.graph.item(Key::Note(observation, caller));
            items.insert(item);
            if is_kept_for_all {
                self.timeline.windows[ROOT].all.insert(item);
            }
            if self.noted.insert((item, in_context)) {
                self.timeline.notes.push(Noted { item, time: self.now, in_context });
            }
        }
        self.add(&items);
    }

    fn new_window(&mut self, parent: Option<usize>, scope: Option<Scope>) -> usize {
        self.timeline.windows.push(Window {
            parent,
            scope,
            serves_others: scope.is_some(),
            start: self.now,
            end: self.now,
            ..Window::default()
        });
        self.timeline.windows.len() - 1
    }

    fn node(&mut self, node: Node) {
        if let Some(known) = self.timeline.nodes.get_mut(&node.id) {
            known.node = node;
            return;
        }
        let parent = node.parent.as_ref().and_then(|parent| self.timeline.nodes.get(parent));
        let parent = parent.map_or(ROOT, |parent| parent.window);
        self.timeline.windows[parent].serves_others = true;
        let window = self.new_window(Some(parent), None);
        let run = NodeRun {
            node,
            window,
            started: false,
            status: None,
            passed_on_rerun: false,
            micros: 0,
            executions: 0,
            prerequisites: None,
        };
        self.timeline.nodes.insert(run.node.id.clone(), run);
    }

    /// Opens a window for a node that is not named yet. Its container is the innermost one that can have children:
    /// the thread's own if it has one, and otherwise unknown, which leaves every container running too.
    fn prepare(&mut self, thread: u32) {
        let parent = self.active.iter().rfind(|open| open.thread == thread).map(|open| open.window);
        let window = self.new_window(parent, None);
        self.active.push(Open { window, thread });
        self.preparing.insert(thread, window);
    }

    fn start(&mut self, thread: u32, id: &str) -> Option<usize> {
        self.timeline.is_done = false;
        let prepared = self.preparing.remove(&thread);
        self.active.retain(|open| Some(open.window) != prepared);
        let run = self.timeline.nodes.get_mut(id)?;
        // Others may refer to the nameless window already, so it lives on as an empty child of the real one.
        let hollow = Window { parent: Some(run.window), ..Window::default() };
        let prepared = prepared.map(|window| std::mem::replace(&mut self.timeline.windows[window], hollow));
        let window = &mut self.timeline.windows[run.window];
        if !std::mem::replace(&mut run.started, true) {
            window.start = prepared.as_ref().map_or(self.now, |prepared| prepared.start);
        }
        if let Some(prepared) = prepared {
            window.all |= prepared.all;
            window.own |= prepared.own;
            window.details |= prepared.details;
        }
        let setters = self.leftovers.defaults.values().flatten();
        window.all.extend(setters.map(|&setter| self.graph.item(Key::Window(setter))));
        if self.active.iter().all(|open| open.window != run.window) {
            self.active.push(Open { window: run.window, thread });
        }
        Some(run.window)
    }

    fn finish(&mut self, thread: u32, id: &str, status: Status, micros: u64, executions: u32) {
        let Some(window) = self.timeline.nodes.get(id).map(|run| run.window) else { return };
        // A skipped node finishes without having started.
        if !self.active.iter().any(|open| open.window == window) {
            self.start(thread, id);
        }
        self.active.retain(|open| open.window != window);
        self.timeline.windows[window].end = self.now;
        let run = &mut self.timeline.nodes[id];
        run.passed_on_rerun |= run.status == Some(Status::Failed) && status == Status::Passed;
        run.status = Some(run.status.filter(|&earlier| earlier == Status::Failed).unwrap_or(status));
        (run.micros, run.executions) = (run.micros + micros, run.executions.max(executions));
        let (windows, exits_ahead) = (&self.timeline.windows, &self.exits_ahead);
        self.open_scopes.retain(|open| {
            let exits = windows[open.window].scope.and_then(|scope| exits_ahead.get(&(open.thread, scope)));
            open.thread != thread && exits.is_some_and(|&exits| exits > 0)
        });
    }

    fn is_in_context(&self) -> bool {
        self.open_scopes
            .iter()
            .any(|open| matches!(self.timeline.windows[open.window].scope, Some(Scope::SpringContext(_))))
    }

    fn enter(&mut self, thread: u32, scope: Scope) {
        // A context's users inherit all the beans that it starts with.
        if matches!(scope, Scope::Bean(_)) && self.is_in_context() {
            return;
        }
        let known = self.timeline.scopes.get(&scope).copied();
        let window = known.unwrap_or_else(|| self.new_window(None, Some(scope)));
        self.timeline.scopes.insert(scope, window);
        self.open_scopes.push(Open { window, thread });
    }

    /// Also closes the scopes that this thread opened since, which must have ended in exceptions.
    fn leave(&mut self, thread: u32, scope: Scope) {
        self.exits_ahead.entry((thread, scope)).and_modify(|exits| *exits -= 1);
        let window = self.timeline.scopes.get(&scope).copied();
        if let Some(at) = self.open_scopes.iter().rposition(|open| open.thread == thread && Some(open.window) == window)
        {
            let inner = self.open_scopes.split_off(at);
            self.open_scopes.extend(inner.into_iter().filter(|open| open.thread != thread));
        }
    }
}
