//! Small pieces of file handling.

use crate::Millis;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// How the name starts of a file that is not in its place yet.
pub(crate) const DRAFT: &str = ".draft-";

/// A kill or a full disk leaves the old content or the new. The file's folder is made too.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_after(path, bytes, |_| Ok(()))
}

/// Also outlasts a power cut, at the cost of waiting for the disk.
pub fn replace_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_after(path, bytes, File::sync_data)
}

fn replace_after(path: &Path, bytes: &[u8], settle: fn(&File) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    // Not private as a temporary file is, since a container or a colleague may read it as another user.
    let mut draft = tempfile::Builder::new().prefix(DRAFT).make_in(folder, |path| File::create_new(path))?;
    draft.write_all(bytes)?;
    settle(draft.as_file())?;
    Ok(draft.persist(path).map(drop)?)
}

/// Refuses a larger file before reading any of it.
pub fn read_at_most(path: &Path, mebibytes: u64) -> io::Result<Vec<u8>> {
    if path.metadata()?.len() > mebibytes << 20 {
        let limit = if mebibytes < 1024 { format!("{mebibytes} MiB") } else { format!("{} GiB", mebibytes / 1024) };
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the limit of {limit}")));
    }
    std::fs::read(path)
}

/// When a file last changed. On Unix this is the time that no program can set back.
pub fn changed_at(path: &Path) -> Option<Millis> {
    let metadata = path.metadata().ok()?;
    let modified = crate::millis(metadata.modified().ok()?);
    #[cfg(unix)]
    let modified = {
        use std::os::unix::fs::MetadataExt;
        modified.max((metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000) as Millis)
    };
    Some(modified)
}
