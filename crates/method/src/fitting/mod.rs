//! Fitting a method on known rows: the classifier once, then each detector on its outputs, then each threshold.
//!
//! A threshold is set on the scores of rows that nothing was fitted on. Those are the validation rows, and where
//! they are too few, also training rows as they are scored by a method that was fitted without them.
//! Nothing here is handed a test or unknown row, except to score it.

mod holdout;
mod rehearsal;
mod trained;

use holdout::{Fold, Roles, Units};
use kinless_core::{
    AnyScorer, Calibration, Context, Error, Family, Model, Outputs, Rehearsal, Result, Seed, Stopwatch, Threshold,
    Verdict,
};
use kinless_detect::Acceptance;
use rand::seq::SliceRandom;
use rayon::prelude::*;
pub use trained::rows_at_once;
pub(crate) use trained::{Predictor, Scores};
use trained::{Setup, Trained};

use crate::guard::Guard;
use crate::samples::pick;
use crate::{KnownRows, Method, NamedDetector, Recogniser, Samples};

/// With fewer distinct rows than this, a threshold for 95% accepts up to five points more than that.
const FEWEST_ROWS: usize = 59;
/// Without validation rows, folds are held out until they hold this many distinct rows.
const AMPLE_ROWS: usize = 1000;
/// [`rehearse_catching`] thins the known rows to about this many, which bounds its time.
const REHEARSED_ROWS: usize = 4000;

/// A method whose classifier is trained. One training serves all of its detectors.
pub struct Fitting<'a> {
    setup: Setup<'a>,
    pub(crate) known: KnownRows,
    pub(crate) guard: Guard,
    trained: Trained<'a>,
    roles: Roles,
    /// By detector.
    calibrations: Vec<Calibrating>,
    seed: Seed,
}

/// What one detector's threshold is set on.
#[derive(Default)]
struct Calibrating {
    /// The validation rows that it was not fitted on.
    validation: Vec<usize>,
    /// The rows of each fold that makes up for too few of those, with their scores or why there are none.
    folds: Vec<(Vec<usize>, Result<Scores, String>)>,
    rehearsals: Vec<Rehearsal>,
}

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
    /// Each row's best known family, as an index into [`KnownRows::families`].
    pub predicted: Vec<Family>,
    /// Higher is more novel.
    pub novelty: Vec<f64>,
    /// Whether each row is accepted.
    pub verdicts: Vec<Verdict>,
    /// The seconds that fitting the detector and scoring took.
    pub seconds: f64,
}

impl<'a> Fitting<'a> {
    /// Trains the classifier. `choosing` sets half of the validation rows aside, to pick among variants.
    ///
    /// `earlier` is the recogniser of a fitting that differed only in its detectors. Its classifier is used as it is.
    pub fn new(
        method: &'a Method,
        known: &KnownRows,
        choosing: bool,
        earlier: Option<&Recogniser>,
        seed: Seed,
        context: &'a dyn Context,
    ) -> Result<Self> {
        Self::with(Setup { method, detectors: &method.detectors, context }, known, choosing, earlier, seed)
    }

    /// The same for the main detector alone.
    pub(crate) fn of_main_detector(
        method: &'a Method,
        known: &KnownRows,
        seed: Seed,
        context: &'a dyn Context,
    ) -> Result<Self> {
        Self::with(Setup { method, detectors: &method.detectors[..1], context }, known, false, None, seed)
    }

    fn with(
        setup: Setup<'a>,
        known: &KnownRows,
        choosing: bool,
        earlier: Option<&Recogniser>,
        seed: Seed,
    ) -> Result<Self> {
        let Setup { method, detectors, context } = setup;
        let known = known.for_classifier(&*method.classifier)?;
        method.classifier.accepts(known.outliers.is_some())?;
        let units = Units::new(&known, &*method.classifier, seed.with("units"));
        let roles = units.roles(choosing || setup.is_tuned());
        check_tuning(choosing || setup.is_tuned(), &roles)?;

        let calibrates = known.validation != Some(0);
        let mut folds = if calibrates { units.folds(&roles) } else { Vec::new() };
        let (mut calibrations, mut counts) = (Vec::new(), Vec::new());
        for named in detectors {
            let spent = choosing || method.classifier.uses_validation() || named.is_tuned();
            let validation = if spent { &roles.untouched } else { &roles.validation }.clone();
            counts.push(if calibrates { folds_wanted(method, &known, &units, &validation, &folds)? } else { 0 });
            calibrations.push(Calibrating { validation, ..Calibrating::default() });
        }
        if calibrates && method.threshold.rehearses() {
            let fold = match known.validation {
                Some(_) => Fold { train: roles.train.clone(), held: roles.validation.clone() },
                None => rehearsal_fold(&units, known.len()),
            };
            let rehearsals = rehearsal::rehearse(setup, &known, &fold, seed)?;
            calibrations.iter_mut().zip(rehearsals).for_each(|(it, rehearsals)| it.rehearsals = rehearsals);
        }

        folds.truncate(counts.iter().copied().max().unwrap_or(0));
        let score = |(index, Fold { train, held }): (usize, &Fold)| {
            let trained = Trained::new(setup, &known, train, &roles.tuning, seed.with("fold").with(index))?;
            let detected = trained.detect_all(detectors, &known.samples.inputs.select(held))?;
            Ok(detected.into_iter().map(|it| it.map(|(_, scores)| scores).map_err(|it| it.to_string())).collect())
        };
        // Several folds mean few rows. A GPU's memory is shared out by trial, so there they take turns.
        let at_once = if context.cuda().is_some() { 1 } else { folds.len().max(1) };
        let scored: Result<Vec<Vec<_>>> =
            folds.par_iter().enumerate().with_min_len(folds.len().div_ceil(at_once).max(1)).map(score).collect();
        for (index, (fold, by_detector)) in folds.iter().zip(scored?).enumerate() {
            let wanting = calibrations.iter_mut().zip(by_detector).zip(&counts).filter(|(_, count)| index < **count);
            wanting.for_each(|((it, scores), _)| it.folds.push((fold.held.clone(), scores)));
        }

        let Roles { train, tuning, .. } = &roles;
        let trained = match earlier {
            Some(earlier) => Trained::around(earlier.predictor().model.clone(), setup, &known, train, tuning, seed)?,
            None => Trained::new(setup, &known, train, tuning, seed)?,
        };
        let guard = if calibrates { Guard::fit(&known) } else { Guard::default() };
        Ok(Self { setup, known, guard, trained, roles, calibrations, seed })
    }

