//! Precision, recall and F1 by family, on known test samples and before any rejection.

use kinless_core::{Predictions, Truth};

use crate::outcome::percent;

/// One family's test rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Tally {
    support: usize,
    named: usize,
    correct: usize,
}

impl Tally {
    fn precision(self) -> f64 {
        self.correct as f64 / self.named.max(1) as f64
    }

    fn recall(self) -> f64 {
        self.correct as f64 / self.support.max(1) as f64
    }

    fn f1(self) -> f64 {
        2.0 * self.correct as f64 / (self.support + self.named) as f64
    }
}

/// The families that some known test sample belongs to or is named as.
pub(crate) struct ClosedSet(Vec<Tally>);

impl ClosedSet {
    pub fn of(predictions: &Predictions) -> Self {
        let mut tallies = vec![Tally::default(); predictions.families.len()];
        for (truth, &predicted) in predictions.truth.iter().zip(&*predictions.predicted) {
            if let Truth::Known(family) = *truth {
                tallies[family as usize].support += 1;
                tallies[family as usize].correct += usize::from(family == predicted);
                tallies[predicted as usize].named += 1;
            }
        }
        tallies.retain(|tally| *tally != Tally::default());
        // Sums must not depend, even in their last bit, on how a reader happened to number the families.
        tallies.sort_unstable();
        Self(tallies)
    }

    fn mean(&self, value: fn(Tally) -> f64) -> Option<f64> {
        percent(self.0.iter().copied().map(value).sum(), self.0.len())
    }

    pub fn macro_precision(&self) -> Option<f64> {
        self.mean(Tally::precision)
    }

    pub fn macro_recall(&self) -> Option<f64> {
        self.mean(Tally::recall)
    }

    pub fn macro_f1(&self) -> Option<f64> {
        self.mean(Tally::f1)
    }

    pub fn macro_f1_harmonic(&self) -> Option<f64> {
        let (precision, recall) = (self.macro_precision()?, self.macro_recall()?);
        Some(if precision + recall > 0.0 { 2.0 * precision * recall / (precision + recall) } else { 0.0 })
    }

    pub fn weighted_f1(&self) -> Option<f64> {
        let weighted = self.0.iter().map(|tally| tally.support as f64 * tally.f1());
        percent(weighted.sum(), self.0.iter().map(|tally| tally.support).sum())
    }
}
