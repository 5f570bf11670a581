//! Opens and closes the windows of tests, containers and scopes.

use super::{Open, Replay};
use crate::graph::Key;
use crate::timeline::{NodeRun, ROOT, Window};
use br_index::journal::{Node, Scope, Status};

impl Replay<'_> {
    pub(super) fn new_window(&mut self, parent: Option<usize>, scope: Option<Scope>) -> usize {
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

    pub(super) fn node(&mut self, node: Node) {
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
    pub(super) fn prepare(&mut self, thread: u32) {
        self.close_gap();
        let parent = self.active.iter().rfind(|open| open.thread == thread).map(|open| open.window);
        let window = self.new_window(parent, None);
        self.active.push(Open { window, thread });
        self.preparing.insert(thread, window);
    }

    pub(super) fn start(&mut self, thread: u32, id: &str) -> Option<usize> {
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
        for &setter in self.leftovers.defaults.values().flatten() {
            let leftover = self.graph.item(Key::Leftover(setter, Default::default()));
            window.all.extend([self.graph.item(Key::Window(setter)), leftover]);
            self.timeline.setters.insert(leftover, setter);
        }
        if self.active.iter().all(|open| open.window != run.window) {
            self.active.push(Open { window: run.window, thread });
        }
        Some(run.window)
    }

    pub(super) fn finish(&mut self, thread: u32, id: &str, status: Status, micros: u64, executions: u32) {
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

    pub(super) fn is_in_context(&self) -> bool {
        self.open_scopes
            .iter()
            .any(|open| matches!(self.timeline.windows[open.window].scope, Some(Scope::SpringContext(_))))
    }

    pub(super) fn enter(&mut self, thread: u32, scope: Scope) {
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
    pub(super) fn leave(&mut self, thread: u32, scope: Scope) {
        self.exits_ahead.entry((thread, scope)).and_modify(|exits| *exits -= 1);
        let window = self.timeline.scopes.get(&scope).copied();
        if let Some(at) = self.open_scopes.iter().rposition(|open| open.thread == thread && Some(open.window) == window)
        {
            let inner = self.open_scopes.split_off(at);
            self.open_scopes.extend(inner.into_iter().filter(|open| open.thread != thread));
        }
    }
}
