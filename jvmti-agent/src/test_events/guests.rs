//! The events of JUnit 4 and TestNG, which have no plan of their own. Their bridges offer nodes as they meet them, and
//! may open one several times over, or without its containers.

use super::{Description, Run};
use crate::agent::Agent;
use crate::ffi::Env;
use br_index::journal::{Node, NodeState, Status};

#[derive(Clone, Copy)]
pub(super) enum Report {
    /// Answers whether to drop the node. What was marked on it before is forgotten.
    Offer,
    /// It will run, dropped or not, and so will its containers.
    Keep,
    /// Answers whether the node is kept, and does nothing otherwise.
    Open,
    Close,
    /// The outcome of one execution, or of something that belongs to the node. The worst one stands.
    Mark(Status),
}

pub(super) struct Guest {
    node: Node,
    opened: u32,
    status: Option<Status>,
    executions: u32,
}

impl Run {
    pub(super) fn guest_report(&mut self, agent: &'static Agent, env: Env, what: Report, node: Description) -> bool {
        match what {
            Report::Offer => {
                let node = node.into_node(NodeState::Found);
                let opened = self.guests.get(&node.id).map_or(0, |known| known.opened);
                self.guests.insert(node.id.clone(), Guest { node: node.clone(), opened, status: None, executions: 0 });
                return self.describe(agent, env, node);
            }
            Report::Keep => self.keep(agent, env, &node.id),
            Report::Open if self.states.get(&node.id) == Some(&NodeState::Planned) => {
                self.open(agent, env, &node.id);
                return true;
            }
            Report::Close if self.active.contains_key(&node.id) => self.close(agent, env, &node.id),
            Report::Open | Report::Close => {}
            Report::Mark(status) => {
                self.keep(agent, env, &node.id);
                self.open(agent, env, &node.id);
                if let Some(guest) = self.guests.get_mut(&node.id) {
                    guest.status = guest.status.into_iter().chain([status]).max_by_key(|&status| gravity(status));
                    guest.executions += 1;
                }
                self.close(agent, env, &node.id);
            }
        }
        false
    }

    /// A node's id and those of its containers, innermost first.
    fn lineage(&self, id: &str) -> Vec<String> {
        let guests = std::iter::successors(self.guests.get(id), |guest| self.guests.get(guest.node.parent.as_ref()?));
        guests.map(|guest| guest.node.id.clone()).collect()
    }

    fn keep(&mut self, agent: &'static Agent, env: Env, id: &str) {
        for id in self.lineage(id).iter().rev() {
            self.describe(agent, env, Node { state: NodeState::Planned, ..self.guests[id].node.clone() });
        }
    }

    fn open(&mut self, agent: &Agent, env: Env, id: &str) {
        for id in self.lineage(id).into_iter().rev() {
            let guest = self.guests.get_mut(&id).expect("it is in the lineage");
            guest.opened += 1;
            if guest.opened == 1 {
                self.start(agent, env, id);
            }
        }
    }

    fn close(&mut self, agent: &Agent, env: Env, id: &str) {
        for id in self.lineage(id) {
            let guest = self.guests.get_mut(&id).expect("it is in the lineage");
            guest.opened -= 1;
            if guest.opened == 0 {
                let (status, executions) = (guest.status.unwrap_or(Status::Passed), guest.executions);
                self.finish(agent, env, id, status, executions);
            }
        }
    }
}

fn gravity(status: Status) -> u8 {
    match status {
        Status::Skipped => 0,
        Status::Passed => 1,
        Status::Blocked => 2,
        Status::Failed => 3,
    }
}
