//! GEN: a generalised entropy that magnifies small departures from a sure answer.
//!
//! `novelty = mean (p · (1 - p))^γ` over the most probable families.
//!
//! Liu, Lochman and Zach 2023, CVPR.

use kinless_core::{Component, Detector, Known, Outputs, Result, Scorer, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::logits::{log_softmax, score_logits};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Gen {
    /// The exponent, above 0.
    gamma: f64,
    /// How many of the most probable families count. The default is all.
    top: Option<usize>,
    /// Probabilities are kept this far from 0 and 1. pytorch-ood uses 1e-7, under which all very sure rows tie.
    clamp: f64,
}

impl Default for Gen {
    fn default() -> Self {
        Self { gamma: 0.1, top: None, clamp: 0.0 }
    }
}

impl Component for Gen {
    const NAME: &str = "gen";
    const SUMMARY: &str = "A generalised entropy that magnifies small probabilities";
    const CITATION: &str = "Liu, Lochman and Zach 2023, CVPR";

    fn check(&self) -> Result<()> {
        ensure(self.gamma > 0.0 && self.gamma <= 100.0, "gamma", "above 0 and at most 100")?;
        ensure(self.top != Some(0), "top", "at least 1")?;
        ensure((0.0..0.5).contains(&self.clamp), "clamp", "from 0 to below 0.5")
    }
}

impl Detector for Gen {
    type Fitted = Self;

    fn uses_training(&self) -> bool {
        false
    }

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Scorer for Gen {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let (least, most) = (self.clamp.ln(), (-self.clamp).ln_1p());
        score_logits(outputs, |logits| {
            let mut log_p = log_softmax(logits).to_vec();
            log_p.sort_unstable_by(|a, b| b.total_cmp(a));
            log_p.truncate(self.top.unwrap_or(usize::MAX));
            let term = |log_p: f64| (self.gamma * (log_p + (-log_p.exp_m1()).ln())).exp();
            log_p.iter().map(|log_p| term(log_p.max(least).min(most))).sum::<f64>() / log_p.len() as f64
        })
    }
}
