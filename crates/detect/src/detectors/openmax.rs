//! OpenMax: a family gives up part of its logit to "unknown" when the sample lies in the tail of its distances.
//!
//! `w` is the extreme-value probability of the distance from the logits to the family's mean logits. The `alpha` best
//! families, at ranks `r = 0, 1, …`, each give up the share `w · (alpha - r) / alpha`. `novelty` is the log-odds of
//! "unknown" under the softmax of the revised logits.
//!
//! Means and tails are fitted on a family's rightly classified training rows, or on all its rows if none is.
//!
//! The reference code fits a Weibull distribution to distances shifted by 10,000. We fit the limit of that shift,
//! `w = 1 - exp(-exp((d - location) / scale))`. A family with a shorter tail than asked for uses all its rows,
//! and one without two distinct distances uses the tail of all families together.
//!
//! Bendale and Boult 2016, arXiv:1511.06233.

use kinless_core::{Component, Detector, Known, Outputs, Result, Scorer, ensure, log_sum_exp};
use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bisect::bisect;
use crate::linear::{distance, distances_to_means, same_size};
use crate::logits::{rightly_classified, score_logits};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpenMax {
    /// How many of a family's largest training distances are fitted.
    tail: usize,
    /// How many of the best families are revised.
    alpha: usize,
}

impl Default for OpenMax {
    fn default() -> Self {
        Self { tail: 25, alpha: 10 }
    }
}

impl Component for OpenMax {
    const NAME: &str = "openmax";
    const SUMMARY: &str = "The odds of an extra class, fed by extreme-value tails of logit distances";
    const CITATION: &str = "Bendale and Boult 2016, arXiv:1511.06233";

    fn check(&self) -> Result<()> {
        ensure(self.tail >= 2, "tail", "at least 2")?;
        ensure(self.alpha >= 1, "alpha", "at least 1")
    }
}

impl Detector for OpenMax {
    type Fitted = Fitted;

    fn fit(&self, known: Known) -> Result<Fitted> {
        let train = known.train.outputs;
        let (centres, distances) = distances_to_means(train.logits.view(), &rightly_classified(known.train));
        let pooled = Tail::fit(distances.concat(), self.tail).unwrap_or(Tail { location: 0.0, scale: 1.0 });
        let tails = distances.into_iter().map(|own| Tail::fit(own, self.tail).unwrap_or(pooled)).collect();
        Ok(Fitted { centres, tails, alpha: self.alpha.min(train.families()) })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    /// `[families, families]`.
    #[serde(with = "crate::packed")]
    centres: Array2<f64>,
    tails: Vec<Tail>,
    alpha: usize,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        same_size("families", self.tails.len().min(self.centres.nrows()), outputs.families())?;
        score_logits(outputs, |logits| {
            let mut revised = logits.mapv(f64::from);
            let mut ranked: Vec<usize> = (0..logits.len()).collect();
            ranked.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
            let mut unknown = 0.0;
            for (rank, &family) in ranked.iter().take(self.alpha).enumerate() {
                let w = self.tails[family].probability(distance(logits, self.centres.row(family)));
                let given = revised[family] * w * (self.alpha - rank) as f64 / self.alpha as f64;
                revised[family] -= given;
                unknown += given;
            }
            unknown - log_sum_exp(revised.iter().copied())
        })
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Tail {
    location: f64,
    scale: f64,
}

impl Tail {
    /// The maximum-likelihood fit to the `size` largest distances, unless they are all equal.
    fn fit(mut distances: Vec<f64>, size: usize) -> Option<Self> {
        distances.sort_unstable_by(|a, b| b.total_cmp(a));
        distances.truncate(size);
        let (largest, count) = (*distances.first()?, distances.len() as f64);
        let gaps = || distances.iter().map(|distance| distance - largest);
        let mean_gap = Some(gaps().sum::<f64>() / count).filter(|&gap| gap < 0.0)?;
        let total = |scale: f64| gaps().map(|gap| (gap / scale).exp()).sum::<f64>();
        let tilted_gap = |scale: f64| gaps().map(|gap| gap * (gap / scale).exp()).sum::<f64>() / total(scale);
        let scale = bisect(-mean_gap * 1e-6, -mean_gap, |scale| scale > tilted_gap(scale) - mean_gap);
        Some(Self { location: largest + scale * (total(scale) / count).ln(), scale })
    }

    fn probability(self, distance: f64) -> f64 {
        -(-((distance - self.location) / self.scale).exp()).exp_m1()
    }
}
