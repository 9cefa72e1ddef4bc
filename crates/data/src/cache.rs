//! Extracted features, kept between runs under a hash of the content and the version of the recipe.
//!
//! A second kind of entry leads from a file's place and times to that hash, so an unchanged file is not even read.

use std::path::Path;

use kinless_core::Result;
use kinless_store::Cache;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128;

use crate::ordered::{CHUNKS_AHEAD, Sink, ordered};
use crate::text::lines::{CHUNK, Chunk, Text, whole_lines};

/// Goes up when the layout of an entry changes.
const LAYOUT: &str = "4";

/// The entries of one recipe, which is a relative path that differs whenever the results may.
pub fn of_recipe(root: &Path, recipe: &str) -> Cache {
    Cache::new(root.join(LAYOUT).join(recipe))
}

/// Hands what `parse` makes of each chunk of `text` to `sink`, and keeps the results that are `sound`.
///
/// An unchanged file is served from its list of chunks, and read only from the first one that is lost.
pub fn chunks<T: Serialize + DeserializeOwned + Send>(
    cache: &Cache,
    text: Text,
    parse: impl Fn(&Chunk) -> T + Sync,
    sound: impl Fn(&T) -> bool + Sync,
    sink: Sink<T>,
) -> Result<()> {
    let stamp = stamp(&text.path, "").map(|stamp| format!("{stamp}-{CHUNK}"));
    let mut keys: Vec<String> = stamp.as_ref().and_then(|stamp| cache.get(stamp)).unwrap_or_default();
    let (mut served, mut lost) = (0, keys.is_empty());
    let feed = |push: Sink<usize>| (0..keys.len()).try_for_each(push);
    ordered(CHUNKS_AHEAD, feed, |at| Ok(cache.get(&keys[at])), &mut |found: Option<T>| {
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
        let result = cache.get(&key).unwrap_or_else(|| {
            let new = parse(&chunk);
            if sound(&new) {
                cache.put(&key, &new);
            }
            new
        });
        Ok((key, result))
    };
    ordered(CHUNKS_AHEAD, feed, work, &mut |(key, result)| {
        keys.push(key);
        sink(result)
    })?;
    stamp.inspect(|stamp| cache.put(stamp, &keys));
    Ok(())
}

/// A key for some `part` of the file at `path`, which changes whenever the file does.
///
/// A file that changed in the last two seconds has none: it could change again within one tick of a coarse clock.
#[cfg(unix)]
pub fn stamp(path: &Path, part: &str) -> Option<String> {
    use std::os::unix::fs::MetadataExt;
    let found = path.metadata().ok()?;
    let now = std::time::UNIX_EPOCH.elapsed().ok()?.as_secs() as i64;
    let facts =
        (found.dev(), found.ino(), found.len(), found.mtime(), found.mtime_nsec(), found.ctime(), found.ctime_nsec());
    (now - found.ctime() > 2).then(|| format!("{:032x}", xxh3_128(format!("{path:?}{facts:?}{part}").as_bytes())))
}

/// Without a change time that programs cannot set, only the content is trusted.
#[cfg(not(unix))]
pub fn stamp(_: &Path, _: &str) -> Option<String> {
    None
}
