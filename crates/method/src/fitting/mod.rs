//! Fitting a method on known rows: the classifier once, then each detector on its outputs, then each threshold.
//!
//! A threshold is set on the scores of rows that nothing was fitted on. Those are the validation rows, and where
//! they are too few, also training rows as they are scored by a method that was fitted without them.
//! Nothing here is handed a test or unknown row, except to score it.

mod detection;
mod holdout;
mod rehearsal;
mod trained;

pub(crate) use detection::Held;
pub use detection::{Calibrated, Judged, Tested};
use holdout::{Fold, Roles, Units};
use kinless_core::{Context, Error, Model, Rehearsal, Result, Seed};
use kinless_detect::Acceptance;
use rayon::prelude::*;
pub(crate) use rehearsal::rehearse_catching;
pub use trained::rows_at_once;
pub(crate) use trained::{Predictor, Scores};
use trained::{Setup, Trained};

use crate::guard::Guard;
use crate::{KnownRows, Method, Recogniser};

/// With fewer distinct rows than this, a threshold for 95% accepts up to five points more than that.
const FEWEST_ROWS: usize = 59;
/// Without validation rows, folds are held out until they hold this many distinct rows.
const AMPLE_ROWS: usize = 1000;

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
                None => rehearsal::fold_of_all(&units, known.len()),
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
