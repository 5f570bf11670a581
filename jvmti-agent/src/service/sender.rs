//! The thread that empties the outbox, into the case library's folder or to a br-select server.

use super::outbox::Outbox;
use br_index::format::{self, Effort};
use br_index::options::ServiceOptions;
use br_index::trace::{BATCH_PATH, Batch, Instance, LIBRARY_VARIABLE, Spool, TOKEN_VARIABLE};
use br_index::{Project, Store};
use parking_lot::Mutex;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const PAUSE: Duration = Duration::from_millis(40);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// An idle service still says this often that it is there.
const HEARTBEAT_MILLIS: u64 = 5000;
const TIMEOUT: Duration = Duration::from_secs(10);

enum Destination {
    Library(PathBuf),
    Server { url: String, token: String, client: ureq::Agent },
}

pub struct Sender {
    destination: Destination,
    progress: Mutex<Progress>,
    /// Whether tests on this machine want every request.
    pub is_watched: AtomicBool,
}

struct Progress {
    instance: Instance,
    /// How many shared entries the other side has.
    shared: usize,
    is_failing: bool,
}

impl Sender {
    pub fn new(options: &ServiceOptions, build: String) -> Result<Self, String> {
        let destination =
            match (&options.server, options.library.clone().or_else(|| var(LIBRARY_VARIABLE).map(Into::into))) {
                (Some(server), _) => Destination::Server {
                    url: format!("{}{BATCH_PATH}", server.trim_end_matches('/')),
                    token: var(TOKEN_VARIABLE)
                        .ok_or(format!("server= needs the server's token in {TOKEN_VARIABLE}"))?,
                    client: ureq::Agent::config_builder()
                        .timeout_global(Some(TIMEOUT))
                        .max_redirects(0)
                        .proxy(None)
                        .build()
                        .into(),
                },
                (None, Some(library)) => Destination::Library(library),
                (None, None) => {
                    let project = Project::around(&std::env::current_dir().map_err(|error| error.to_string())?);
                    Destination::Library(
                        Store::create(&project, br_index::trace::DEFAULT_LIBRARY).map_err(|error| error.to_string())?,
                    )
                }
            };
        let host = var("HOSTNAME").or_else(|| var("COMPUTERNAME")).unwrap_or_else(|| "process".into());
        let instance = Instance {
            id: RandomState::new().hash_one(()),
            service: options.service.clone(),
            name: options.instance.clone().unwrap_or_else(|| format!("{host}-{}", std::process::id())),
            build: options.build.clone().unwrap_or(build),
            started: br_index::now(),
            seen: 0,
            is_watched: false,
        };
        Ok(Self {
            destination,
            is_watched: AtomicBool::new(false),
            progress: Mutex::new(Progress { instance, shared: 0, is_failing: false }),
        })
    }

    pub fn run(&self, outbox: &Mutex<Outbox>) {
        loop {
            std::thread::sleep(if self.send(outbox) { PAUSE } else { PAUSE_AFTER_FAILURE });
        }
    }

    /// Says whether the other side could be reached. If not, all stays in the outbox.
    pub fn send(&self, outbox: &Mutex<Outbox>) -> bool {
        let (mut progress, mut waiting) = (self.progress.lock(), outbox.lock());
        let (shared, takes) = (waiting.shared[progress.shared..].to_vec(), waiting.take_spans());
        drop(waiting);
        let is_watched =
            matches!(&self.destination, Destination::Library(at) if Spool::of(at, progress.instance.id).is_watched());
        self.is_watched.store(is_watched, Ordering::Relaxed);
        let is_as_before = std::mem::replace(&mut progress.instance.is_watched, is_watched) == is_watched;
        if is_as_before
            && shared.is_empty()
            && takes.is_empty()
            && br_index::now() < progress.instance.seen + HEARTBEAT_MILLIS
        {
            return true;
        }
        progress.instance.seen = br_index::now();
        let batch = Batch { instance: progress.instance.clone(), is_from_start: progress.shared == 0, shared, takes };
        let result = self.deliver(&batch);
        match &result {
            Ok(true) => progress.shared += batch.shared.len(),
            Ok(false) => (progress.shared, progress.instance.seen) = (0, 0),
            Err(_) if progress.is_failing => {}
            Err(error) => crate::warn(format_args!("traces are held back until they can be delivered: {error}")),
        }
        progress.is_failing = result.is_err();
        if !matches!(result, Ok(true)) {
            batch.takes.into_iter().for_each(|(take, spans)| outbox.lock().put_back(take, spans));
        }
        result.is_ok()
    }

    /// False if the other side lacks the earlier batches.
    fn deliver(&self, batch: &Batch) -> Result<bool, String> {
        match &self.destination {
            Destination::Library(folder) => Spool::of(folder, batch.instance.id)
                .add(batch)
                .map_err(|error| format!("{}: {error}", folder.display())),
            Destination::Server { url, token, client } => {
                let request = client.post(url).header("Authorization", format!("Bearer {token}"));
                match request.send(&format::encode(batch, Effort::Fast)[..]) {
                    Ok(_) => Ok(true),
                    Err(ureq::Error::StatusCode(409)) => Ok(false),
                    Err(error) => Err(format!("{url}: {error}")),
                }
            }
        }
    }
}

fn var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
