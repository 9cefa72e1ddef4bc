//! Conformal credibility, as in Transcendent's inductive evaluator: how many members of the family fit it worse?
//!
//! A row's nonconformity with a family is the log-odds against it. Among the `n` validation rows that truly belong to
//! the predicted family, `m` are at least as nonconforming, and `novelty = 1 - (m + 1) / (n + 1)`.
//! A family with too few validation rows is compared with those of all families.
//!
//! Barbero et al. 2022, arXiv:2010.03856.

use kinless_core::{Component, Detector, Known, Outputs, Result, Scorer, argmax, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::{map_rows, rows_by_family, same_size};
use crate::logits::{odds_against, odds_against_top, score_logits};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ConformalCredibility {
    /// The fewest validation rows with which a family stands alone. 19 allow a p-value of 0.05.
    min_rows: usize,
}

impl Default for ConformalCredibility {
    fn default() -> Self {
        Self { min_rows: 19 }
    }
}

impl Component for ConformalCredibility {
    const NAME: &str = "conformal-credibility";
    const SUMMARY: &str = "One less the conformal p-value of the predicted family";
    const CITATION: &str = "Barbero et al. 2022, arXiv:2010.03856";

    fn check(&self) -> Result<()> {
        ensure(self.min_rows >= 1, "min_rows", "at least 1")
    }
}

impl Detector for ConformalCredibility {
    type Fitted = Fitted;

    fn uses_training(&self) -> bool {
        false
    }

    fn uses_validation(&self) -> bool {
        true
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let tuning = known.tuning()?;
        let all = map_rows(tuning.outputs.logits.view(), |row, logits| {
            odds_against(tuning.labels[row] as usize, logits, 1.0)
        });
        let sorted = |mut scores: Vec<f64>| {
            scores.sort_unstable_by(f64::total_cmp);
            scores
        };
        let own = |group: Vec<usize>| {
            (group.len() >= self.min_rows).then(|| sorted(group.iter().map(|&row| all[row]).collect()))
        };
        let by_family = rows_by_family(tuning.labels, tuning.outputs.families()).into_iter().map(own).collect();
        Ok(Fitted { by_family, all: sorted(all) })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    /// The validation rows' nonconformity, in rising order.
    all: Vec<f64>,
    /// The same for each family that has enough rows.
    by_family: Vec<Option<Vec<f64>>>,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        same_size("families", self.by_family.len(), outputs.families())?;
        score_logits(outputs, |logits| {
            let peers = self.by_family[argmax(logits)].as_ref().unwrap_or(&self.all);
            // A copy of a validation row ties with it, however another processor rounds the logits.
            let own = odds_against_top(logits, 1.0) - 1e-5;
            peers.partition_point(|&peer| peer < own) as f64 / (peers.len() + 1) as f64
        })
    }
}
