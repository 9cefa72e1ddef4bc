//! The start of a file as 257 symbols: each byte plus one, and 0 past the file's end.

use kinless_core::{Component, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FileView;
use crate::Sample;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Bytes {
    /// Bytes read from the start of each file.
    length: usize,
}

impl Default for Bytes {
    fn default() -> Self {
        Self { length: 2 << 20 }
    }
}

impl Component for Bytes {
    const NAME: &str = "bytes";
    const SUMMARY: &str = "A file's first bytes, as symbols";

    fn check(&self) -> Result<()> {
        ensure((1..=16 << 20).contains(&self.length), "length", "from 1 to 16,777,216")
    }
}

kinless_core::builds_itself!(Bytes as dyn FileView);

impl FileView for Bytes {
    fn width(&self) -> usize {
        self.length
    }

    fn row(&self, sample: Sample) -> Result<Vec<f32>> {
        Ok(sample.bytes(self.length)?.into_iter().map(|byte| f32::from(byte) + 1.0).collect())
    }

    fn is_coded(&self) -> bool {
        true
    }

    fn is_costly(&self) -> bool {
        false
    }
}
