//! Energy: read the logits as an unnormalised density, which is low away from the training rows.
//!
//! `novelty = -T · ln Σ exp(logit / T)`. A classifier that votes has the same energy everywhere at `T = 1`.
//!
//! Liu et al. 2020, arXiv:2010.03759.

use kinless_core::{Component, Detector, Known, Outputs, Result, Scorer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::logits::{check_temperature, energy, score_logits};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Energy {
    /// What the logits are divided by.
    temperature: f64,
}

impl Default for Energy {
    fn default() -> Self {
        Self { temperature: 1.0 }
    }
}

impl Component for Energy {
    const NAME: &str = "energy";
    const SUMMARY: &str = "The free energy of the logits";
    const CITATION: &str = "Liu et al. 2020, arXiv:2010.03759";

    fn check(&self) -> Result<()> {
        check_temperature(self.temperature)
    }
}

impl Detector for Energy {
    type Fitted = Self;

    fn uses_training(&self) -> bool {
        false
    }

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Scorer for Energy {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        score_logits(outputs, |logits| energy(logits, self.temperature))
    }
}
