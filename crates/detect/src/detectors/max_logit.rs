//! Maximum logit: softmax discards how strongly the best family responds, so skip it.
//!
//! `novelty = -max logit`.
//!
//! Hendrycks et al. 2022, arXiv:1911.11132.

use kinless_core::{Component, Detector, Known, Outputs, Result, Scorer, argmax};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::logits::score_logits;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MaxLogit {}

impl Component for MaxLogit {
    const NAME: &str = "max-logit";
    const SUMMARY: &str = "The top logit, negated";
    const CITATION: &str = "Hendrycks et al. 2022, arXiv:1911.11132";
}

impl Detector for MaxLogit {
    type Fitted = Self;

    fn uses_training(&self) -> bool {
        false
    }

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Scorer for MaxLogit {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        score_logits(outputs, |logits| -f64::from(logits[argmax(logits)]))
    }
}
