//! Fitting one method on known rows: the classifier once, then each detector on its cached outputs.
//!
//! Nothing here is handed a test or unknown row, except to score it once all fitting is over.

use std::collections::BTreeSet;
use std::time::Instant;

use kinless_core::{
    AnyScorer, Classifier, Context, Dataset, Draw, Error, Family, Inputs, Known, Label, Labelled, Model, Need,
    Observed, Outputs, Rehearsal, Result, Role, Seed, Training,
};
use ndarray::Array2;
use rand::seq::SliceRandom;

use crate::{Method, NamedDetector};

/// Known families are hidden in this many groups, each costing one training.
const REHEARSALS: usize = 4;

/// The rows of a draw that methods may learn from.
pub struct KnownRows {
    pub families: Vec<String>,
    pub train: Labelled,
    pub validation: Labelled,
    outliers: Option<Inputs>,
}

/// A method's fitted classifier, with what its detectors are fitted on.
pub struct Fitted<'a> {
    pub model: Box<dyn Model>,
    pub train_s: f64,
    pub needs: Vec<Need>,
    /// The outputs on the training rows; on none, if no detector reads them and there is no embedding to save.
    pub train: Outputs,
    /// Validation rows for fitting and for calibrating, where something is fitted on them.
    halves: [Vec<usize>; 2],
    /// The first half, with its outputs.
    tuning: Option<(Labelled, Outputs)>,
    /// Whether the classifier, or the choice among variants, uses the first half.
    half_spent: bool,
    rows: &'a KnownRows,
    seed: Seed,
    classifier: kinless_core::Part<dyn Classifier>,
    context: &'a dyn Context,
}

fn has_embedding(classifier: &dyn Classifier) -> bool {
    classifier.offers().contains(&Need::Embedding) || classifier.members().into_iter().any(has_embedding)
}

impl KnownRows {
    pub fn of(dataset: &Dataset, draw: &Draw) -> Self {
        let (train, outliers) = (draw.rows(&[Role::Train]), draw.rows(&[Role::Outlier]));
        let known: Vec<Label> =
            train.iter().map(|&row| dataset.labels[row]).collect::<BTreeSet<_>>().into_iter().collect();
        let labelled = |rows: &[usize]| Labelled {
            inputs: dataset.inputs.select(rows),
            labels: rows
                .iter()
                .map(|&row| known.partition_point(|&label| label < dataset.labels[row]) as Family)
                .collect(),
        };
        let name = |label: &Label| match label {
            Label::Family(family) => dataset.families[*family as usize].clone(),
            Label::Benign => unreachable!("a draw never trains on benign rows"),
        };
        Self {
            families: known.iter().map(name).collect(),
            train: labelled(&train),
            validation: labelled(&draw.rows(&[Role::Validation])),
            outliers: (!outliers.is_empty()).then(|| dataset.inputs.select(&outliers)),
        }
    }

    /// Two parts of the validation rows, each family shared evenly and equal rows together.
    fn halves(&self, seed: Seed) -> [Vec<usize>; 2] {
        let order = |hash: u128| seed.with(hash).0;
        let keys: Vec<(Family, u64)> = self
            .validation
            .labels
            .iter()
            .copied()
            .zip(self.validation.inputs.fingerprints().into_iter().map(order))
            .collect();
        let distinct: Vec<&(Family, u64)> = keys.iter().collect::<BTreeSet<_>>().into_iter().collect();
        let (tuning, calibration) =
            (0..keys.len()).partition(|&row| distinct.partition_point(|&key| *key < keys[row]) % 2 == 1);
        [tuning, calibration]
    }

