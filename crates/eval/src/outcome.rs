//! The rates at one threshold.

use std::ops::AddAssign;

use kinless_core::{Predictions, Truth, Verdict};

/// `part` of `whole` in percent. Undefined when `whole` is 0.
pub(crate) fn percent(part: f64, whole: usize) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part / whole as f64)
}

/// Numbers of samples.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    /// Known test samples.
    pub known: usize,
    /// Those of them whose best known family is right.
    pub correct: usize,
    /// Unknown samples.
    pub unknown: usize,
}

impl Counts {
    /// Each row as a count of one sample.
    pub(crate) fn rows(predictions: &Predictions) -> impl Iterator<Item = Self> {
        predictions.truth.iter().zip(&*predictions.predicted).map(|(truth, predicted)| match truth {
            Truth::Known(family) => Self { known: 1, correct: usize::from(family == predicted), unknown: 0 },
            Truth::Unknown(_) => Self { known: 0, correct: 0, unknown: 1 },
        })
    }

    /// Each score with the count of its one sample.
    pub(crate) fn scored(
        known: &[f64],
        correct: impl Iterator<Item = bool>,
        unknown: &[f64],
    ) -> impl Iterator<Item = (f64, Self)> {
        let known =
            known.iter().copied().zip(correct.map(|right| Self { known: 1, correct: right.into(), unknown: 0 }));
        known.chain(unknown.iter().map(|&score| (score, Self { known: 0, correct: 0, unknown: 1 })))
    }

    /// The number of known and unknown pairs.
    pub(crate) fn pairs(self) -> usize {
        self.known * self.unknown
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.known += other.known;
        self.correct += other.correct;
        self.unknown += other.unknown;
    }
}

/// What a threshold lets through.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The samples accepted as known.
    pub accepted: Counts,
    /// All samples.
    pub total: Counts,
}

impl Outcome {
    /// The outcome of the verdicts, that is, at the calibrated threshold.
    pub fn of(predictions: &Predictions) -> Self {
        let mut outcome = Self::default();
        for (row, verdict) in Counts::rows(predictions).zip(&predictions.verdicts) {
            outcome.add(row, *verdict == Verdict::Known);
        }
        outcome
    }

    /// The outcome of accepting scores up to `cut_off`. `correct` says which of the `known` samples are named rightly.
    pub fn at(cut_off: f64, known: &[f64], correct: &[bool], unknown: &[f64]) -> Self {
        let mut outcome = Self::default();
        for (score, row) in Counts::scored(known, correct.iter().copied(), unknown) {
            outcome.add(row, score <= cut_off);
        }
        outcome
    }

    fn add(&mut self, row: Counts, accepted: bool) {
        self.total += row;
        if accepted {
            self.accepted += row;
        }
    }

    /// Known test samples that are accepted.
    pub fn known_acceptance(self) -> Option<f64> {
        percent(self.accepted.known as f64, self.total.known)
    }

    /// Known test samples that are accepted and named rightly.
    pub fn correct_acceptance(self) -> Option<f64> {
        percent(self.accepted.correct as f64, self.total.known)
    }

    /// Unknown samples that are accepted.
    pub fn unknown_acceptance(self) -> Option<f64> {
        percent(self.accepted.unknown as f64, self.total.unknown)
    }

    /// Unknown samples that are rejected.
    pub fn unknown_rejection(self) -> Option<f64> {
        percent((self.total.unknown - self.accepted.unknown) as f64, self.total.unknown)
    }

    /// Accepted samples that are named rightly. An accepted unknown sample counts as wrong.
    pub fn accepted_accuracy(self) -> Option<f64> {
        percent(self.accepted.correct as f64, self.accepted.known + self.accepted.unknown)
    }

    /// The mean of [`Self::correct_acceptance`] and [`Self::unknown_rejection`].
    pub fn d_acc(self) -> Option<f64> {
        Some(self.correct_acceptance()?.midpoint(self.unknown_rejection()?))
    }

    /// The mean of [`Self::known_acceptance`] and [`Self::unknown_rejection`].
    pub fn d_acc_binary(self) -> Option<f64> {
        Some(self.known_acceptance()?.midpoint(self.unknown_rejection()?))
    }
}
