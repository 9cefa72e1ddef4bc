//! The contract of a novelty detector. Implement [`Detector`] for the settings and [`Scorer`] for the fitted state.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{
    Archive, Build, Classifier, Component, Context, Error, Family, Kind, Need, Outputs, Registry, Result, Seed,
};

/// A classifier's outputs on rows of known families.
#[derive(Clone, Copy)]
pub struct Observed<'a> {
    /// What the classifier said.
    pub outputs: &'a Outputs,
    /// The true families.
    pub labels: &'a [Family],
}

/// All that a detector may be fitted on. Test and unknown rows have no place here.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    /// The rows that the classifier was trained on. There may be none unless [`Detector::uses_training`].
    pub train: Observed<'a>,
    /// Validation rows that the threshold will not see. `None` unless [`Detector::uses_validation`].
    pub tuning: Option<Observed<'a>>,
    /// The trial's random stream.
    pub seed: Seed,
    /// Where the trial runs.
    pub context: &'a dyn Context,
}

impl<'a> Known<'a> {
    /// The tuning rows, for a detector that [`Detector::uses_validation`].
    pub fn tuning(&self) -> Result<Observed<'a>> {
        self.tuning.ok_or_else(|| Error::failed("the detector uses validation rows, so `uses_validation` must say so"))
    }
}

/// A novelty detector's settings.
pub trait Detector: Component {
    /// What fitting yields. It is saved in the model through serde.
    type Fitted: Scorer;

    /// What it reads beyond the logits. A classifier without it is refused before any training.
    fn needs(&self) -> Vec<Need> {
        Vec::new()
    }

    /// Whether it fits anything on [`Known::train`]. If none does, a language model is never asked about those rows.
    fn uses_training(&self) -> bool {
        true
    }

    /// Whether it fits anything on [`Known::tuning`].
    fn uses_validation(&self) -> bool {
        false
    }

    /// Learns what known samples look like.
    fn fit(&self, known: Known) -> Result<Self::Fitted>;
}

/// A fitted detector.
pub trait Scorer: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// One finite score per row, **higher for more novel** rows. A row's score must not depend on the other rows.
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>>;
}

/// A checked detector of any type. Every [`Detector`] is one; only detectors made of other detectors implement it directly.
pub trait AnyDetector: Send + Sync {
    /// As [`Detector::needs`].
    fn needs(&self) -> Vec<Need>;

    /// Refuses a classifier that lacks what it needs.
    fn accepts(&self, classifier: &dyn Classifier) -> Result<()> {
        let offers = classifier.offers();
        match self.needs().into_iter().find(|need| !offers.contains(need)) {
            Some(need) => {
                Err(Error::settings(format!("this detector needs {need}, which the classifier does not have")))
            }
            None => Ok(()),
        }
    }

    /// As [`Detector::uses_training`].
    fn uses_training(&self) -> bool {
        true
    }

    /// As [`Detector::uses_validation`].
    fn uses_validation(&self) -> bool;

    /// Whether all that it fits on validation rows is the scale of its [parts](AnyScorer::parts). It can then be
    /// fitted without them, and [standardised](AnyScorer::standardise) on the rows that calibrate the threshold.
    fn only_standardises(&self) -> bool {
        false
    }

    /// The training rows that it reads, if not all of them. Outputs need not be computed for the others.
    fn training_rows(&self, _labels: &[Family], _families: usize, _seed: Seed) -> Option<Vec<usize>> {
        None
    }

    /// Whether it may be part of a saved model. One that starts a program may not.
    fn can_be_saved(&self) -> bool {
        true
    }

    /// As [`Detector::fit`].
    fn fit(&self, known: Known) -> Result<Box<dyn AnyScorer>>;

    /// Restores what [`AnyScorer::save`] wrote.
    fn load(&self, archive: &Archive) -> Result<Box<dyn AnyScorer>>;
}

impl Kind for dyn AnyDetector {
    const NAME: &str = "detector";
}

/// A fitted detector of any type.
pub trait AnyScorer: Send + Sync {
    /// As [`Scorer::novelty`].
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>>;

    /// `[rows, parts]`: the scores that the novelty is made of, each on its own scale.
    fn parts(&self, outputs: &Outputs) -> Result<Array2<f64>> {
        Ok(Array1::from(checked(self.novelty(outputs)?, outputs)?).insert_axis(Axis(1)))
    }

    /// What the parts are called, if there is more to say than the detector's name.
    fn part_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// What each of one row's parts adds to its novelty.
    fn added(&self, parts: ArrayView1<f64>) -> Vec<f64> {
        parts.to_vec()
    }

    /// Sets the scale of the parts from those of held-out rows.
    /// Returns each row's novelty under the scale that the other rows give.
    fn standardise(&mut self, held_out: ArrayView2<f64>) -> Vec<f64> {
        held_out.sum_axis(Axis(1)).to_vec()
    }

    /// The fitted state.
    fn save(&self) -> Result<Archive>;
}

impl dyn AnyScorer + '_ {
    /// The scores, or an error if the detector broke its contract.
    pub fn checked_novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        checked(self.novelty(outputs)?, outputs)
    }

    /// The novelty of each row of [`AnyScorer::parts`].
    pub fn total(&self, parts: ArrayView2<f64>) -> Vec<f64> {
        parts.rows().into_iter().map(|row| self.added(row).into_iter().sum()).collect()
    }
}

fn checked(scores: Vec<f64>, outputs: &Outputs) -> Result<Vec<f64>> {
    if scores.len() != outputs.rows() {
        return Err(Error::failed(format!("the detector gave {} scores for {} rows", scores.len(), outputs.rows())));
    }
    match scores.iter().find(|score| !score.is_finite()) {
        Some(score) => Err(Error::failed(format!("the detector gave the score {score}; every score must be finite"))),
        None => Ok(scores),
    }
}

/// Keeps the type-erased methods off users' types, where they would clash with the typed ones.
struct Erased<T>(T);

impl<D: Detector> Build<dyn AnyDetector> for D {
    fn build(&mut self, _: &Registry) -> Result<Box<dyn AnyDetector>> {
        Ok(Box::new(Erased(self.clone())))
    }
}

impl<D: Detector> AnyDetector for Erased<D> {
    fn needs(&self) -> Vec<Need> {
        self.0.needs()
    }

    fn uses_training(&self) -> bool {
        self.0.uses_training()
    }

    fn uses_validation(&self) -> bool {
        self.0.uses_validation()
    }

    fn fit(&self, known: Known) -> Result<Box<dyn AnyScorer>> {
        Ok(Box::new(Erased(self.0.fit(known)?)))
    }

    fn load(&self, archive: &Archive) -> Result<Box<dyn AnyScorer>> {
        Ok(Box::new(Erased(archive.get::<D::Fitted>("state")?)))
    }
}

impl<S: Scorer> AnyScorer for Erased<S> {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        self.0.novelty(outputs)
    }

    fn save(&self) -> Result<Archive> {
        Archive::default().with("state", &self.0)
    }
}