    /// Fits the method anew with each group of families hidden, and scores those as if they were unknown.
    /// `validation` stands in for known test rows. The result is by detector, then by group.
    pub fn rehearse(
        &self,
        method: &Method,
        validation: &Labelled,
        seed: Seed,
        context: &dyn Context,
    ) -> Result<Vec<Vec<Rehearsal>>> {
        if self.families.len() < 3 {
            return Err(Error::failed("hiding known families in turn needs at least three of them"));
        }
        let groups = REHEARSALS.min(self.families.len());
        let mut order: Vec<Family> = (0..self.families.len() as Family).collect();
        order.shuffle(&mut seed.with("hidden").rng());
        let mut rehearsals: Vec<Vec<Rehearsal>> = method.detectors.iter().map(|_| Vec::new()).collect();
        for group in 0..groups {
            let hidden: Vec<Family> = order.iter().copied().skip(group).step_by(groups).collect();
            let kept: Vec<Family> =
                (0..self.families.len() as Family).filter(|family| !hidden.contains(family)).collect();
            let part = |rows: &Labelled, families: &[Family]| {
                let picked: Vec<usize> =
                    (0..rows.labels.len()).filter(|&row| families.contains(&rows.labels[row])).collect();
                rows.select(&picked)
            };
            let renumbered = |mut rows: Labelled| {
                rows.labels
                    .iter_mut()
                    .for_each(|label| *label = kept.partition_point(|family| family < label) as Family);
                rows
            };
            let rows = Self {
                families: kept.iter().map(|&family| self.families[family as usize].clone()).collect(),
                train: renumbered(part(&self.train, &kept)),
                validation: renumbered(part(validation, &kept)),
                outliers: self.outliers.clone(),
            };
            let fitted = Fitted::new(method, &rows, false, seed.with("rehearsal").with(group), context)?;
            let unseen = part(&self.train, &hidden);
            let [known, unknown] = [&rows.validation, &unseen].map(|rows| fitted.outputs(&rows.inputs));
            let (known, unknown) = (known?, unknown?);
            let correct: Vec<bool> =
                known.predicted().iter().zip(&rows.validation.labels).map(|(a, b)| a == b).collect();
            for (named, rehearsals) in method.detectors.iter().zip(&mut rehearsals) {
                let scorer = fitted.detector(named)?;
                rehearsals.push(Rehearsal {
                    known: scorer.checked_novelty(&known)?,
                    correct: correct.clone(),
                    hidden: scorer.checked_novelty(&unknown)?,
                    hidden_labels: unseen.labels.clone(),
                });
            }
        }
        Ok(rehearsals)
    }
}

impl<'a> Fitted<'a> {
    /// Trains the classifier. `choosing` says that half of the validation rows will pick among variants.
    pub fn new(
        method: &Method,
        rows: &'a KnownRows,
        choosing: bool,
        seed: Seed,
        context: &'a dyn Context,
    ) -> Result<Self> {
        let halves = rows.halves(seed.with("halves"));
        let half_spent = choosing || method.classifier.uses_validation();
        let tuned = half_spent || method.detectors.iter().any(|named| named.detector.uses_validation());
        if tuned && halves[0].is_empty() {
            return Err(Error::failed(
                "this method fits on half of the validation rows, so it needs at least two distinct ones",
            ));
        }
        let tuning = tuned.then(|| rows.validation.select(&halves[0]));
        let started = Instant::now();
        let model = method.classifier.fit_on_view(Training {
            families: &rows.families,
            train: &rows.train,
            tuning: tuning.as_ref().filter(|_| method.classifier.uses_validation()),
            outliers: rows.outliers.as_ref(),
            seed,
            context,
        })?;
        let train_s = started.elapsed().as_secs_f64();
        let needs: Vec<Need> = method.detectors.iter().flat_map(|named| named.detector.needs()).collect();
        let read = method.detectors.iter().any(|named| named.detector.uses_training());
        let train = match read || has_embedding(&*method.classifier) {
            true => model.outputs(&method.classifier.view_of(&rows.train.inputs)?, &needs)?,
            false => Outputs { logits: Array2::zeros((0, rows.families.len())), ..Outputs::default() },
        };
        let tuning = tuning
            .map(|rows| model.outputs(&method.classifier.view_of(&rows.inputs)?, &needs).map(|outputs| (rows, outputs)))
            .transpose()?;
        Ok(Self {
            model,
            train_s,
            needs,
            train,
            halves,
            tuning,
            half_spent,
            rows,
            seed,
            classifier: method.classifier.clone(),
            context,
        })
    }

    pub fn outputs(&self, inputs: &Inputs) -> Result<Outputs> {
        self.model.outputs(&self.classifier.view_of(inputs)?, &self.needs)
    }

    /// Fits one detector.
    pub fn detector(&self, named: &NamedDetector) -> Result<Box<dyn AnyScorer>> {
        named.detector.fit(Known {
            train: Observed { outputs: &self.train, labels: &self.rows.train.labels[..self.train.rows()] },
            tuning: self
                .tuning()
                .filter(|_| named.detector.uses_validation())
                .map(|(rows, outputs)| Observed { outputs, labels: &rows.labels }),
            seed: self.seed.with(named.detector.name),
            context: self.context,
        })
    }

    /// The validation rows that may be fitted on, with their outputs.
    pub fn tuning(&self) -> Option<&(Labelled, Outputs)> {
        self.tuning.as_ref()
    }

    /// The validation rows that nothing was fitted on, and so may calibrate this detector's threshold.
    pub fn calibration_rows(&self, named: &NamedDetector) -> Vec<usize> {
        if self.half_spent || named.detector.uses_validation() {
            self.halves[1].clone()
        } else {
            (0..self.rows.validation.labels.len()).collect()
        }
    }
}
