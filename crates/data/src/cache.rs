//! Extracted features, kept between runs under the SHA-256 of the file and the version of the recipe.
//!
//! A second kind of entry leads from a file's place and times to its SHA-256, so an unchanged file is not even read.
//! Every entry ends in a checksum. One that is damaged or half written counts as absent, and is made again.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128};

/// Goes up when the layout of an entry changes.
const LAYOUT: &str = "1";

/// The entries of one recipe.
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// `recipe` is a relative path that differs whenever the results may.
    pub fn new(root: &Path, recipe: &str) -> Self {
        Self { folder: root.join(LAYOUT).join(recipe) }
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        Some(self.folder.join(key.get(..2)?).join(key))
    }

    /// The value under `key`, if it is there and whole.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let bytes = fs::read(self.path(key)?).ok()?;
        let (content, sum) = bytes.split_last_chunk()?;
        (*sum == checksum(key, content)).then(|| rmp_serde::from_slice(content).ok())?
    }

    /// Keeps `value` if it can. A cache that is full or read-only costs time, not the run.
    pub fn put(&self, key: &str, value: &impl Serialize) {
        let (Some(path), Ok(mut bytes)) = (self.path(key), rmp_serde::to_vec(value)) else { return };
        bytes.extend(checksum(key, &bytes));
        if fs::write(&path, &bytes).is_err() {
            _ = path.parent().map(|folder| fs::create_dir_all(folder).and_then(|()| fs::write(&path, &bytes)));
        }
    }
}

fn checksum(key: &str, content: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(content, xxh3_128(key.as_bytes()) as u64).to_le_bytes()
}

/// A key that changes whenever the file at `path` does.
///
/// A file that changed in the last two seconds has none: it could change again within one tick of a coarse clock.
#[cfg(unix)]
pub fn stamp(path: &Path) -> Option<String> {
    use std::os::unix::fs::MetadataExt;
    let found = path.metadata().ok()?;
    let now = std::time::UNIX_EPOCH.elapsed().ok()?.as_secs() as i64;
    let facts =
        (found.dev(), found.ino(), found.len(), found.mtime(), found.mtime_nsec(), found.ctime(), found.ctime_nsec());
    (now - found.ctime() > 2).then(|| format!("{:032x}", xxh3_128(format!("{path:?}{facts:?}").as_bytes())))
}

/// Without a change time that programs cannot set, only the content is trusted.
#[cfg(not(unix))]
pub fn stamp(_: &Path) -> Option<String> {
    None
}
