//! Applies the plan's order to names: a class, or `Class#method`.

use crate::session::Session;
use br_classfile::Digester;
use br_index::outline;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Order {
    /// Positions in the plan's ranking, from 1.
    ranks: FxHashMap<String, u64>,
    declared: FxHashMap<String, bool>,
}

impl Order {
    /// Whether the tests within a class may move; or, for the empty name, the classes.
    pub fn is_free(&mut self, session: &Session, class: &str) -> bool {
        let declares = |class: &String| outline::has_declared_order(&class.replace('.', "/"), &session.world);
        (session.ranking.is_some() || session.seed.is_some())
            && (class.is_empty() || !*self.declared.entry(class.into()).or_insert_with_key(declares))
    }

    /// Lower ranks go first, and equal ones stay as they are.
    pub fn rank(&mut self, session: &Session, name: &str) -> u64 {
        if name.is_empty() || !self.is_free(session, name.split_once('#').map_or("", |(class, _)| class)) {
            return 0;
        }
        if let Some(seed) = session.seed {
            return Digester::default().number(seed).bytes(name).finish();
        }
        if self.ranks.is_empty() {
            for (rank, name) in (1..).zip(session.ranking.iter().flatten()) {
                self.ranks.entry(name.clone()).or_insert(rank);
            }
        }
        self.ranks.get(name).copied().unwrap_or(0)
    }
}
