//! Files that are read, looked for, listed and written.

use super::{Call, Null, Row, Slot};
use crate::ffi::Object;
use crate::session::{Session, real};
use crate::stack::{Depth, Stack};
use br_index::FileView::{self, Content, Kind, Listing, Size};
use br_index::files::changed_at;
use br_index::journal::Observation;
use br_index::{ABSENT, Digest, Input, Millis};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

const FILE: &[&str] = &["java/io/File"];
const PROVIDERS: &[&str] = &[
    "sun/nio/fs/AbstractFileSystemProvider",
    "sun/nio/fs/UnixFileSystemProvider",
    "sun/nio/fs/LinuxFileSystemProvider",
    "sun/nio/fs/BsdFileSystemProvider",
    "sun/nio/fs/WindowsFileSystemProvider",
];
const NO_FILES: [&str; 3] = ["/dev", "/proc", "/sys"];

pub(super) const ROWS: &[Row] = &[
    Row::entry(&["java/io/FileInputStream"], &["open(Ljava/lang/String;"], [Slot(1), Null], |call| read(call, Content)),
    Row::entry(&["java/io/FileOutputStream"], &["open(Ljava/lang/String;"], [Slot(1), Null], write),
    Row::entry(&["java/io/RandomAccessFile"], &["<init>(Ljava/io/File;Ljava/lang/String;)"], [Slot(1), Slot(2)], open),
    Row::entry(
        &["java/util/zip/ZipFile"],
        &["<init>(Ljava/io/File;ILjava/nio/charset/Charset;"],
        [Slot(1), Null],
        |call| read(call, Content),
    ),
    Row::entry(
        FILE,
        &["exists", "isFile", "isDirectory", "canRead", "canWrite", "canExecute"],
        [Slot(0), Null],
        |call| read(call, Kind),
    ),
    Row::entry(FILE, &["length", "lastModified"], [Slot(0), Null], |call| read(call, Size)),
    Row::entry(FILE, &["list()", "normalizedList"], [Slot(0), Null], |call| read(call, Listing)),
    Row::entry(FILE, &["createNewFile", "mkdir"], [Slot(0), Null], create),
    Row::exit(
        FILE,
        &["createTempFile(Ljava/lang/String;Ljava/lang/String;Ljava/io/File;"],
        [super::Value::Copy, Null],
        write,
    ),
    Row::entry(FILE, &["delete"], [Slot(0), Null], delete),
    Row::entry(FILE, &["renameTo"], [Slot(0), Slot(1)], rename),
    Row::entry(
        PROVIDERS,
        &["newByteChannel", "newFileChannel", "newAsynchronousFileChannel"],
        [Slot(1), Slot(2)],
        open,
    ),
    Row::entry(
        PROVIDERS,
        &["checkAccess", "exists", "isDirectory", "isRegularFile", "isReadable", "isWritable", "isExecutable"],
        [Slot(1), Null],
        |call| read(call, Kind),
    ),
    Row::entry(
        PROVIDERS,
        &["readAttributes", "readAttributesIfExists", "getFileAttributeView"],
        [Slot(1), Null],
        |call| read(call, Size),
    ),
    Row::entry(&["sun/nio/fs/UnixPath", "sun/nio/fs/WindowsPath"], &["toRealPath"], [Slot(0), Null], |call| {
        read(call, Kind)
    }),
    Row::entry(PROVIDERS, &["newDirectoryStream"], [Slot(1), Null], |call| read(call, Listing)),
    Row::entry(PROVIDERS, &["createDirectory", "createSymbolicLink"], [Slot(1), Null], create),
    Row::entry(PROVIDERS, &["implDelete"], [Slot(1), Null], delete),
    Row::entry(PROVIDERS, &["copy"], [Slot(1), Slot(2)], copy),
    Row::entry(PROVIDERS, &["createLink"], [Slot(2), Slot(1)], copy),
    Row::entry(PROVIDERS, &["move"], [Slot(1), Slot(2)], rename),
];

#[derive(Default)]
pub struct Files {
    /// What this JVM wrote. All that is below a folder that it created is its own too.
    written: Mutex<FxHashSet<PathBuf>>,
    /// The folders that it wrote in.
    filled: Mutex<FxHashSet<PathBuf>>,
    /// Files are measured on the reading thread, before the test can change them, and again if another process has.
    measures: Mutex<FxHashMap<Input, (Millis, Digest)>>,
}

impl Files {
    fn is_own(&self, path: &Path) -> bool {
        let written = self.written.lock();
        path.ancestors().any(|above| written.contains(above))
    }

