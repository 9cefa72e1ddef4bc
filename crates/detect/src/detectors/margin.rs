//! The margin: a sample is doubtful when the runner-up comes close to the best family. For a vote, it is the lead in votes.
//!
//! `novelty = ln(1 - (p₁ - p₂))`, where `p₁` and `p₂` are the two highest probabilities. It is summed from the other
//! families' probabilities, so it goes on telling rows apart after `p₁` has rounded to 1.

use kinless_core::{Component, Detector, Known, Outputs, Result, Scorer, argmax, log_sum_exp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::logits::{log_softmax, score_logits};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Margin {}

impl Component for Margin {
    const NAME: &str = "margin";
    const SUMMARY: &str = "How narrowly the best family leads the runner-up, in probability or in votes";
}

impl Detector for Margin {
    type Fitted = Self;

    fn uses_training(&self) -> bool {
        false
    }

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Scorer for Margin {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        score_logits(outputs, |logits| {
            let mut others = log_softmax(logits).to_vec();
            others.remove(argmax(logits));
            // In sorted order, equal votes for different families give equal bits.
            others.sort_by(f64::total_cmp);
            log_sum_exp(others.iter().chain(others.last()).copied())
        })
    }
}
