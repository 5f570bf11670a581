//! What waits to be sent. Its size depends on the application's code, and not on how many requests come.

use br_index::trace::{Shared, Span, Spans, Take, WATCH};
use br_index::{Peer, bits};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// Past this many, a case keeps only the spans that run something new.
const SPANS_OF_A_CASE: u32 = 1000;
const MAX_PEERS: usize = 1000;
const REMEMBERED_CASES: usize = 1000;
/// About 32 MB. Past it, spans are dropped and their cases say so.
const WAITING_CALLS: usize = 500_000;
const WAITING_CASES: usize = 100_000;

#[derive(Default)]
pub struct Outbox {
    /// Kept after it is sent, in case the other side loses it.
    pub shared: Vec<Shared>,
    takes: BTreeMap<Take, Spans>,
    calls: usize,
    classes: BTreeSet<u32>,
    peers: FxHashSet<Peer>,
    /// The probes that any request has run.
    seen: Vec<u8>,
    progress: FxHashMap<Take, (u32, FxHashSet<u32>)>,
}

impl Outbox {
    pub fn share(&mut self, shared: Shared) {
        match &shared {
            Shared::Class(class) => _ = self.classes.insert(class.id),
            Shared::Met(peer) if self.peers.len() >= MAX_PEERS || !self.peers.insert(peer.clone()) => return,
            _ => {}
        }
        self.shared.push(shared);
    }

    /// The initialiser's own probes come first.
    pub fn share_initialiser(&mut self, probes: Vec<u32>) {
        if let Some(&class) = probes.first().and_then(|own| self.classes.range(..own).next_back()) {
            self.share(Shared::Initialiser(class, probes));
        }
    }

    /// Keeps the probes of a span that is the first to run some block.
    pub fn note(&mut self, probes: &[u32]) {
        if probes.iter().any(|&probe| !bits::has(&self.seen, probe)) {
            probes.iter().for_each(|&probe| bits::set(&mut self.seen, probe));
            self.share(Shared::Pioneer(probes.into()));
        }
    }

    pub fn wants(&mut self, take: &Take, probes: &[u32]) -> bool {
        if self.progress.len() >= REMEMBERED_CASES && !self.progress.contains_key(take) {
            self.progress.clear();
        }
        let (spans, seen) = self.progress.entry(take.clone()).or_default();
        let count = seen.len();
        seen.extend(probes);
        *spans = spans.saturating_add(1);
        *spans <= SPANS_OF_A_CASE || take.take == WATCH || seen.len() > count
    }

    pub fn add(&mut self, take: Take, span: Span) {
        self.put_back(take, Spans { spans: vec![span], has_gaps: false });
    }

    pub fn put_back(&mut self, take: Take, more: Spans) {
        let calls: usize = more.spans.iter().map(|span| span.calls.len() + 4).sum();
        let fits = self.calls + calls <= WAITING_CALLS;
        if self.takes.len() < WAITING_CASES || self.takes.contains_key(&take) {
            let waiting = self.takes.entry(take).or_default();
            waiting.has_gaps |= more.has_gaps || !fits;
            if fits {
                waiting.spans.extend(more.spans);
                self.calls += calls;
            }
        }
    }

    pub fn take_spans(&mut self) -> BTreeMap<Take, Spans> {
        self.calls = 0;
        std::mem::take(&mut self.takes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take(case: usize) -> Take {
        Take { case: case.to_string(), take: String::new() }
    }

    #[test]
    fn a_long_case_keeps_only_its_news() {
        let mut outbox = Outbox::default();
        assert_eq!((0..5000).filter(|_| outbox.wants(&take(0), &[1, 2])).count(), SPANS_OF_A_CASE as usize);
        assert!(outbox.wants(&take(0), &[1, 3]));
    }

    #[test]
    fn a_full_outbox_drops_spans_and_marks_their_cases() {
        let mut outbox = Outbox::default();
        (0..WAITING_CALLS / 4).for_each(|_| outbox.add(take(0), Span::default()));
        outbox.add(take(1), Span::default());
        let takes = outbox.take_spans();
        assert!(!takes[&take(0)].has_gaps);
        assert!(takes[&take(1)].has_gaps && takes[&take(1)].spans.is_empty());
    }
}
