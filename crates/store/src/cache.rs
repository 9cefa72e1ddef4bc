//! Results that are kept between runs.
//!
//! Every entry ends in a checksum. One that is damaged or half written counts as absent, and is made again.

use std::fs;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128};

/// kinless's folder among the user's caches.
pub fn cache_folder() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").filter(|value| !value.is_empty()).map(PathBuf::from);
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("kinless"))
}

/// Values by key, in one folder.
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// Whoever changes the layout of the values takes another `folder`.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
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
