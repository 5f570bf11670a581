//! What the test-framework bridges report, on its way into the journal.

mod guests;
mod order;
mod platform;

use crate::agent::Agent;
use crate::ffi::Env;
use crate::recorder::thread;
use br_index::journal::{Caller, Event, Node, NodeState, Observation, Scope, Status};
use rustc_hash::FxHashMap;
use std::time::Instant;

#[derive(Clone, Copy)]
enum Report {
    Platform(platform::Report),
    Guest(guests::Report),
    /// Answers whether the run is the outermost one.
    RunStarted,
    RunFinished,
    Spoilt,
    /// Answers whether no test or container is active.
    IsIdle,
    /// Starts a run if so, which may be inside that of another framework.
    Join,
    /// The test has a declared place, after the tests that the tags name.
    Place,
    /// What runs until `Leave` counts for the class with this name, and for whoever reports `Use`.
    Enter,
    Leave,
    Use,
    /// Answers whether the tests of the class with this name may be reordered, or with no name, the classes.
    MayReorder,
    /// Answers whether the name that stands for the id goes before the one that stands for the parent.
    Precedes,
}

/// In the order of the constants in `BrSelect.java`.
const REPORTS: [Report; 26] = [
    Report::Platform(platform::Report::Described(NodeState::Found)),
    Report::Platform(platform::Report::Described(NodeState::Planned)),
    Report::Platform(platform::Report::Registered),
    Report::Platform(platform::Report::Started),
    Report::Platform(platform::Report::Finished(Status::Passed)),
    Report::Platform(platform::Report::Finished(Status::Skipped)),
    Report::Platform(platform::Report::Finished(Status::Failed)),
    Report::RunStarted,
    Report::RunFinished,
    Report::Spoilt,
    Report::IsIdle,
    Report::Join,
    Report::Guest(guests::Report::Offer),
    Report::Guest(guests::Report::Keep),
    Report::Guest(guests::Report::Open),
    Report::Guest(guests::Report::Close),
    Report::Guest(guests::Report::Mark(Status::Passed)),
    Report::Guest(guests::Report::Mark(Status::Skipped)),
    Report::Guest(guests::Report::Mark(Status::Blocked)),
    Report::Guest(guests::Report::Mark(Status::Failed)),
    Report::Place,
    Report::Enter,
    Report::Leave,
    Report::Use,
    Report::MayReorder,
    Report::Precedes,
];

pub struct Description {
    pub id: String,
    pub parent: Option<String>,
    pub class: Option<String>,
    /// In the Platform's report of an outcome, only its presence counts: it marks a test, as opposed to a container.
    pub method: Option<String>,
    /// One a line.
    pub tags: Option<String>,
}

#[derive(Default)]
pub struct Run {
    /// How many runs are under way.
    depth: u32,
    states: FxHashMap<String, NodeState>,
    active: FxHashMap<String, Active>,
    platform: platform::State,
    guests: FxHashMap<String, guests::Guest>,
    order: order::Order,
}

struct Active {
    since: Instant,
    failed: bool,
    executions: u32,
}

pub fn report(agent: &'static Agent, env: Env, what: i32, node: Description) -> bool {
    let (recorder, mut run) = (&agent.recorder, agent.run.lock());
    let scope = || Scope::Discovery(br_classfile::digest(node.id.replace('.', "/").as_bytes()));
    match REPORTS[what as usize] {
        Report::Platform(report) => return run.platform_report(agent, env, report, node),
        Report::Guest(report) => return run.guest_report(agent, env, report, node),
        Report::RunStarted => return run.begin() == 1,
        Report::RunFinished => run.end(agent, env),
        Report::Spoilt => recorder.spoil(&node.id),
        Report::IsIdle => return run.is_idle(),
        Report::Join => return run.is_idle() && run.begin() > 0,
        Report::Place => recorder.send(Event::Placed { prerequisites: lines(node.tags), id: node.id }),
        Report::Enter => recorder.boundary(env, Event::ScopeEntered { thread: thread(), scope: scope() }),
        Report::Leave => recorder.boundary(env, Event::ScopeLeft { thread: thread(), scope: scope() }),
        Report::Use => recorder.observe(Observation::Used(scope()), Caller::default()),
        // A run that a test starts for itself stays as it is.
        Report::MayReorder => return run.is_idle() && run.order.is_free(agent.session(env), &node.id),
        Report::Precedes => {
            let session = agent.session(env);
            return run.order.rank(session, &node.id) < run.order.rank(session, &node.parent.unwrap_or_default());
        }
    }
    false
}

fn lines(text: Option<String>) -> Vec<String> {
    text.unwrap_or_default().lines().map(String::from).collect()
}

impl Description {
    fn into_node(self, state: NodeState) -> Node {
        Node {
            id: self.id,
            parent: self.parent,
            class: self.class.map(|class| class.replace('.', "/").into()),
            method: self.method.map(Into::into),
            tags: lines(self.tags),
            state,
        }
    }
}

impl Run {
    fn is_running(&self) -> bool {
        self.depth > 0
    }

    pub fn is_nested(&self) -> bool {
        self.depth > 1
    }

    pub fn is_idle(&self) -> bool {
        self.active.is_empty()
    }

    /// Returns the new depth.
    pub fn begin(&mut self) -> u32 {
        self.depth += 1;
        self.depth
    }

    pub fn end(&mut self, agent: &Agent, env: Env) {
        self.depth = self.depth.saturating_sub(1);
        if self.depth == 0 {
            agent.recorder.boundary(env, Event::Done);
            agent.recorder.flush();
        }
    }

    /// Returns whether the node is dropped.
    fn describe(&mut self, agent: &'static Agent, env: Env, mut node: Node) -> bool {
        let parent_state = node.parent.as_ref().and_then(|parent| self.states.get(parent));
        if node.state == NodeState::Found
            && (agent.session(env).skip.contains(&node.id) || parent_state == Some(&NodeState::Dropped))
        {
            node.state = NodeState::Dropped;
        }
        let state = node.state;
        if self.states.get(&node.id).is_none_or(|known| *known < state) {
            self.states.insert(node.id.clone(), state);
            agent.recorder.send(Event::Node(node));
        }
        state == NodeState::Dropped
    }

    fn start(&mut self, agent: &Agent, env: Env, id: String) {
        self.active.insert(id.clone(), Active { since: Instant::now(), failed: false, executions: 0 });
        agent.recorder.boundary(env, Event::Started { thread: thread(), id });
    }

    fn finish(&mut self, agent: &Agent, env: Env, id: String, status: Status, executions: u32) {
        let active = self.active.remove(&id).unwrap_or(Active { since: Instant::now(), failed: false, executions: 0 });
        let finished = Event::Finished {
            thread: thread(),
            id,
            status: if active.failed { Status::Failed } else { status },
            micros: active.since.elapsed().as_micros() as u64,
            executions: executions + active.executions,
        };
        agent.recorder.boundary(env, finished);
    }
}
