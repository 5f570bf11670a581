//! The `.br-select` folder: one index per test task, and the journals that are not folded into it yet.

use crate::format::{self, Effort, FormatError};
use crate::{Context, Millis, Project, TaskIndex, files};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

pub(crate) const FOLDER: &str = ".br-select";
const TASKS: &str = "tasks";
const INDEX: &str = "index";
const JOURNAL: &str = "journal";
const RESERVED: &str = "reserved";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("cannot read {}: {cause}", path.display())]
    Format { path: PathBuf, cause: FormatError },
}

type Result<T> = std::result::Result<T, StoreError>;

fn at(path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |cause| StoreError::Io { path: path.into(), cause }
}

/// One task's folder in the store.
pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn root(project: &Project) -> PathBuf {
        project.root.join(FOLDER)
    }

    /// Creates a folder in the store, and the store too if need be.
    pub fn create(project: &Project, folder: &str) -> Result<PathBuf> {
        let (ignore, folder) = (Self::root(project).join(".gitignore"), Self::root(project).join(folder));
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        if !ignore.exists() {
            files::replace(&ignore, b"*\n").map_err(at(&ignore))?;
        }
        Ok(folder)
    }

    pub fn of_task(project: &Project, task: &str) -> Result<Self> {
        Ok(Self { folder: Self::create(project, &format!("{TASKS}/{}", folder_name(task)))? })
    }

    /// A task's store among those in a folder. Creates nothing.
    pub fn within(folder: &Path, task: &str) -> Self {
        Self { folder: folder.join(folder_name(task)) }
    }

    /// A store outside the project, for journals that are not to be kept.
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Every task that has been recorded. Creates nothing.
    pub fn all(project: &Project) -> Vec<Self> {
        Self::all_in(&Self::root(project))
    }

    /// Every task in a checkout's `.br-select`, or in a copy of that folder.
    pub fn all_in(folder: &Path) -> Vec<Self> {
        let root = Some(folder.join(FOLDER)).filter(|root| root.is_dir()).unwrap_or_else(|| folder.into());
        sorted_entries(&root.join(TASKS)).into_iter().map(|folder| Self { folder }).collect()
    }

    /// Waits until no other build is updating this task. The lock lasts as long as the file is open.
    pub fn lock(&self) -> Result<File> {
        let path = self.folder.join("lock");
        let lock = File::create(&path).and_then(|file| file.lock().map(|()| file)).map_err(at(&path))?;
        // Only a process that was killed leaves these.
        let is_left =
            |path: &PathBuf| name(path).starts_with(files::DRAFT) || (is_reservation(path) && !is_locked(path));
        sorted_entries(&self.folder).into_iter().filter(is_left).for_each(|path| _ = fs::remove_file(path));
        Ok(lock)
    }

    pub fn index_path(&self) -> PathBuf {
        self.folder.join(INDEX)
    }

    pub fn history_path(&self) -> PathBuf {
        self.folder.join("history")
    }

    /// Reads the contents of an index file.
    pub fn decode(bytes: &[u8]) -> std::result::Result<TaskIndex, FormatError> {
        format::decode(bytes).map(|(index, _)| index)
    }

    /// Empty if there is none yet.
    pub fn load(&self) -> Result<TaskIndex> {
        let path = self.index_path();
        match files::read_at_most(&path, format::MAX_BYTES as u64 >> 20) {
            Ok(bytes) => Self::decode(&bytes).map_err(|cause| StoreError::Format { path, cause }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(TaskIndex::default()),
            Err(cause) => Err(StoreError::Io { path, cause }),
        }
    }

    pub fn save(&self, index: &TaskIndex) -> Result<()> {
        Self::replace(&self.index_path(), &format::encode(index, Effort::Compact))
    }

    /// The caller holds a lock that covers the file.
    pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
        files::replace_durably(path, bytes).map_err(at(path))
    }

    /// Moves an unreadable file out of the way, and returns where it is kept.
    pub fn set_aside(path: &Path) -> Result<PathBuf> {
        let kept = path.with_added_extension(format!("damaged-{}", crate::now()));
        fs::rename(path, &kept).map_err(at(path))?;
        Ok(kept)
    }

    /// Starts a journal. It stays locked while its JVM lives, which keeps others from folding it early.
    pub fn new_journal(&self, context: &Context) -> Result<File> {
        let prefix = format!("{:015}-{:015}-", context.started, crate::now());
        let mut builder = tempfile::Builder::new();
        let create = builder.prefix(&prefix).make_in(&self.folder, |path| File::create_new(path));
        let locked = create.and_then(|draft| draft.as_file().lock().map(|()| draft)).map_err(at(&self.folder))?;
        let path = locked.path().with_extension(JOURNAL);
        locked.persist(&path).map_err(|failed| at(&path)(failed.error))
    }

    /// Keeps other builds from folding the journals of a run, which takes its inventory from them. `started` is moved on
    /// if another run has the same. The caller holds the lock.
    pub fn reserve(&self, started: &mut Millis) -> Result<Reservation> {
        let path = |started: Millis| self.folder.join(format!("{started:015}.{RESERVED}"));
        *started = (*started..).find(|&free| !path(free).exists()).expect("there are not that many runs");
        let path = path(*started);
        let file = File::create(&path).and_then(|file| file.lock().map(|()| file)).map_err(at(&path))?;
        Ok(Reservation { _file: file })
    }

    pub fn journals(&self) -> Journals {
        let paths = sorted_entries(&self.folder);
        let reserved: Vec<Option<Millis>> =
            paths.iter().filter(|path| is_reservation(path) && is_locked(path)).map(|path| run_of(path)).collect();
        let journals = paths.into_iter().filter(|path| path.extension().is_some_and(|extension| extension == JOURNAL));
        let (open, ended): (Vec<_>, Vec<_>) = journals.partition(|path| is_locked(path));
        let abandoned = ended.iter().filter(|path| !reserved.contains(&run_of(path))).cloned().collect();
        Journals { ended, abandoned, writing: open.iter().filter_map(|path| run_of(path)).collect() }
    }
}

/// Lasts until it is dropped.
pub struct Reservation {
    _file: File,
}

pub struct Journals {
    /// Those whose JVMs have ended, oldest first.
    pub ended: Vec<PathBuf>,
    /// Those of them that no run is waiting for.
    pub abandoned: Vec<PathBuf>,
    /// The starts of the runs that still have a JVM.
    pub writing: Vec<Millis>,
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The start of the run that a journal or a reservation belongs to.
fn run_of(path: &Path) -> Option<Millis> {
    name(path).split(['-', '.']).next()?.parse().ok()
}

fn is_reservation(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == RESERVED)
}

fn is_locked(path: &Path) -> bool {
    !File::open(path).is_ok_and(|file| file.try_lock_shared().is_ok())
}

fn folder_name(task: &str) -> String {
    let readable: String = task.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(80).collect();
    format!("{readable}-{:08x}", br_classfile::digest(task.as_bytes()) as u32)
}

pub(crate) fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
