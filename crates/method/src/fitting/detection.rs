//! One detector of a fitting at work: it is fitted, given its threshold, and judges a draw's rows.

use kinless_core::{AnyScorer, Calibration, Error, Family, Outputs, Result, Stopwatch, Threshold, Verdict};
use rand::seq::SliceRandom;

use super::{Calibrating, Fitting, Scores};
use crate::samples::pick;
use crate::{NamedDetector, Samples};

/// Rows to judge, shuffled among the validation rows so that a row's place tells a detector nothing.
pub struct Tested {
    samples: Samples,
    /// The classifier's outputs on the first rows of `samples`: all of them, unless they are very many.
    pub outputs: Outputs,
    /// The seconds that those took.
    pub seconds: f64,
    /// Where each of the given rows stands in `samples`.
    pub places: Vec<usize>,
    /// Where each validation row does.
    validation: Vec<usize>,
}

/// A fitted detector with its threshold.
pub struct Calibrated {
    pub(crate) detector: usize,
    pub(crate) scorer: Box<dyn AnyScorer>,
    /// The highest novelty that is accepted.
    pub threshold: Threshold,
    pub(crate) held: Held,
}

/// The known rows that a threshold was set on.
#[derive(Default)]
pub(crate) struct Held {
    pub(crate) rows: Vec<usize>,
    pub(crate) novelty: Vec<f64>,
    pub(crate) predicted: Vec<Family>,
    /// How many of the first rows may be pooled with an inbox: whole folds, that leave most rows to learn from.
    pub(crate) pooled: usize,
}

/// What one detector says about the [`Tested`] rows, in the order in which they were given.
#[derive(Default)]
pub struct Judged {
    /// Each row's best known family, as an index into [`KnownRows::families`](crate::KnownRows::families).
    pub predicted: Vec<Family>,
    /// Higher is more novel.
    pub novelty: Vec<f64>,
    /// Whether each row is accepted.
    pub verdicts: Vec<Verdict>,
    /// The seconds that fitting the detector and scoring took.
    pub seconds: f64,
}

impl Fitting<'_> {
    /// Has the classifier read a draw's validation rows and then its rows to judge, which `samples` holds in that order.
    pub fn test(&self, samples: &Samples) -> Result<Tested> {
        let mut order = Vec::from_iter(0..samples.len());
        order.shuffle(&mut self.seed.with("scoring order").rng());
        let mut validation = vec![0; order.len()];
        order.iter().enumerate().for_each(|(at, &row)| validation[row] = at);
        let (samples, places) = (samples.select(&order), validation.split_off(self.roles.validation.len()));

        let (predictor, started) = (self.predictor(), Stopwatch::start());
        let first = predictor.blocks(samples.len()).into_iter().next();
        let outputs = first.map(|rows| predictor.outputs(&samples.inputs.select(&rows))).transpose()?;
        let seconds = started.seconds();
        Ok(Tested { samples, outputs: outputs.unwrap_or_default(), seconds, places, validation })
    }

    /// The same with no rows to judge.
    pub(crate) fn test_nothing(&self) -> Result<Tested> {
        self.test(&self.known.samples.select(&self.roles.validation))
    }

    /// Fits the method's detector at `index`, sets its threshold, and judges the tested rows.
    pub fn detect(&self, index: usize, tested: &Tested) -> Result<(Calibrated, Judged)> {
        let (named, started) = (&self.setup.detectors[index], Stopwatch::start());
        let mut scorer = self.trained.scorer(named)?;
        let first = (tested.outputs.rows() > 0).then(|| Scores::of(&tested.outputs, &*scorer)).transpose()?;
        let rest = tested.samples.inputs.select(&Vec::from_iter(tested.outputs.rows()..tested.samples.len()));
        let rest = self.predictor().scores(&rest, &[&*scorer])?.remove(0)?;
        let scores = Scores::joined(first.iter().chain([&rest]))?;
        let seconds = started.seconds();

        let Calibrating { validation, folds, rehearsals } = &self.calibrations[index];
        let places: Vec<usize> = validation.iter().map(|row| tested.validation[row - self.roles.train.len()]).collect();
        let of_folds = folds.iter().map(|(_, scores)| scores.as_ref().map_err(Error::failed));
        let held = Scores::joined([&scores.select(&places)].into_iter().chain(of_folds.collect::<Result<Vec<_>>>()?))?;
        let sets = || [validation].into_iter().chain(folds.iter().map(|(rows, _)| rows));
        let ends = (1..=1 + folds.len()).map(|count| sets().take(count).map(Vec::len).sum::<usize>());
        let pooled = ends.reduce(|rows, more| if rows == 0 || more <= self.known.len() / 3 { more } else { rows });
        let held = Held {
            rows: sets().flatten().copied().collect(),
            novelty: held_out_novelty(named, &mut *scorer, &held),
            predicted: held.predicted,
            pooled: pooled.unwrap_or(0),
        };
        let calibration = Calibration {
            families: self.known.families.len(),
            novelty: &held.novelty,
            predicted: &held.predicted,
            labels: &pick(&self.known.labels, &held.rows),
        };
        let threshold = match held.rows.is_empty() {
            true => Threshold::NONE,
            false => self.setup.method.threshold.calibrate(rehearsals, calibration)?,
        };

        let Scores { parts, predicted } = scores.select(&tested.places);
        let novelty = scorer.total(parts.view());
        let objections = self.guard.objections(&tested.samples.select(&tested.places), &predicted);
        let verdict = |row: usize| match objections[row] {
            Some(_) => Verdict::Unknown,
            None => threshold.verdict(novelty[row], predicted[row]),
        };
        let verdicts = (0..novelty.len()).map(verdict).collect();
        Ok((Calibrated { detector: index, scorer, threshold, held }, Judged { predicted, novelty, verdicts, seconds }))
    }
}

/// The novelty of held-out rows. A scorer that is standardised on them scores each as if it were left out.
pub(super) fn held_out_novelty(named: &NamedDetector, scorer: &mut dyn AnyScorer, held: &Scores) -> Vec<f64> {
    if named.detector.only_standardises() {
        scorer.standardise(held.parts.view())
    } else {
        scorer.total(held.parts.view())
    }
}
