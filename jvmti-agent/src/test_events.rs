//! What the test-framework bridges report. Tests that appear only at run time count towards their planned ancestor.

use crate::agent::Agent;
use crate::ffi::Env;
use crate::recorder::thread;
use br_index::journal::{Event, Node, NodeState, Status};
use rustc_hash::FxHashMap;
use std::time::Instant;

/// In the order of the constants in `BrSelect.java`.
#[derive(Clone, Copy)]
enum Report {
    Described(NodeState),
    Registered,
    Started,
    Finished(Status),
    RunStarted,
    RunFinished,
    Spoilt,
}

const REPORTS: [Report; 10] = [
    Report::Described(NodeState::Found),
    Report::Described(NodeState::Planned),
    Report::Registered,
    Report::Started,
    Report::Finished(Status::Passed),
    Report::Finished(Status::Skipped),
    Report::Finished(Status::Failed),
    Report::RunStarted,
    Report::RunFinished,
    Report::Spoilt,
];

pub struct Description {
    pub id: String,
    pub parent: Option<String>,
    pub class: Option<String>,
    /// In a report of an outcome, only its presence counts: it marks a test, as opposed to a container.
    pub method: Option<String>,
    pub tags: Option<String>,
}

#[derive(Default)]
pub struct Run {
    /// How many runs are under way. Those inside the first were started by a test, and are part of it.
    depth: u32,
    states: FxHashMap<String, NodeState>,
    /// The planned ancestor of each test that was registered at run time and has not finished.
    dynamic: FxHashMap<String, String>,
    active: FxHashMap<String, Active>,
}

struct Active {
    since: Instant,
    failed: bool,
    executions: u32,
}

impl Run {
    pub fn is_running(&self) -> bool {
        self.depth > 0
    }

    pub fn is_nested(&self) -> bool {
        self.depth > 1
    }
}

pub fn report(agent: &'static Agent, env: Env, what: i32, node: Description) -> bool {
    let (recorder, skip) = (&agent.recorder, &agent.session(env).skip);
    let mut run = agent.run.lock();
    match REPORTS[what as usize] {
        Report::Described(NodeState::Found) if run.depth > 0 => {}
        Report::Described(mut state) => {
            let parent_state = node.parent.as_ref().and_then(|parent| run.states.get(parent));
            if state == NodeState::Found && (skip.contains(&node.id) || parent_state == Some(&NodeState::Dropped)) {
                state = NodeState::Dropped;
            }
            if run.states.get(&node.id).is_none_or(|known| *known < state) {
                run.states.insert(node.id.clone(), state);
                recorder.send(Event::Node(Node {
                    id: node.id,
                    parent: node.parent,
                    class: node.class.map(|class| class.replace('.', "/").into()),
                    method: node.method.map(Into::into),
                    tags: node.tags.unwrap_or_default().lines().map(String::from).collect(),
                    state,
                }));
            }
            return state == NodeState::Dropped;
        }
        Report::Registered => {
            let parent = node.parent.unwrap_or_default();
            let planned = run.dynamic.get(&parent).cloned().unwrap_or(parent);
            run.dynamic.insert(node.id, planned);
        }
        Report::Started if run.dynamic.contains_key(&node.id) => {
            recorder.send(Event::Started { thread: thread(), id: run.dynamic[&node.id].clone() });
        }
        Report::Started => {
            run.active.insert(node.id.clone(), Active { since: Instant::now(), failed: false, executions: 0 });
            recorder.boundary(env, Event::Started { thread: thread(), id: node.id });
        }
        Report::Finished(status) => finish(agent, env, &mut run, node, status),
        Report::RunStarted => {
            run.depth += 1;
            return run.depth == 1;
        }
        Report::RunFinished => {
            run.depth = run.depth.saturating_sub(1);
            if run.depth == 0 {
                recorder.boundary(env, Event::Done);
                recorder.flush();
            }
        }
        Report::Spoilt => recorder.spoil(&node.id),
    }
    false
}

fn finish(agent: &Agent, env: Env, run: &mut Run, node: Description, status: Status) {
    let executions = u32::from(node.method.is_some());
    if let Some(planned) = run.dynamic.remove(&node.id) {
        if let Some(ancestor) = run.active.get_mut(&planned) {
            ancestor.failed |= status == Status::Failed;
            ancestor.executions += executions;
        }
        // It may have been prepared and then skipped.
        agent.recorder.send(Event::Started { thread: thread(), id: planned });
        return;
    }
    let active = run.active.remove(&node.id).unwrap_or(Active { since: Instant::now(), failed: false, executions: 0 });
    let finished = Event::Finished {
        thread: thread(),
        id: node.id,
        status: if active.failed { Status::Failed } else { status },
        micros: active.since.elapsed().as_micros() as u64,
        executions: executions + active.executions,
    };
    agent.recorder.boundary(env, finished);
}
