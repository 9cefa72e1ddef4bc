//! ReAct: novel samples owe their confidence to a few abnormally high activations, so cap those.
//!
//! `novelty` is the energy of the head on `min(embedding, c)`, where `c` is a percentile of all training activations.
//!
//! Sun, Guo and Li 2021, arXiv:2111.12797.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::quantile;
use crate::shaping::{check_percentile, reshaped_energy};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct React {
    /// The share of training activations below the cap, up to 0.99.
    percentile: f64,
}

impl Default for React {
    fn default() -> Self {
        Self { percentile: 0.9 }
    }
}

impl Component for React {
    const NAME: &str = "react";
    const SUMMARY: &str = "Energy after capping the highest activations";
    const CITATION: &str = "Sun, Guo and Li 2021, arXiv:2111.12797";

    fn check(&self) -> Result<()> {
        check_percentile(self.percentile)
    }
}

impl Detector for React {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Embedding, Need::Head]
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let mut activations: Vec<f32> = known.train.outputs.embedding()?.iter().copied().collect();
        Ok(Fitted { cap: quantile(&mut activations, self.percentile) })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    cap: f64,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let cap = |row: &mut [f64]| row.iter_mut().for_each(|value| *value = value.min(self.cap));
        reshaped_energy(outputs.embedding()?, outputs.head()?, cap)
    }
}
