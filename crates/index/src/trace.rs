//! What a traced service reports, and the folder in which that waits until it is collected into cases.
//!
//! Each running instance has a folder of its own. `shared` grows with what all its cases need, and each recording of a
//! case has a file of spans. Probes are numbered as in a [journal](crate::journal).

use crate::format::{self, Effort, FormatError, Stored};
use crate::journal::ProjectClass;
use crate::{JdkType, Millis, Name, Peer};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// Names the case library, for the agent and for the commands.
pub const LIBRARY_VARIABLE: &str = "BR_SELECT_LIBRARY";
/// The library's folder in a project's store, where none is named.
pub const DEFAULT_LIBRARY: &str = "cases";
pub const TOKEN_VARIABLE: &str = "BR_SELECT_TOKEN";
/// The members of a W3C `baggage` header.
pub const CASE_KEY: &str = "br-case";
pub const TAKE_KEY: &str = "br-take";
pub const REQUEST_KEY: &str = "br-request";
/// Where a server takes batches. It answers 409 Conflict to one that it lacks the beginning of.
pub const BATCH_PATH: &str = "/api/batches";
pub const MAX_CASE_ID_BYTES: usize = 200;
/// The take that holds every request while tests are watching.
pub const WATCH: &str = "watch";
const SPANS: &str = "spans";

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Instance {
    pub id: u64,
    pub service: String,
    pub name: String,
    pub build: String,
    pub started: Millis,
    /// When its latest batch was sent.
    pub seen: Millis,
    pub is_watched: bool,
}

#[derive(Serialize, Deserialize, Clone, Debug)]
pub enum Shared {
    Class(ProjectClass),
    /// A supertype that is not the application's own.
    ForeignType(Name, JdkType),
    /// The probes that fired before the first request.
    StartUp(Vec<u32>),
    /// Those that fired in the static initialiser of the class with this id.
    Initialiser(u32, Vec<u32>),
    /// Those of a span that was the first to run some block, and so may have filled a cache.
    Pioneer(Vec<u32>),
    /// A server or a program that the service has dealt with.
    Met(Peer),
}

/// One thread's share of the work for one request.
#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub struct Span {
    pub id: u64,
    /// The span and the call in it that sent or handed over this work.
    pub cause: Option<(u64, u32)>,
    pub request: String,
    /// The W3C trace id, if there is one.
    pub trace: String,
    /// Such as `GET /orders/7`. Empty for a task.
    pub entry: String,
    /// The HTTP status, or 0.
    pub status: u16,
    /// The port that an HTTP request came in on, or 0.
    pub port: u16,
    /// When it began, in microseconds since the Unix epoch.
    pub at: u64,
    pub micros: u64,
    /// Numbered from 1, in the order of their first entry.
    pub calls: Vec<Call>,
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Call {
    /// The first probe of the method.
    pub method: u32,
    /// The number of the caller, or 0.
    pub parent: u32,
    /// A [bit](crate::bits) for each block of the method that ran.
    #[serde(with = "serde_bytes")]
    pub blocks: Vec<u8>,
}

/// One recording of a case. The take is empty if the requests were tagged by other means than br-select's commands.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Take {
    pub case: String,
    pub take: String,
}

#[derive(Serialize, Deserialize, Clone, Debug, Default)]
pub struct Spans {
    pub spans: Vec<Span>,
    /// Whether some had to be dropped.
    pub has_gaps: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Batch {
    pub instance: Instance,
    /// Whether `shared` begins with the instance's first entry.
    pub is_from_start: bool,
    pub shared: Vec<Shared>,
    pub takes: BTreeMap<Take, Spans>,
}

impl Stored for Batch {}
impl Stored for Instance {}
impl Stored for Vec<Shared> {}
impl Stored for (Take, Spans) {}

impl Call {
    pub fn probes(&self) -> impl Iterator<Item = u32> {
        crate::bits::numbers(&self.blocks).map(|block| self.method.saturating_add(block))
    }
}

/// Each once, though a service may have had to send them again.
pub fn classes(shared: &[Shared]) -> impl Iterator<Item = &ProjectClass> {
    let mut seen = rustc_hash::FxHashSet::default();
    shared.iter().filter_map(move |entry| match entry {
        Shared::Class(class) if seen.insert(class.id) => Some(class),
        _ => None,
    })
}

/// One instance's folder.
pub struct Spool(PathBuf);

impl Spool {
    pub fn of(library: &Path, instance: u64) -> Self {
        Self(library.join(format!("spool/{instance:016x}")))
    }

