//! Functions of logits, in f64 and safe where softmax saturates.

use kinless_core::{Observed, Outputs, Result, argmax, ensure, log_sum_exp};
use ndarray::{Array1, ArrayView1};

use crate::linear::{map_rows, rows_by_family};

/// One score for each row of logits.
pub fn score_logits(outputs: &Outputs, score: impl Fn(ArrayView1<f32>) -> f64 + Sync) -> Result<Vec<f64>> {
    Ok(map_rows(outputs.logits.view(), |_, logits| score(logits)))
}

/// `ln((1 - p) / p)`, where `p` is the probability of `family` under `softmax(logits / temperature)`.
pub fn odds_against(family: usize, logits: ArrayView1<f32>, temperature: f64) -> f64 {
    let others = (0..logits.len()).filter(|&other| other != family);
    log_sum_exp(others.map(|other| (f64::from(logits[other]) - f64::from(logits[family])) / temperature))
}

/// [`odds_against`] the most probable family.
pub fn odds_against_top(logits: ArrayView1<f32>, temperature: f64) -> f64 {
    odds_against(argmax(logits), logits, temperature)
}

/// Log-probabilities. The top one stays below 0 after its probability has rounded to 1.
pub fn log_softmax(logits: ArrayView1<f32>) -> Array1<f64> {
    let (top, rest) = (f64::from(logits[argmax(logits)]), odds_against_top(logits, 1.0).exp().ln_1p());
    logits.mapv(|logit| f64::from(logit) - top - rest)
}

/// `-T · ln Σ exp(logit / T)`, which is lower for familiar rows.
pub fn energy(logits: ArrayView1<f32>, temperature: f64) -> f64 {
    -temperature * log_sum_exp(logits.iter().map(|&logit| f64::from(logit) / temperature))
}

/// The indices of each family's rows whose top logit is that family's, or of all its rows if there is none.
pub(crate) fn rightly_classified(rows: Observed) -> Vec<Vec<usize>> {
    let (mut groups, predicted) = (rows_by_family(rows.labels, rows.outputs.families()), rows.outputs.predicted());
    let right = |row: &usize| predicted[*row] == rows.labels[*row];
    groups.iter_mut().filter(|group| group.iter().any(right)).for_each(|group| group.retain(right));
    groups
}

pub(crate) fn check_temperature(temperature: f64) -> Result<()> {
    ensure((1e-3..=1e6).contains(&temperature), "temperature", "from 0.001 to 1,000,000")
}
