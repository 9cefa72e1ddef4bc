//! Keeps two processes from working on the same trials.

use std::fs::{File, TryLockError};
use std::path::Path;

use kinless_core::{Error, Result};

/// Locks the file at `path` until the result is dropped or the process dies.
pub(super) fn lock(path: &Path, shared: bool) -> Result<File> {
    let file =
        File::options().read(true).write(true).create(true).truncate(false).open(path).map_err(Error::io(path))?;
    match if shared { file.try_lock_shared() } else { file.try_lock() } {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::file(
            path,
            "another kinless process is working in this folder; wait for it, or choose another --out",
        )),
        Err(TryLockError::Error(cause)) => Err(Error::io(path)(cause)),
    }
}
