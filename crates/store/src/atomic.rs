//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use kinless_core::{Error, Result};
use tempfile::NamedTempFile;

/// How the names of unfinished files begin. One stays behind only when a process is killed.
pub const DRAFT: &str = ".kinless-";

/// A new file beside `path`, whose folder is made if need be.
pub(crate) fn draft_beside(path: &Path) -> Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Creating the file ourselves gives it the usual permissions, not a temporary file's private ones.
    let create = || {
        fs::create_dir_all(folder)?;
        tempfile::Builder::new().prefix(DRAFT).make_in(folder, |path| File::create_new(path))
    };
    // Another trial may delete the folder between the two steps, having just emptied it.
    create().or_else(|_| create()).map_err(Error::io(path))
}

/// Creates or replaces `path` with what `write` writes, making its folder if need be.
///
/// If `write` fails or the process dies, an earlier file at `path` stays as it was.
/// A [`std::io::Error`] becomes a result with `.map_err(Error::io(path))`.
pub fn write_atomically<T>(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> Result<T>) -> Result<T> {
    // Renaming over a link or a device would replace it, not write to it.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    if target.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(Error::file(path, "is not a regular file, so it cannot be replaced"));
    }
    let (file, draft) = draft_beside(&target)?.into_parts();
    let mut writer = BufWriter::with_capacity(1 << 18, file);
    let outcome = write(&mut writer)?;
    writer.flush().and_then(|()| writer.get_ref().sync_all()).map_err(Error::io(path))?;
    draft.persist(&target).map_err(|failure| Error::io(path)(failure.error))?;
    Ok(outcome)
}

/// Creates or replaces a file atomically.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(path, |file| file.write_all(bytes).map_err(Error::io(path)))
}
