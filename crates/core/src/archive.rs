//! Named byte strings: how any fitted component hands over its state.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// The saved state of a component. Names use `/` for nesting, as the entries of a model file do.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Archive {
    /// The entries, by name. A [folder](Archive::folder) shares their bytes.
    pub entries: BTreeMap<String, Arc<Vec<u8>>>,
}

impl Archive {
    /// Adds `value` as MessagePack, with its field names, so that later versions can add fields.
    pub fn with(self, name: &str, value: &impl Serialize) -> Result<Self> {
        Ok(self.with_bytes(&format!("{name}.msgpack"), rmp_serde::to_vec_named(value).map_err(Error::failed)?))
    }

    /// Adds bytes as they are.
    pub fn with_bytes(mut self, name: &str, bytes: Vec<u8>) -> Self {
        self.entries.insert(name.into(), bytes.into());
        self
    }

    /// Adds another component's entries under `folder`.
    pub fn with_folder(mut self, folder: &str, inner: Self) -> Self {
        self.entries.extend(inner.entries.into_iter().map(|(name, bytes)| (format!("{folder}/{name}"), bytes)));
        self
    }

    /// The length of all entries together.
    pub fn size(&self) -> usize {
        self.entries.values().map(|bytes| bytes.len()).sum()
    }

    /// Reads what [`Archive::with`] added.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        rmp_serde::from_slice(self.bytes(&format!("{name}.msgpack"))?)
            .map_err(|cause| Error::failed(format!("the saved `{name}` cannot be read: {cause}")))
    }

    /// Reads what [`Archive::with_bytes`] added.
    pub fn bytes(&self, name: &str) -> Result<&[u8]> {
        self.entries
            .get(name)
            .map(|bytes| bytes.as_slice())
            .ok_or_else(|| Error::failed(format!("the saved state lacks `{name}`")))
    }

    /// Reads what [`Archive::with_folder`] added.
    pub fn folder(&self, folder: &str) -> Self {
        let prefix = format!("{folder}/");
        let inside =
            |(name, bytes): (&String, &Arc<Vec<u8>>)| Some((name.strip_prefix(&prefix)?.to_owned(), bytes.clone()));
        Self { entries: self.entries.iter().filter_map(inside).collect() }
    }
}
