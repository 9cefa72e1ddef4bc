//! Entropy: a novel sample spreads its probability over many families.
//!
//! `novelty = -Σ p · ln p`.
//!
//! Chan et al. 2021, arXiv:2012.06575.

use kinless_core::{Component, Detector, Known, Outputs, Result, Scorer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::logits::{log_softmax, score_logits};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entropy {}

impl Component for Entropy {
    const NAME: &str = "entropy";
    const SUMMARY: &str = "The entropy of the probabilities";
    const CITATION: &str = "Chan et al. 2021, arXiv:2012.06575";
}

impl Detector for Entropy {
    type Fitted = Self;

    fn uses_training(&self) -> bool {
        false
    }

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Scorer for Entropy {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        score_logits(outputs, |logits| log_softmax(logits).iter().map(|log_p| -log_p.exp() * log_p).sum())
    }
}
