//! SCALE: the gain of `ash` comes from its scaling, so scale every activation and prune none.
//!
//! `novelty` is the energy of the head on `embedding · exp(s / s')`, where `s` is the sum of all activations
//! and `s'` that of the strongest.
//!
//! Xu et al. 2024, arXiv:2310.00227.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::shaping::{Strongest, check_percentile, reshaped_energy};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Scale {
    /// The share of a sample's activations that does not count as strongest, up to 0.99.
    percentile: f64,
}

impl Default for Scale {
    fn default() -> Self {
        Self { percentile: 0.65 }
    }
}

impl Component for Scale {
    const NAME: &str = "scale";
    const SUMMARY: &str = "Energy after scaling activations by how spread out they are";
    const CITATION: &str = "Xu et al. 2024, arXiv:2310.00227";

    fn check(&self) -> Result<()> {
        check_percentile(self.percentile)
    }
}

impl Detector for Scale {
    type Fitted = Self;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Embedding, Need::Head]
    }

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Scorer for Scale {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        reshaped_energy(outputs.embedding()?, outputs.head()?, |row| {
            let factor = Strongest::of(row, self.percentile).sharpening;
            row.iter_mut().for_each(|value| *value *= factor);
        })
    }
}
