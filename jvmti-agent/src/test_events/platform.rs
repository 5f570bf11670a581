//! The JUnit Platform's events. Tests that appear only at run time count towards their planned ancestor, and Spock's
//! features towards their specification.

use super::{Description, Run, lines};
use crate::agent::Agent;
use crate::ffi::Env;
use crate::recorder::thread;
use br_index::journal::{Event, Node, NodeState, Status};
use rustc_hash::FxHashMap;

/// This engine only starts TestNG, whose own bridge sees more of it.
const TESTNG: &str = "[engine:testng]";
const SPECIFICATION: &str = "[engine:spock]/[spec:";

#[derive(Clone, Copy)]
pub(super) enum Report {
    /// Answers whether to drop the node.
    Described(NodeState),
    Registered,
    Started,
    Finished(Status),
}

#[derive(Default)]
pub(super) struct State {
    /// The planned ancestor of each test that was registered at run time and has not finished.
    dynamic: FxHashMap<String, String>,
    specifications: FxHashMap<String, Node>,
}

/// Splits an id in or below a Spock specification into that one's id and the rest.
fn in_specification(id: &str) -> Option<(&str, &str)> {
    let start = id.find(SPECIFICATION)? + SPECIFICATION.len();
    let (specification, rest) = id.split_at(start + id[start..].find(']')? + 1);
    Some((specification, rest.trim_start_matches('/')))
}

impl Run {
    pub(super) fn platform_report(&mut self, agent: &'static Agent, env: Env, what: Report, node: Description) -> bool {
        if node.id.starts_with(TESTNG) {
            return self.hosted_report(agent, env, what, node);
        }
        let part = in_specification(&node.id).filter(|(_, rest)| !rest.is_empty());
        let whole = part.map(|(whole, _)| whole.to_string()).or_else(|| self.platform.dynamic.get(&node.id).cloned());
        let executions = u32::from(node.method.is_some());
        match (what, whole) {
            (Report::Described(NodeState::Found), _) if self.is_running() => {}
            (Report::Described(NodeState::Found), Some(whole)) => {
                return self.states.get(&whole) == Some(&NodeState::Dropped);
            }
            (Report::Described(_), Some(whole)) => {
                if let Some((specification, (_, feature))) = self.platform.specifications.get_mut(&whole).zip(part) {
                    specification.tags.extend(lines(node.tags).into_iter().chain([feature.into()]));
                    agent.recorder.send(Event::Node(specification.clone()));
                }
            }
            (Report::Described(state), None) => {
                let node = node.into_node(state);
                if state == NodeState::Planned && node.id.contains(SPECIFICATION) {
                    self.platform.specifications.entry(node.id.clone()).or_insert_with(|| node.clone());
                }
                return self.describe(agent, env, node);
            }
            (Report::Registered, Some(_)) => {}
            (Report::Registered, None) => {
                let parent = node.parent.unwrap_or_default();
                let planned = self.platform.dynamic.get(&parent).cloned().unwrap_or(parent);
                self.platform.dynamic.insert(node.id, planned);
            }
            (Report::Started, Some(id)) => agent.recorder.send(Event::Started { thread: thread(), id }),
            (Report::Started, None) => self.start(agent, env, node.id),
            (Report::Finished(status), Some(id)) => {
                self.platform.dynamic.remove(&node.id);
                if let Some(ancestor) = self.active.get_mut(&id) {
                    ancestor.failed |= status == Status::Failed;
                    ancestor.executions += executions;
                }
                // It may have been prepared and then skipped.
                agent.recorder.send(Event::Started { thread: thread(), id });
            }
            (Report::Finished(status), None) => self.finish(agent, env, node.id, status, executions),
        }
        false
    }

    fn hosted_report(&mut self, agent: &'static Agent, env: Env, what: Report, node: Description) -> bool {
        match what {
            // An engine that failed may have found only some of its tests.
            Report::Finished(Status::Failed) if node.id == TESTNG => {
                self.describe(agent, env, Description { method: None, ..node }.into_node(NodeState::Planned));
                self.finish(agent, env, TESTNG.into(), Status::Failed, 0);
            }
            Report::Finished(_) if node.method.is_some() && self.guests.is_empty() => {
                agent.recorder.spoil("this version of TestNG does not fit the bridge");
            }
            _ => {}
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::in_specification;

    #[test]
    fn a_feature_belongs_to_its_specification() {
        let whole = "[engine:junit-platform-suite]/[suite:All]/[engine:spock]/[spec:a.Spec]";
        assert_eq!(in_specification(whole), Some((whole, "")));
        assert_eq!(in_specification(&format!("{whole}/[feature:f]")), Some((whole, "[feature:f]")));
        assert_eq!(in_specification("[engine:spock]"), None);
    }
}
