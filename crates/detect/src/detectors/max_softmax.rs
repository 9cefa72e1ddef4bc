//! Maximum softmax probability: a classifier is less sure of samples unlike its training rows.
//!
//! `novelty = ln((1 - p) / p)`, where `p` is the top probability. This orders rows as `-p` does,
//! and goes on telling them apart after `p` has rounded to 1.
//!
//! Hendrycks and Gimpel 2017, arXiv:1610.02136.

use kinless_core::{Component, Detector, Known, Outputs, Result, Scorer, argmax, log_sum_exp};
use ndarray::ArrayView1;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(Self {})
    }
}

impl Scorer for MaxSoftmax {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        Ok(outputs.logits.rows().into_iter().map(|logits| odds_against_top(logits, 1.0)).collect())
    }
}

/// `ln((1 - p) / p)` for the top probability `p` of `softmax(logits / temperature)`.
pub(crate) fn odds_against_top(logits: ArrayView1<f32>, temperature: f64) -> f64 {
    let top = argmax(logits);
    let others = (0..logits.len()).filter(|&family| family != top);
    log_sum_exp(others.map(|family| (f64::from(logits[family]) - f64::from(logits[top])) / temperature))
}
