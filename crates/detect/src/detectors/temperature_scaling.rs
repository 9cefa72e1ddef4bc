//! Temperature scaling: `max-softmax` after the probabilities have been calibrated.
//!
//! `novelty = ln((1 - p) / p)` for the top `p` of `softmax(logits / T)`. `T` minimises the cross-entropy of the
//! validation rows, within 1/20 to 20: when they are all classified rightly, the minimum lies at 0.
//!
//! Guo et al. 2017, arXiv:1706.04599.

use kinless_core::{Component, Detector, Known, Outputs, Result, Scorer, argmax};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bisect::bisect;
use crate::linear::map_rows;
use crate::logits::{odds_against_top, score_logits};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TemperatureScaling {}

impl Component for TemperatureScaling {
    const NAME: &str = "temperature-scaling";
    const SUMMARY: &str = "Maximum softmax at the temperature that calibrates validation rows";
    const CITATION: &str = "Guo et al. 2017, arXiv:1706.04599";
}

impl Detector for TemperatureScaling {
    type Fitted = Fitted;

    fn uses_training(&self) -> bool {
        false
    }

    fn uses_validation(&self) -> bool {
        true
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let tuning = known.tuning()?;
        // The cross-entropy is convex in 1 / T, with the slope Σ (expected logit - true family's logit).
        let too_hot = |temperature: f64| {
            let slopes = map_rows(tuning.outputs.logits.view(), |row, logits| {
                let truth = f64::from(logits[tuning.labels[row] as usize]);
                let top = f64::from(logits[argmax(logits)]);
                let (total, gaps) = logits.iter().fold((0.0, 0.0), |(total, gaps), &logit| {
                    let weight = ((f64::from(logit) - top) / temperature).exp();
                    (total + weight, gaps + weight * (f64::from(logit) - truth))
                });
                gaps / total
            });
            slopes.iter().sum::<f64>() < 0.0
        };
        Ok(Fitted { temperature: bisect(0.05, 20.0, too_hot) })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    temperature: f64,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        score_logits(outputs, |logits| odds_against_top(logits, self.temperature))
    }
}
