//! The scores that back a threshold: p-values, other thresholds, and whether rejections are more than chance.

use std::collections::HashSet;

use kinless_core::{Calibration, Error, Family, Result, Threshold, ThresholdRule, Verdict, ensure, packed};
use kinless_detect::Acceptance;
use ndarray::Array1;
use serde::{Deserialize, Serialize};

use super::{Finding, Manifest, Recogniser};
use crate::KnownRows;
use crate::fitting::Held;

/// Rejections that chance would give less often than this are called more than chance.
const UNLIKELY: f64 = 0.01;

/// The known rows that were held out, from the least novel to the most.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct HeldOut {
    #[serde(with = "packed")]
    novelty: Array1<f64>,
    #[serde(with = "packed")]
    predicted: Array1<Family>,
    /// Their number without copies.
    distinct: usize,
}

impl HeldOut {
    pub(super) fn new(known: &KnownRows, held: &Held) -> Self {
        let mut order = Vec::from_iter(0..held.rows.len());
        order.sort_by(|&a, &b| held.novelty[a].total_cmp(&held.novelty[b]));
        Self {
            novelty: order.iter().map(|&at| held.novelty[at]).collect(),
            predicted: order.iter().map(|&at| held.predicted[at]).collect(),
            distinct: HashSet::<u128>::from_iter(known.samples.inputs.select(&held.rows).fingerprints()).len(),
        }
    }

    fn scores(&self) -> &[f64] {
        self.novelty.as_slice().expect("it was made from a list")
    }

    /// The conformal p-value of each score, if any row was held out.
    pub(super) fn p_values(&self, novelty: &[f64]) -> Option<Vec<f64>> {
        (self.distinct > 0).then(|| kinless_inbox::p_values(self.scores(), novelty))
    }

    pub(super) fn threshold(&self, accept: f64, manifest: &Manifest) -> Result<Threshold> {
        ensure(accept > 0.0 && accept < 1.0, "accept", "a share between 0 and 1, such as 0.99")?;
        let needed = Acceptance::rows_needed(accept);
        if self.distinct < needed {
            let kept = format!("this model keeps the scores of {}", self.distinct);
            let why =
                format!("accepting {accept} takes {needed} held-out rows, and {kept}; train it again with that share");
            return Err(Error::settings(why).under("accept"));
        }
        let (families, predicted) = (manifest.families.len(), &self.predicted.to_vec());
        let calibration = Calibration { families, novelty: self.scores(), predicted, labels: predicted };
        Acceptance { accept, per_family: !manifest.threshold.per_family.is_empty() }.calibrate(&[], calibration)
    }
}

/// A count of verdicts. Samples that the model was trained on are no test of it, and are counted apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rejections {
    /// Samples that it was trained on.
    pub trained_on: usize,
    /// The others.
    pub judged: usize,
    /// Those among them that were rejected.
    pub rejected: usize,
}

impl Rejections {
    /// Counts one more.
    pub fn add(&mut self, finding: &Finding) {
        *if finding.trained_on { &mut self.trained_on } else { &mut self.judged } += 1;
        self.rejected += usize::from(finding.verdict == Verdict::Unknown);
    }
}

impl Recogniser {
    /// The share of known samples that are accepted: `accept`, or else what its own threshold promises or achieved.
    pub fn promise(&self, accept: Option<f64>) -> Option<f64> {
        let achieved = self.manifest.expectation.map(|it| (it.accepted.value / 100.0).clamp(0.001, 0.999));
        accept.or(self.manifest.accept).or(achieved)
    }

    /// Whether so many rejections would be unlikely among samples like the training ones, under a threshold that
    /// accepts the share `accept`. `None` for a model that keeps no held-out scores.
    pub fn more_than_chance(&self, rejections: Rejections, accept: f64) -> Option<bool> {
        let rows = self.held_out.distinct;
        (rows > 0).then(|| chance(rejections.rejected, rejections.judged, 1.0 - accept, rows) < UNLIKELY)
    }
}

/// The probability of at least `rejected` among `judged`. A threshold set on so many `rows` does not reject exactly
/// the promised `share`, but one drawn from a beta distribution, so the count is beta-binomial.
fn chance(rejected: usize, judged: usize, share: f64, rows: usize) -> f64 {
    let (a, b, n) = (share * (rows + 1) as f64, (1.0 - share) * (rows + 1) as f64, judged as f64);
    let ratio = |k: f64| ((n - k) * (k + a) / ((k + 1.0) * (n - k - 1.0 + b))).ln();
    let mut logs = vec![0.0];
    (0..judged).for_each(|k| logs.push(logs[k] + ratio(k as f64)));
    let total = |logs: &[f64]| kinless_core::log_sum_exp(logs.iter().copied());
    (total(&logs[rejected..]) - total(&logs)).exp()
}

#[test]
fn the_chance_of_rejections_is_that_of_scipys_beta_binomial() {
    for (rejected, judged, rows, expected) in
        [(0, 10, 19, 1.0), (3, 20, 99, 0.091586563), (100, 1000, 99, 0.030902014), (100, 1000, 9999, 8.6017333e-10)]
    {
        let found = chance(rejected, judged, 0.05, rows);
        assert!((found / expected - 1.0).abs() < 1e-6, "{found} for {rejected} of {judged}");
    }
}
