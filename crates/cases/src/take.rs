//! One recording of a case, from its first request until it is kept or dropped.

use crate::case::{Case, Dated};
use crate::library::Library;
use crate::traffic::Exchange;
use anyhow::{Result, ensure};
use br_index::trace::{CASE_KEY, Claim, REQUEST_KEY, Spool, TAKE_KEY};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// Spans have all come once none has for this long. Services send them every 40 ms.
const QUIET: Duration = Duration::from_millis(300);
/// How long to wait for a request that no service has reported, and for work that goes on and on.
const PATIENCE: Duration = Duration::from_secs(3);
const LONGEST_WAIT: Duration = Duration::from_secs(15);

/// 128 random bits, in hexadecimal.
pub fn random_key() -> Result<String> {
    Ok(format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?))
}

#[derive(Serialize, Deserialize)]
pub struct Tagger {
    pub case: String,
    take: String,
    requests: AtomicU64,
}

impl Tagger {
    pub fn new(case: &str) -> Result<Self> {
        Case::check_id(case)?;
        Ok(Self { case: case.into(), take: format!("{:016x}", getrandom::u64()?), requests: AtomicU64::new(0) })
    }

    /// The value of a `baggage` header that puts a request into this recording.
    pub fn baggage(&self) -> String {
        format!("{CASE_KEY}={},{TAKE_KEY}={}", utf8_percent_encode(&self.case, NON_ALPHANUMERIC), self.take)
    }

    /// Likewise, with the next request's number.
    pub(crate) fn next_baggage(&self) -> String {
        format!("{},{REQUEST_KEY}={}", self.baggage(), self.requests.fetch_add(1, Ordering::Relaxed) + 1)
    }

    pub fn requests(&self) -> u64 {
        self.requests.load(Ordering::Relaxed)
    }

    /// Makes this the case's recording, in each service that it reached.
    pub fn keep(&self, library: &Library, traffic: Vec<Exchange>) -> Result<Case> {
        self.await_spans(library)?;
        ensure!(
            !library.collect(&self.take)?.is_empty(),
            "no traced service reported a request of this case to {}; start it with \
             -agentpath:$(br-select agent-path)=service=NAME,library=THAT_FOLDER",
            library.folder.display()
        );
        library.update(&self.case, |case| {
            if !traffic.is_empty() {
                case.traffic = Dated::now(traffic);
            }
        })
    }

    /// Leaves the case as it was.
    pub fn discard(&self, library: &Library) -> Result<()> {
        self.await_spans(library)?;
        library.discard(&self.take)
    }

    fn await_spans(&self, library: &Library) -> Result<()> {
        let (began, mut changed, mut size) = (Instant::now(), Instant::now(), 0);
        let mut has_all = false;
        while began.elapsed() < LONGEST_WAIT && (changed.elapsed() < QUIET || !(has_all || began.elapsed() > PATIENCE))
        {
            let files: Vec<_> = Spool::all(&library.folder).iter().flat_map(|spool| spool.files(&self.take)).collect();
            let now = files.iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum::<u64>();
            if std::mem::replace(&mut size, now) != now {
                let mut requests = BTreeSet::new();
                for file in files {
                    let spans = Claim::of(file)?.frames.into_iter().flat_map(|(_, spans)| spans.spans);
                    requests.extend(spans.filter(|span| span.cause.is_none()).map(|span| span.request));
                }
                (has_all, changed) = (requests.len() as u64 >= self.requests(), Instant::now());
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }
}