    fn measure(&self, session: &Session, path: &Path, input: &Input) -> Digest {
        let Some(changed) = changed_at(path) else { return ABSENT };
        let known = self.measures.lock().get(input).copied();
        if let Some((_, digest)) = known.filter(|(at, _)| *at == changed || self.filled.lock().contains(path)) {
            return digest;
        }
        let digest = session.world.measure(input);
        self.measures.lock().insert(input.clone(), (changed, digest));
        digest
    }
}

/// An access that counts: one by a test or its libraries, to a real file outside the JDK.
struct Access {
    session: &'static Session,
    stack: Stack,
    path: PathBuf,
}

impl Access {
    fn to(call: &Call, file: Option<Object>) -> Option<Self> {
        let session = call.agent.current_session()?;
        let nearest = call.stack(Depth::Loader).filter(|stack| !stack.system_loader)?;
        let project = &session.world.project;
        let path = project.resolve(&project.portable(&std::path::absolute(call.text(file)?).ok()?));
        let is_booter = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"surefirebooter"));
        let is_system = is_booter
            || path.starts_with(br_index::Store::root(project))
            || NO_FILES.iter().any(|folder| path.starts_with(folder))
            || path.starts_with(&session.java_home);
        // Look-ups on the class path are recorded by name instead, and before discovery only the runner loads classes.
        let is_look_up = || session.is_on_class_path(&path) || !call.agent.hooks.discovering();
        // A folder that is opened as a resource gives its listing, which its name does not cover.
        let is_opened_folder = || nearest.file_url && path.is_dir();
        if is_system || ((nearest.loader || nearest.jar_url) && is_look_up() && !is_opened_folder()) {
            return None;
        }
        let stack = if nearest.caller.libraries.is_empty() { nearest } else { call.stack(Depth::Project)? };
        Some(Self { session, stack, path })
    }

    fn read(&self, call: &Call, view: FileView) {
        if self.stack.appender {
            return;
        }
        let files = &call.agent.hooks.files;
        let is_class = self.path.extension().is_some_and(|extension| extension == "class");
        let view = match view {
            Content if is_class && self.stack.scanner => FileView::ClassOutline,
            // A walk over a folder of classes asks for every size, and no test cares.
            Size if is_class => Kind,
            view => view,
        };
        // A link that the test made may lead to a file that it did not.
        let path = if files.is_own(&self.path) { real(self.path.clone()) } else { self.path.clone() };
        let input = Input::File(self.session.world.project.portable(&path), view);
        let digest = if files.is_own(&path) { ABSENT } else { files.measure(self.session, &path, &input) };
        call.agent.recorder.observe(Observation::Read(input, digest), self.stack.caller.clone());
    }

    fn write(&self, call: &Call) {
        let files = &call.agent.hooks.files;
        if !files.is_own(&self.path) {
            files.written.lock().insert(self.path.clone());
            files.filled.lock().extend(self.path.parent().map(Path::to_path_buf));
        }
        let input = Input::File(self.session.world.project.portable(&self.path), Kind);
        call.agent.recorder.observe(Observation::Wrote(input), self.stack.caller.clone());
    }
}

fn read<'e>(call: &Call<'e>, view: FileView) -> Option<Object<'e>> {
    Access::to(call, call.first)?.read(call, view);
    None
}

fn write<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    // Opening a folder fails, and must not make all that is in it look like the test's own.
    Access::to(call, call.first).filter(|access| !access.path.is_dir())?.write(call);
    None
}

fn create<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    Access::to(call, call.first).filter(|access| !access.path.exists())?.write(call);
    None
}

fn delete<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    let is_full_folder = |path: &Path| path.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    let access = Access::to(call, call.first).filter(|access| !is_full_folder(&access.path))?;
    access.write(call);
    // The journal still has the write, and a million temporary files must not pile up here.
    if !access.path.is_symlink() {
        call.agent.hooks.files.written.lock().remove(&access.path);
    }
    None
}

/// `second` is a `RandomAccessFile` mode or a set of open options.
fn open<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    let (access, mode) = (Access::to(call, call.first)?, call.text(call.second)?);
    let writes = mode.starts_with("rw") || mode.contains("WRITE") || mode.contains("APPEND");
    if !writes || ((mode.starts_with("rw") || mode.contains("READ")) && !mode.contains("TRUNCATE")) {
        access.read(call, Content);
    }
    if writes && !access.path.is_dir() {
        access.write(call);
    }
    None
}

fn copy<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    read(call, Content);
    Access::to(call, call.second)?.write(call);
    None
}

fn rename<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    copy(call);
    write(call)
}
