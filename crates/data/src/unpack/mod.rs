//! From a path to bytes: regular files only, with gzip, zlib and zip undone in memory, within stated limits.

mod archive;
mod streams;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

pub use archive::{PASSWORD, Packed, is_zip};
use kinless_core::{Error, Result};
use kinless_features::MAX_FILE_BYTES;
pub use streams::as_utf8;
use streams::{gunzipped, inflated, is_zlib};

/// Compressed data may always expand to this many bytes,
const FREE_EXPANSION: u64 = 256 << 20;
/// and beyond that to this multiple of its size. Sparse tables reach about 100, a run of one byte 1,000.
const MAX_RATIO: u64 = 500;

/// Opens a regular file. Opening a FIFO would block, and a device may never end.
pub fn open(path: &Path) -> Result<(File, u64)> {
    let found = path.metadata().map_err(Error::io(path))?;
    if !found.is_file() {
        return Err(Error::file(path, "is not a regular file"));
    }
    if found.len() == 0 {
        return Err(Error::file(path, "is empty"));
    }
    Ok((File::open(path).map_err(Error::io(path))?, found.len()))
}

/// The first four bytes of a file; zeros if it has none to give.
fn magic(path: &Path) -> [u8; 4] {
    let mut start = [0; 4];
    _ = open(path).map(|(mut file, _)| file.read_exact(&mut start));
    start
}

/// Whether the file starts as a zip archive or a zlib stream does.
pub fn is_packed(path: &Path) -> bool {
    let start = magic(path);
    is_zip(&start) || is_zlib(&start)
}

/// The most that `packed` bytes may expand to.
fn allowance(packed: u64) -> u64 {
    FREE_EXPANSION.max(packed.saturating_mul(MAX_RATIO))
}

/// Refuses `packed` bytes that expand to an implausible `expanded`.
pub fn check_expansion(packed: u64, expanded: u64) -> io::Result<()> {
    if expanded <= allowance(packed) { Ok(()) } else { Err(bomb()) }
}

fn bomb() -> io::Error {
    io::Error::other(format!(
        "expands past {} MiB at more than {MAX_RATIO} times its size, which is the limit for compressed data; \
         if it is real data, store it uncompressed",
        FREE_EXPANSION >> 20
    ))
}

fn too_large() -> io::Error {
    io::Error::other(format!("is larger than the limit of {} GiB", MAX_FILE_BYTES >> 30))
}

/// One sample, out of any gzip or zlib stream. `size` is what is stored, and `allowance` what it may expand to.
fn sample(stored: impl BufRead, size: u64, allowance: u64) -> io::Result<Vec<u8>> {
    if size > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    match inflated(stored)?.take(allowance.min(MAX_FILE_BYTES) + 1).read_to_end(&mut bytes)? as u64 {
        0 => Err(io::Error::other("is empty")),
        read if read > MAX_FILE_BYTES => Err(too_large()),
        read if read > allowance => Err(bomb()),
        _ => Ok(bytes),
    }
}

/// The text of a table: gzipped, alone in a zip archive, or as it stands.
pub fn text(path: &Path) -> Result<Box<dyn Read>> {
    let mut file = BufReader::with_capacity(1 << 15, open(path)?.0);
    if is_zip(file.fill_buf().map_err(Error::io(path))?) {
        return Ok(Box::new(as_utf8(Cursor::new(archive::only_member(path)?))));
    }
    Ok(Box::new(as_utf8(gunzipped(file).map_err(Error::io(path))?)))
}
