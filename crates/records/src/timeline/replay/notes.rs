//! Gives what the hooks observed to the windows that are running.

use super::{Open, Replay};
use crate::graph::Key;
use crate::timeline::{Noted, ROOT};
use br_index::journal::{Caller, Observation, Scope};
use br_index::{Input, jdk};
use roaring::RoaringBitmap;

impl Replay<'_> {
    /// A peer makes tests run always. One that the project's code meets on another thread is therefore kept from a
    /// library's initialiser that happens to run just then, which all of that library's users would inherit.
    pub(super) fn dealt(&mut self, thread: u32, observation: Observation, caller: Caller) {
        let is_bystander = |open: &Open| {
            matches!(self.timeline.windows[open.window].scope, Some(Scope::Initialiser(id)) if self.program.libraries.contains_key(&id))
                && open.thread != thread
                && caller.project.is_some()
        };
        let involved = self.open_scopes.iter().filter(|open| !is_bystander(open)).copied().collect();
        let all = std::mem::replace(&mut self.open_scopes, involved);
        self.observed(observation, caller);
        self.open_scopes = all;
    }

    pub(super) fn observed(&mut self, observation: Observation, caller: Caller) {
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
        let is_setting = self.leftovers.is_setting(&observation);
        let (observation, makers) = self.leftovers.resolve(observation, &caller, &owners);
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
            self.timeline.setters.extend(is_setting.then_some((leftover, maker)));
        }
        // The JDK's own properties count as flags, for every test.
        let is_flag = |observation: &Observation| match observation {
            Observation::Read(Input::Property(key), _) => {
                jdk::is_only_a_flag(key) || (caller.jdk && jdk::reads_property(key))
            }
            _ => false,
        };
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
}
