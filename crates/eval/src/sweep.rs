//! Every outcome that one cut-off on the novelty score can give, and the curves and areas that follow.

use kinless_core::Predictions;

use crate::outcome::percent;
use crate::{Counts, Outcome};

/// One cut-off for all families, and what it lets through.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cut {
    /// The highest accepted novelty. Minus infinity where nothing is accepted.
    pub threshold: f64,
    /// What it accepts.
    pub outcome: Outcome,
}

/// A point of the ROC and OSCR curves, in percent.
///
/// ROC is `100 - unknown_acceptance` against `100 - known_acceptance`.
/// OSCR is `correct_acceptance` against `unknown_acceptance`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct CurvePoint {
    /// See [`Outcome::known_acceptance`].
    pub known_acceptance: f64,
    /// See [`Outcome::correct_acceptance`].
    pub correct_acceptance: f64,
    /// See [`Outcome::unknown_acceptance`].
    pub unknown_acceptance: f64,
}

/// The chance, in percent, that one of the `unknown` scores is above one of the `known`. Ties count half.
/// `None` if either list is empty.
///
/// ```
/// assert_eq!(kinless_eval::auroc(&[0.1, 0.3], &[0.3, 0.9]), Some(87.5));
/// ```
pub fn auroc(known: &[f64], unknown: &[f64]) -> Option<f64> {
    Sweep::rank(Counts::scored(known, std::iter::repeat(true), unknown)).auroc()
}

/// The samples ranked by novelty. Building it costs one sort; nothing read from it sorts again.
#[derive(Debug, Clone, PartialEq)]
pub struct Sweep {
    /// Minus infinity, then each distinct score in rising order, with the samples at or below it.
    steps: Vec<(f64, Counts)>,
    total: Counts,
}

impl Sweep {
    /// Ranks the samples. The verdicts play no part.
    pub fn of(predictions: &Predictions) -> Self {
        Self::rank(predictions.novelty.iter().copied().zip(Counts::rows(predictions)))
    }

    fn rank(rows: impl Iterator<Item = (f64, Counts)>) -> Self {
        // Adding zero turns -0 into 0, which `total_cmp` would otherwise tell apart.
        let mut rows: Vec<(f64, Counts)> = rows.map(|(score, row)| (score + 0.0, row)).collect();
        rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        let mut total = Counts::default();
        let mut steps = vec![(f64::NEG_INFINITY, total)];
        for tied in rows.chunk_by(|a, b| a.0 == b.0) {
            tied.iter().for_each(|row| total += row.1);
            steps.push((tied[0].0, total));
        }
        Self { steps, total }
    }

    fn cut(&self, step: usize) -> Cut {
        let (threshold, accepted) = self.steps[step];
        Cut { threshold, outcome: Outcome { accepted, total: self.total } }
    }

    /// Every distinct cut-off, from accepting nothing to accepting everything.
    pub fn cuts(&self) -> impl Iterator<Item = Cut> {
        (0..self.steps.len()).map(|step| self.cut(step))
    }

    /// The lowest cut-off that accepts at least `share` percent of the known test samples.
    pub fn accepting(&self, share: f64) -> Cut {
        let wanted = share.min(100.0) * self.total.known as f64;
        self.cut(self.steps.partition_point(|(_, accepted)| 100.0 * (accepted.known as f64) < wanted))
    }

    /// The cut-off with the best D_Acc on these very samples; the lowest one of several.
    /// It has seen the test labels, so it bounds one cut-off for all families and is no result.
    pub fn oracle(&self) -> Option<Cut> {
        // D_Acc times a constant, in whole numbers so that equal values compare equal.
        let merit = |accepted: Counts| {
            accepted.correct * self.total.unknown + (self.total.unknown - accepted.unknown) * self.total.known
        };
        let best = (0..self.steps.len()).rev().max_by_key(|&step| merit(self.steps[step].1))?;
        (self.total.pairs() > 0).then(|| self.cut(best))
    }

    /// `points` points along the ROC and OSCR curves, evenly spaced in known plus unknown acceptance.
    /// Curves of different draws can thus be averaged point by point, whatever their scores' scales.
    /// Tied scores give a straight line. Empty unless there are both known and unknown samples.
    pub fn curve(&self, points: usize) -> Vec<CurvePoint> {
        if self.total.pairs() == 0 {
            return Vec::new();
        }
        let place = |counts: Counts| (counts.known * self.total.unknown + counts.unknown * self.total.known) as f64;
        let point = |index: usize| {
            let wanted = place(self.total) * (index as f64 / (points - 1).max(1) as f64);
            let step = self.steps.partition_point(|step| place(step.1) < wanted).max(1);
            let (before, after) = (self.steps[step - 1].1, self.steps[step].1);
            let along = (wanted - place(before)) / (place(after) - place(before));
            let rate =
                |from: usize, to: usize, of: usize| 100.0 * (from as f64 + along * (to - from) as f64) / of as f64;
            CurvePoint {
                known_acceptance: rate(before.known, after.known, self.total.known),
                correct_acceptance: rate(before.correct, after.correct, self.total.known),
                unknown_acceptance: rate(before.unknown, after.unknown, self.total.unknown),
            }
        };
        (0..points).map(point).collect()
    }

    /// For each distinct score: the samples below it, and those at or below it.
    fn ties(&self) -> impl Iterator<Item = (Counts, Counts)> {
        self.steps.windows(2).map(|pair| (pair[0].1, pair[1].1))
    }

    /// The samples below `novelty`, and those at or below it. It must be one of the ranked scores.
    pub(crate) fn around(&self, novelty: f64) -> (Counts, Counts) {
        let step = self.steps.partition_point(|step| step.0 < novelty).clamp(1, self.steps.len() - 1);
        (self.steps[step - 1].1, self.steps[step].1)
    }

    /// The area under `height`, as a share of the known test samples, against unknown acceptance.
    fn area(&self, height: fn(Counts) -> usize) -> Option<f64> {
        let twice = self.ties().map(|(below, upto)| (upto.unknown - below.unknown) * (height(below) + height(upto)));
        percent(twice.sum::<usize>() as f64, 2 * self.total.pairs())
    }

    /// The chance that an unknown sample scores above a known one. Ties count half.
    pub fn auroc(&self) -> Option<f64> {
        self.area(|counts| counts.known)
    }

    /// The area under correct classification rate against unknown acceptance rate.
    pub fn oscr(&self) -> Option<f64> {
        self.area(|counts| counts.correct)
    }

    /// Average precision with known as the positive class.
    pub fn aupr_known(&self) -> Option<f64> {
        let gains = self.ties().map(|(below, upto)| (upto.known - below.known, upto.known, upto.unknown));
        self.average_precision(gains, self.total.known)
    }

    /// Average precision with unknown as the positive class.
    pub fn aupr_unknown(&self) -> Option<f64> {
        let Counts { known, unknown, .. } = self.total;
        let gains = self
            .ties()
            .map(|(below, upto)| (upto.unknown - below.unknown, unknown - below.unknown, known - below.known));
        self.average_precision(gains, unknown)
    }

    /// `gains` holds, for each score: the positives that it adds, and the true and false positives with them.
    fn average_precision(&self, gains: impl Iterator<Item = (usize, usize, usize)>, positives: usize) -> Option<f64> {
        let sum = gains.map(|(gain, right, wrong)| (gain * right) as f64 / (right + wrong) as f64).sum();
        percent(sum, positives).filter(|_| self.total.pairs() > 0)
    }
}