    pub fn all(library: &Path) -> Vec<Self> {
        crate::store::sorted_entries(&library.join("spool")).into_iter().map(Self).collect()
    }

    /// Returns false, and adds nothing, if the folder lacks the instance's earlier batches.
    pub fn add(&self, batch: &Batch) -> io::Result<bool> {
        let shared = self.0.join("shared");
        if !batch.is_from_start && !shared.exists() {
            return Ok(false);
        }
        fs::create_dir_all(&self.0)?;
        if batch.is_from_start || !batch.shared.is_empty() {
            append(&shared, &format::encode(&batch.shared, Effort::Fast))?;
        }
        crate::files::replace(&self.0.join("instance"), &format::encode(&batch.instance, Effort::Fast))?;
        for take @ (Take { case, take: name }, _) in &batch.takes {
            let [case, name] = [case, name].map(|text| br_classfile::digest(text.as_bytes()));
            append(&self.0.join(format!("{name:016x}-{case:016x}.{SPANS}")), &format::encode(&take, Effort::Fast))?;
        }
        Ok(true)
    }

    /// Asks the instance for every request, for as long as the result is open. Fails if another does so already.
    pub fn watch(&self) -> io::Result<File> {
        let turn = File::create(self.0.join(WATCH))?;
        // The instance holds the lock for a moment whenever it looks.
        turn.try_lock().or_else(|_| {
            std::thread::sleep(std::time::Duration::from_millis(5));
            turn.try_lock()
        })?;
        Ok(turn)
    }

    pub fn is_watched(&self) -> bool {
        File::open(self.0.join(WATCH)).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn instance(&self) -> Option<Instance> {
        Some(format::decode(&fs::read(self.0.join("instance")).ok()?).ok()?.0)
    }

    pub fn shared(&self) -> io::Result<Vec<Shared>> {
        Ok(read_frames::<Vec<Shared>>(&mut File::open(self.0.join("shared"))?)?.concat())
    }

    /// The files of spans of the takes with one name.
    pub fn files(&self, take: &str) -> Vec<PathBuf> {
        let (prefix, mut files) = (format!("{:016x}-", br_classfile::digest(take.as_bytes())), self.all_files());
        files
            .retain(|path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(prefix.as_bytes())));
        files
    }

    pub fn all_files(&self) -> Vec<PathBuf> {
        let mut files = crate::store::sorted_entries(&self.0);
        files.retain(|path| path.extension().is_some_and(|extension| extension == SPANS));
        files
    }

    pub fn remove(self) -> io::Result<()> {
        fs::remove_dir_all(self.0)
    }
}

/// A file of spans that is being collected. The service waits with what it has to add.
pub struct Claim {
    file: File,
    path: PathBuf,
    pub frames: Vec<(Take, Spans)>,
}

impl Claim {
    pub fn of(path: PathBuf) -> io::Result<Self> {
        let mut file = File::options().read(true).write(true).open(&path)?;
        file.lock()?;
        Ok(Self { frames: read_frames(&mut file)?, file, path })
    }

    pub fn remove(self) -> io::Result<()> {
        // A writer that already waits for the lock learns from this that the file is gone.
        self.file.set_len(0)?;
        fs::remove_file(self.path)
    }
}

fn append(path: &Path, frame: &[u8]) -> io::Result<()> {
    loop {
        let mut file = File::options().create(true).append(true).open(path)?;
        file.lock()?;
        let length = file.metadata()?.len();
        let written = file.write_all(frame);
        if written.is_err() {
            // Half a frame would hide all that follows it.
            return file.set_len(length).and(written);
        }
        if length > 0 || path.metadata().is_ok_and(|named| named.len() > 0) {
            return Ok(());
        }
    }
}

/// Passes over the half frames that killed writers leave. Their senders have sent them again.
fn read_frames<T: Stored>(file: &mut File) -> io::Result<Vec<T>> {
    let (mut bytes, mut frames) = (vec![], vec![]);
    file.read_to_end(&mut bytes)?;
    let mut rest = &bytes[..];
    loop {
        rest = match format::decode(rest) {
            Ok((frame, rest)) => {
                frames.push(frame);
                rest
            }
            Err(error) => match format::after_torn_frame(rest) {
                Some(after) => after,
                None if error == FormatError::Truncated => return Ok(frames),
                None => return Err(io::Error::new(io::ErrorKind::InvalidData, error)),
            },
        };
    }
}
