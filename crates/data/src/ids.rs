//! The names that a sample goes by, and the one way in which two lists of samples are matched.

use std::borrow::Cow;
use std::path::Path;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use sha2::Digest;

use crate::text::{composed, spell};

/// A hash that samples are listed by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Hash {
    Md5,
    Sha1,
    Sha256,
}

impl Hash {
    /// The hash that `text` looks like.
    pub fn of(text: &str) -> Option<Self> {
        let hash = match text.len() {
            32 => Self::Md5,
            40 => Self::Sha1,
            64 => Self::Sha256,
            _ => return None,
        };
        text.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(hash)
    }

    /// This hash of `bytes`, in hexadecimal.
    pub fn digest(self, bytes: &[u8]) -> String {
        match self {
            Self::Md5 => hex::encode(md5::Md5::digest(bytes)),
            Self::Sha1 => hex::encode(sha1::Sha1::digest(bytes)),
            Self::Sha256 => hex::encode(sha2::Sha256::digest(bytes)),
        }
    }
}

/// What an id is compared by. A hash is the same in either case, and any other id in either Unicode form.
pub fn key(id: &str) -> Cow<'_, str> {
    match Hash::of(id) {
        Some(_) if id.bytes().any(|byte| byte.is_ascii_uppercase()) => id.to_ascii_lowercase().into(),
        _ => composed(id),
    }
}

/// The hashes that stand in `text`, as in `VirusShare_<md5>.exe`.
pub fn hashes_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| Hash::of(word).is_some())
}

/// What a file may be listed under, the most exact first: its name, its stem, and any hash in its name.
pub fn names_of(path: &Path) -> impl Iterator<Item = String> {
    let [name, stem] = [path.file_name(), path.file_stem()].map(|it| spell(it.unwrap_or_default().as_encoded_bytes()));
    let hashes: Vec<String> = hashes_in(&name).map(String::from).collect();
    [name, stem].into_iter().chain(hashes).filter(|name| !name.is_empty())
}

/// Rows by any of their names.
#[derive(Default)]
pub struct ById(HashMap<String, usize>);

impl ById {
    /// Lists `row` under `name`, unless an earlier row has it. Returns the row that has it.
    pub fn add(&mut self, name: &str, row: usize) -> usize {
        *self.0.entry(key(name).into_owned()).or_insert(row)
    }

    /// Indexes rows of an id and its aliases. An id goes before another row's alias.
    pub fn of<'a>(rows: impl Iterator<Item = (&'a String, &'a Vec<String>)> + Clone) -> Self {
        let mut index = Self::default();
        rows.clone().enumerate().for_each(|(row, (id, _))| _ = index.add(id, row));
        rows.enumerate().for_each(|(row, (_, aliases))| aliases.iter().for_each(|it| _ = index.add(it, row)));
        index
    }

    /// The row of the first of `names` that is listed.
    pub fn find(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Option<usize> {
        names.into_iter().find_map(|name| self.0.get(&*key(name.as_ref())).copied())
    }
}