    /// The fitted classifier.
    pub fn model(&self) -> &dyn Model {
        &*self.trained.predictor.model
    }

    /// The seconds that its training took.
    pub fn train_s(&self) -> f64 {
        self.trained.train_s
    }

    pub(crate) fn method(&self) -> &Method {
        self.setup.method
    }

    pub(crate) fn predictor(&self) -> &Predictor {
        &self.trained.predictor
    }

    /// The known rows that the classifier was trained on.
    pub(crate) fn training_rows(&self) -> &[usize] {
        &self.roles.train
    }

    /// The percentage that it names rightly of the rows set aside for choosing, if there are any.
    pub fn tuning_accuracy(&self) -> Option<f64> {
        let (outputs, labels) = self.trained.tuning.as_ref()?;
        let right = outputs.predicted().iter().zip(labels).filter(|(predicted, label)| predicted == label).count();
        Some(100.0 * right as f64 / labels.len() as f64)
    }

    /// By detector, rehearsals on the rows set aside for choosing. No threshold sees those.
    pub fn tuning_rehearsals(&self) -> Result<Vec<Vec<Rehearsal>>> {
        let fold = Fold { train: self.roles.train.clone(), held: self.roles.tuning.clone() };
        rehearsal::rehearse(self.setup, &self.known, &fold, self.seed.with("choice"))
    }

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
        let pool = |(rows, open): (usize, bool), more: usize| match open
            && (rows == 0 || rows + more <= self.known.len() / 3)
        {
            true => (rows + more, true),
            false => (rows, false),
        };
        let held = Held {
            rows: sets().flatten().copied().collect(),
            novelty: held_out_novelty(named, &mut *scorer, &held),
            predicted: held.predicted,
            pooled: sets().map(Vec::len).fold((0, true), pool).0,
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

/// Rehearsals of the main detector, to estimate how often it catches a new family. `None` with too few families.
pub(crate) fn rehearse_catching(
    method: &Method,
    known: &KnownRows,
    seed: Seed,
    context: &dyn Context,
) -> Result<Option<Vec<Rehearsal>>> {
    let known = known.for_classifier(&*method.classifier)?;
    let known = known.select(
        &kinless_detect::thinned(
            &known.labels,
            known.families.len(),
            REHEARSED_ROWS.max(2 * known.families.len()),
            seed,
        ),
        None,
    );
    if known.families.len() < rehearsal::FEWEST_FAMILIES {
        return Ok(None);
    }
    let fold = rehearsal_fold(&Units::new(&known, &*method.classifier, seed.with("units")), known.len());
    let setup = Setup { method, detectors: &method.detectors[..1], context };
    Ok(rehearsal::rehearse(setup, &known, &fold, seed)?.pop())
}

/// A quarter of the rows, so that small data leaves enough to set a threshold on.
fn rehearsal_fold(units: &Units, rows: usize) -> Fold {
    units.hold_out(&Vec::from_iter(0..rows), |lot| lot.is_multiple_of(4))
}

/// How many of `folds` a threshold needs beside `validation`. Refuses if even all of them cannot back the promise.
fn folds_wanted(
    method: &Method,
    known: &KnownRows,
    units: &Units,
    validation: &[usize],
    folds: &[Fold],
) -> Result<usize> {
    let promise = method.threshold.promise();
    let needed = promise.map_or(1, Acceptance::rows_needed);
    let wanted = needed.max(if known.validation.is_some() { FEWEST_ROWS } else { AMPLE_ROWS });
    let with = |count: usize| units.distinct(validation.iter().chain(folds[..count].iter().flat_map(|it| &it.held)));
    let count = (0..folds.len()).find(|&count| with(count) >= wanted).unwrap_or(folds.len());
    if with(count) >= needed {
        return Ok(count);
    }
    let aim = promise
        .map_or("a threshold".into(), |share| format!("accepting {}% of known samples", (share * 1e6).round() / 1e4));
    Err(Error::TooFewRows(format!(
        "{aim} needs at least {needed} distinct known rows that can be held out, and there are {}; \
         add samples, or lower `threshold.accept`. A family whose rows are all copies or of one group cannot be held out",
        with(count)
    )))
}

fn check_tuning(tuned: bool, roles: &Roles) -> Result<()> {
    if tuned && roles.tuning.is_empty() {
        return Err(Error::TooFewRows(
            "this method is tuned on held-out rows of its own, and there are too few".into(),
        ));
    }
    Ok(())
}

/// The novelty of held-out rows. A scorer that is standardised on them scores each as if it were left out.
fn held_out_novelty(named: &NamedDetector, scorer: &mut dyn AnyScorer, held: &Scores) -> Vec<f64> {
    if named.detector.only_standardises() {
        scorer.standardise(held.parts.view())
    } else {
        scorer.total(held.parts.view())
    }
}
