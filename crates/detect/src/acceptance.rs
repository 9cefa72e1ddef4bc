//! The default threshold: accept a promised share of known samples.
//!
//! Of `n` calibration scores, the cut-off is the `⌈(n + 1) · accept⌉`-th smallest. A new known sample is equally
//! likely to take any of the `n + 1` ranks, so it is accepted with a probability of at least `accept`.
//! The plain quantile falls short of that by about `1 / n`.
//!
//! Split conformal prediction; see Angelopoulos and Bates 2021, arXiv:2107.07511.

use kinless_core::{Calibration, Component, Error, Rehearsal, Result, Threshold, ThresholdRule, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The threshold rule `acceptance`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    /// The share of known samples to accept, between 0 and 1. It takes 19 distinct known rows to promise 0.95,
    /// and 99 for 0.99.
    pub accept: f64,
    /// Judge a sample by the held-out rows that were given the same family.
    /// A family with too few of them uses the global cut-off.
    pub per_family: bool,
}

impl Default for Acceptance {
    fn default() -> Self {
        Self { accept: 0.95, per_family: false }
    }
}

impl Component for Acceptance {
    const NAME: &str = "acceptance";
    const SUMMARY: &str = "Accepts a promised share of known samples, corrected for the number of held-out rows";
    const CITATION: &str = "Angelopoulos and Bates 2021, arXiv:2107.07511";

    fn check(&self) -> Result<()> {
        ensure(self.accept > 0.0 && self.accept < 1.0, "accept", "a share between 0 and 1, such as 0.95")
    }
}

kinless_core::builds_itself!(Acceptance as dyn ThresholdRule);

impl Acceptance {
    /// The fewest scores that can back a promise to accept this share.
    pub fn rows_needed(accept: f64) -> usize {
        ((accept / (1.0 - accept) - 1e-6).ceil() as usize).max(1)
    }

    /// The cut-off for all families together. `None` without a score.
    pub(crate) fn global(&self, scores: &[f64]) -> Option<f64> {
        self.cut_off(scores.to_vec()).or_else(|| scores.iter().copied().reduce(f64::max))
    }

    /// `None` when there are too few scores to keep the promise.
    fn cut_off(&self, mut scores: Vec<f64>) -> Option<f64> {
        // The allowance keeps a product such as 100 × 0.07 = 7.000000000000001 from rounding up.
        let rank = (((scores.len() + 1) as f64 * self.accept - 1e-9).ceil() as usize).max(1);
        (rank <= scores.len()).then(|| *scores.select_nth_unstable_by(rank - 1, f64::total_cmp).1)
    }
}

impl ThresholdRule for Acceptance {
    fn promise(&self) -> Option<f64> {
        Some(self.accept)
    }

    fn calibrate(&self, _: &[Rehearsal], calibration: Calibration) -> Result<Threshold> {
        let Calibration { families, novelty, predicted, .. } = calibration;
        let global =
            self.global(novelty).ok_or_else(|| Error::failed("a threshold needs at least one validation row"))?;
        let mut by_family = vec![Vec::new(); if self.per_family { families } else { 0 }];
        if self.per_family {
            predicted.iter().zip(novelty).for_each(|(&family, &score)| by_family[family as usize].push(score));
        }
        Ok(Threshold { global, per_family: by_family.into_iter().map(|scores| self.cut_off(scores)).collect() })
    }
}

#[cfg(test)]
mod tests {
    use kinless_core::{Family, Seed};
    use rand::RngExt;

    use super::*;

    fn calibrate(rule: &Acceptance, novelty: &[f64], predicted: &[Family]) -> Threshold {
        rule.calibrate(&[], Calibration { families: 3, novelty, predicted, labels: &vec![0; novelty.len()] }).unwrap()
    }

    #[test]
    fn the_promised_share_is_accepted_over_many_draws() {
        let mut rng = Seed(0).rng();
        for (rows, accept) in [(19, 0.95), (30, 0.95), (200, 0.95), (25, 0.8)] {
            let rule = Acceptance { accept, per_family: false };
            // Scores are uniform, so a cut-off is also the share of all known samples that it accepts.
            let accepted = (0..10_000).map(|_| {
                let scores: Vec<f64> = (0..rows).map(|_| rng.random()).collect();
                calibrate(&rule, &scores, &vec![0; rows]).global
            });
            let share = accepted.sum::<f64>() / 10_000.0;
            assert!(share > accept - 0.002 && share < accept + 1.0 / (rows + 1) as f64, "{rows} rows: {share}");
        }
    }

    #[test]
    fn the_rows_needed_are_the_fewest_that_give_a_cut_off() {
        for (accept, needed) in [(0.5, 1), (0.9, 9), (0.95, 19), (0.97, 33), (0.99, 99), (0.999, 999)] {
            let cut_off = |rows| Acceptance { accept, per_family: false }.cut_off(vec![0.0; rows]);
            assert_eq!(
                (Acceptance::rows_needed(accept), cut_off(needed), cut_off(needed - 1)),
                (needed, Some(0.0), None)
            );
        }
    }

    #[test]
    fn too_few_rows_give_their_highest_score() {
        let threshold = calibrate(&Acceptance::default(), &[1.0, 7.0, 2.0], &[0, 1, 2]);
        assert_eq!(threshold, Threshold { global: 7.0, per_family: Vec::new() });
    }

    #[test]
    fn a_predicted_family_needs_19_rows_for_its_own_cut_off() {
        let scores: Vec<f64> = (1..=37).map(f64::from).collect();
        let predicted: Vec<Family> = (0..37).map(|row| if row < 19 { 1 } else { 2 }).collect();
        let threshold = calibrate(&Acceptance { per_family: true, ..Acceptance::default() }, &scores, &predicted);
        assert_eq!(threshold, Threshold { global: 37.0, per_family: vec![None, Some(19.0), None] });
    }
}
