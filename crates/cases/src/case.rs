//! A test case, and what each service ran for it. These types are part of the stored format.

use anyhow::{Result, ensure};
use br_index::format::Stored;
use br_index::trace::{MAX_CASE_ID_BYTES, Span};
use br_index::{Digest, JdkType, Millis, Name, bits};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A recording's call trees stop growing here. Its blocks do not.
const MAX_SPANS: usize = 2000;

#[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
pub struct Case {
    pub id: String,
    pub description: Dated<Description>,
    /// The requests that were last recorded, with no credentials.
    pub traffic: Dated<Vec<crate::Exchange>>,
    /// By service.
    pub recordings: BTreeMap<String, Recording>,
    /// When it was last removed, so that an older copy elsewhere does not bring it back.
    pub removed: Millis,
}

#[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
pub struct Dated<T> {
    /// 0 if it was never set.
    pub at: Millis,
    pub value: T,
}

#[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
pub struct Description {
    pub title: String,
    pub steps: String,
    pub link: String,
}

#[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
pub struct Recording {
    pub take: String,
    pub at: Millis,
    pub build: String,
    /// Whether the service had to drop some of it, so that its branches can decide nothing.
    pub has_gaps: bool,
    /// The blob that holds its [`Background`].
    pub background: Digest,
    /// By the blob that holds the class file.
    pub classes: BTreeMap<Digest, Used>,
    pub methods: Vec<MethodName>,
    /// Each call names its method by a position in `methods`.
    pub spans: Vec<Span>,
}

/// Each set has a [bit](bits) for each block of the class.
#[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
pub struct Used {
    pub name: Name,
    #[serde(with = "serde_bytes")]
    pub executed: Vec<u8>,
    /// What other requests ran to fill the caches that this case used, and the initialisers that it needed.
    #[serde(with = "serde_bytes")]
    pub inherited: Vec<u8>,
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
pub struct MethodName {
    pub class: Name,
    pub name: Name,
    pub descriptor: Name,
    pub version: Digest,
    pub first_block: u32,
}

/// What all the recordings of one running service share.
#[derive(Serialize, Deserialize, Default)]
pub(crate) struct Background {
    pub foreign_types: BTreeMap<Name, JdkType>,
    pub start_up: BTreeMap<Digest, Used>,
}

impl Stored for Case {}
impl Stored for Background {}

impl<T> Dated<T> {
    pub fn now(value: T) -> Self {
        Self { at: br_index::now(), value }
    }
}

impl Case {
    pub fn check_id(id: &str) -> Result<()> {
        ensure!(
            (1..=MAX_CASE_ID_BYTES).contains(&id.len()) && !id.contains(char::is_control),
            "a case's id is 1 to {MAX_CASE_ID_BYTES} bytes long, with no control character"
        );
        Ok(())
    }

    pub fn exists(&self) -> bool {
        self.description.at > 0 || self.traffic.at > 0 || !self.recordings.is_empty()
    }

    /// Keeps the newer of each part. The result does not depend on the order of merging.
    pub fn merge(&mut self, other: Self) {
        fn newer<T: Serialize>(own: &mut T, other: T, at: impl Fn(&T) -> Millis) {
            let rank = |part: &T| (at(part), serde_json::to_vec(part).unwrap_or_default());
            if at(own) < at(&other) || (at(own) == at(&other) && rank(own) < rank(&other)) {
                *own = other;
            }
        }
        newer(&mut self.description, other.description, |part| part.at);
        newer(&mut self.traffic, other.traffic, |part| part.at);
        for (service, recording) in other.recordings {
            newer(self.recordings.entry(service).or_default(), recording, |part| part.at);
        }
        self.removed = self.removed.max(other.removed);
        self.recordings.retain(|_, recording| recording.at > self.removed);
        if self.description.at <= self.removed {
            self.description = Dated::default();
        }
        if self.traffic.at <= self.removed {
            self.traffic = Dated::default();
        }
    }

    /// The requests that came from outside the traced services, each once, oldest first.
    pub fn entries(&self) -> Vec<&str> {
        let spans = self.recordings.values().flat_map(|recording| &recording.spans);
        let mut outermost: Vec<&Span> = spans.filter(|span| span.cause.is_none()).collect();
        outermost.sort_by_key(|span| span.at);
        let mut seen = rustc_hash::FxHashSet::default();
        outermost.into_iter().map(|span| &*span.entry).filter(|entry| seen.insert(*entry)).collect()
    }
}

impl Recording {
    /// Takes in a later recording of the same service. That replaces this one, unless it goes on from it.
    pub(crate) fn update(&mut self, mut later: Self) {
        let versions: BTreeMap<&Name, &Digest> = self.classes.iter().map(|(key, used)| (&used.name, key)).collect();
        let is_same_code =
            later.classes.iter().all(|(key, used)| versions.get(&used.name).is_none_or(|own| *own == key));
        if !(if later.take.is_empty() { is_same_code } else { later.take == self.take }) {
            *self = later;
            return;
        }
        for (version, more) in later.classes {
            let used = self.classes.entry(version).or_insert_with(|| more.clone());
            bits::numbers(&more.executed).for_each(|block| bits::set(&mut used.executed, block));
            bits::numbers(&more.inherited).for_each(|block| bits::set(&mut used.inherited, block));
        }
        let position = |method: MethodName| {
            self.methods.iter().position(|known| *known == method).unwrap_or_else(|| {
                self.methods.push(method);
                self.methods.len() - 1
            })
        };
        let positions: Vec<usize> = later.methods.into_iter().map(position).collect();
        later.spans.retain(|span| self.spans.iter().all(|known| known.id != span.id));
        later.spans.truncate(MAX_SPANS.saturating_sub(self.spans.len()));
        for call in later.spans.iter_mut().flat_map(|span| &mut span.calls) {
            call.method = positions[call.method as usize] as u32;
        }
        self.spans.extend(later.spans);
        (self.at, self.build, self.background) = (later.at, later.build, later.background);
        self.has_gaps |= later.has_gaps;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn case() -> impl Strategy<Value = Case> {
        let recording = (1..4u64, "[ab]").prop_map(|(at, build)| Recording { at, build, ..Recording::default() });
        (1..4u64, "[ab]", prop::collection::btree_map("[xy]", recording, 0..3), 0..3u64).prop_map(
            |(at, title, recordings, removed)| {
                let description = Dated { at, value: Description { title, ..Description::default() } };
                Case { description, recordings, removed, ..Case::default() }
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_order_of_merging_does_not_matter(a in case(), b in case(), c in case()) {
            let merged = |copies: [&Case; 3]| {
                let mut all = Case::default();
                copies.into_iter().for_each(|copy| all.merge(copy.clone()));
                all
            };
            prop_assert_eq!(merged([&a, &b, &c]), merged([&c, &a, &b]));
        }
    }
}
