//! GradNorm: pulling a known sample's probabilities toward uniform takes a larger change of the head.
//!
//! `novelty = -‖∇ KL(uniform ‖ p)‖₁` over the head's weights, which is `-‖embedding‖₁ · Σ |p - 1 / families|`.
//!
//! Huang, Geng and Li 2021, arXiv:2110.00218.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer, softmax};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::{absolute_sum, map_rows};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct GradNorm {}

impl Component for GradNorm {
    const NAME: &str = "gradnorm";
    const SUMMARY: &str = "The negated size of the head's gradient toward uniform probabilities";
    const CITATION: &str = "Huang, Geng and Li 2021, arXiv:2110.00218";
}

impl Detector for GradNorm {
    type Fitted = Self;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Embedding, Need::Head]
    }

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Scorer for GradNorm {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let uniform = (outputs.families() as f64).recip();
        Ok(map_rows(outputs.embedding()?, |index, row| {
            -absolute_sum(row) * softmax(outputs.logits.row(index)).iter().map(|p| (p - uniform).abs()).sum::<f64>()
        }))
    }
}
