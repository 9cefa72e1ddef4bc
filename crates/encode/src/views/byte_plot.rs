//! Each byte is a grey pixel, and the image is resized to a square.

use kinless_core::{Component, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FileView, grey};
use crate::Sample;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BytePlot {
    /// Pixels per side.
    side: usize,
}

impl Default for BytePlot {
    fn default() -> Self {
        Self { side: 224 }
    }
}

impl Component for BytePlot {
    const NAME: &str = "byte-plot";
    const SUMMARY: &str = "A file's bytes as a square grey image";
    const CITATION: &str = "Nataraj et al. 2011";

    fn check(&self) -> Result<()> {
        ensure((32..=1024).contains(&self.side), "side", "from 32 to 1024")
    }
}

kinless_core::builds_itself!(BytePlot as dyn FileView);

impl FileView for BytePlot {
    fn width(&self) -> usize {
        self.side * self.side
    }

    fn row(&self, sample: Sample) -> Result<Vec<f32>> {
        Ok(grey(&sample.plot(self.side)?))
    }
}
