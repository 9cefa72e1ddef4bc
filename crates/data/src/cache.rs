//! Extracted features, kept between runs under a hash of the content and the version of the recipe.
//!
//! A second kind of entry leads from a file's place and times to that hash, so an unchanged file is not even read.
//! Every entry ends in a checksum. One that is damaged or half written counts as absent, and is made again.

use std::fs;
use std::path::{Path, PathBuf};

use kinless_core::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128};

use crate::ordered::{CHUNKS_AHEAD, Sink, ordered};
use crate::source::{CHUNK, Chunk, Text, whole_lines};

/// Goes up when the layout of an entry changes.
const LAYOUT: &str = "2";

/// kinless's folder among the user's caches.
pub fn cache_folder() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").filter(|value| !value.is_empty()).map(PathBuf::from);
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("kinless"))
}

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

    /// Hands what `parse` makes of each chunk of `text` to `sink`, and keeps the results that are `sound`.
    ///
    /// An unchanged file is served from its list of chunks, and read only from the first one that is lost.
    pub fn chunks<T: Serialize + DeserializeOwned + Send>(
        &self,
        text: Text,
        parse: impl Fn(&Chunk) -> T + Sync,
        sound: impl Fn(&T) -> bool + Sync,
        sink: Sink<T>,
    ) -> Result<()> {
        let stamp = stamp(&text.path).map(|stamp| format!("{stamp}-{CHUNK}"));
        let mut keys: Vec<String> = stamp.as_ref().and_then(|stamp| self.get(stamp)).unwrap_or_default();
        let (mut served, mut lost) = (0, keys.is_empty());
        let feed = |push: Sink<usize>| (0..keys.len()).try_for_each(push);
        ordered(CHUNKS_AHEAD, feed, |at| Ok(self.get(&keys[at])), &mut |found: Option<T>| {
            lost |= found.is_none();
            served += usize::from(!lost);
            found.filter(|_| !lost).map_or(Ok(()), &mut *sink)
        })?;
        if !lost {
            return Ok(());
        }

        keys.truncate(served);
        let feed = |push: Sink<Chunk>| {
            let mut places = 0..;
            text.chunks(whole_lines, &mut |chunk| if places.next() < Some(served) { Ok(()) } else { push(chunk) })
        };
        let work = |chunk: Chunk| {
            let key = format!("{:032x}", xxh3_128(&chunk.bytes));
            let result = self.get(&key).unwrap_or_else(|| {
                let new = parse(&chunk);
                if sound(&new) {
                    self.put(&key, &new);
                }
                new
            });
            Ok((key, result))
        };
        ordered(CHUNKS_AHEAD, feed, work, &mut |(key, result)| {
            keys.push(key);
            sink(result)
        })?;
        stamp.inspect(|stamp| self.put(stamp, &keys));
        Ok(())
    }
}

/// Stores numbers as one run of bytes, which reads many times faster than a list.
pub mod floats {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(values: &[f32], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(values.iter().map(|value| value.to_le_bytes()).collect::<Vec<_>>().as_flattened())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f32>, D::Error> {
        Ok(<&[u8]>::deserialize(deserializer)?.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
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
