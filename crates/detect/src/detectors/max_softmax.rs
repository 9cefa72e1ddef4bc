//! Maximum softmax probability: a classifier is less sure of samples unlike its training rows.
//!
//! `novelty = ln((1 - p) / p)`, where `p` is the top probability. This orders rows as `-p` does,
//! and goes on telling them apart after `p` has rounded to 1.
//!
//! Hendrycks and Gimpel 2017, arXiv:1610.02136.

use kinless_core::{Component, Detector, Known, Outputs, Result, Scorer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::logits::{odds_against_top, score_logits};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MaxSoftmax {}

impl Component for MaxSoftmax {
    const NAME: &str = "max-softmax";
    const SUMMARY: &str = "The log-odds against the most probable family";
    const CITATION: &str = "Hendrycks and Gimpel 2017, arXiv:1610.02136";
}

impl Detector for MaxSoftmax {
    type Fitted = Self;

    fn uses_training(&self) -> bool {
        false
    }

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Scorer for MaxSoftmax {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        score_logits(outputs, |logits| odds_against_top(logits, 1.0))
    }
}
