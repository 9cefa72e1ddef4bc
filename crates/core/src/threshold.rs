//! From a novelty score to a verdict.

use serde::{Deserialize, Serialize};

use crate::{Family, Kind, Result, Verdict};

/// The highest novelty that is still accepted as known.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    /// For every family without one of its own.
    pub global: f64,
    /// By predicted family. Empty under a global rule.
    pub per_family: Vec<Option<f64>>,
}

impl Threshold {
    /// Rejects nothing: the threshold of a draw without validation rows. It is finite so that JSON can hold it.
    pub const NONE: Self = Self { global: f64::MAX, per_family: Vec::new() };

    /// The cut-off for a sample whose best known family is `predicted`.
    pub fn of(&self, predicted: Family) -> f64 {
        self.per_family.get(predicted as usize).copied().flatten().unwrap_or(self.global)
    }

    /// Accepts a score at or below the cut-off.
    pub fn verdict(&self, novelty: f64, predicted: Family) -> Verdict {
        if novelty <= self.of(predicted) { Verdict::Known } else { Verdict::Unknown }
    }
}

/// Known rows, as a detector that was not fitted on them scored them. There is at least one.
#[derive(Debug, Clone, Copy)]
pub struct Calibration<'a> {
    /// The number of known families.
    pub families: usize,
    /// Each row's score.
    pub novelty: &'a [f64],
    /// Each row's best known family.
    pub predicted: &'a [Family],
    /// Each row's true family.
    pub labels: &'a [Family],
}

/// The method's scores when it was fitted anew without some known families, which then stood in for unknown ones.
#[derive(Debug, Clone)]
pub struct Rehearsal {
    /// The novelty of the other families' held-out rows.
    pub known: Vec<f64>,
    /// Whether each of those was named rightly.
    pub correct: Vec<bool>,
    /// The novelty of the hidden families' training rows.
    pub hidden: Vec<f64>,
    /// The family of each of those.
    pub hidden_labels: Vec<Family>,
}

/// A way to choose a [`Threshold`] without seeing an unknown sample.
pub trait ThresholdRule: Send + Sync {
    /// Chooses the threshold. `rehearsals` is empty unless the rule [`rehearses`](Self::rehearses).
    fn calibrate(&self, rehearsals: &[Rehearsal], calibration: Calibration) -> Result<Threshold>;

    /// The share of known samples that it promises to accept, if it makes such a promise.
    fn promise(&self) -> Option<f64> {
        None
    }

    /// Whether it is first tuned on rehearsals, each of which costs a training.
    fn rehearses(&self) -> bool {
        false
    }
}

impl Kind for dyn ThresholdRule {
    const NAME: &str = "threshold";
}
