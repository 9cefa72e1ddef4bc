//! The contract of everything that names a family: networks, forests, ensembles.

use crate::record::Exhibits;
use crate::{Archive, Family, InputKind, Inputs, Kind, Need, Outputs, Result, Seed};

/// Rows of known families.
#[derive(Debug, Clone)]
pub struct Labelled {
    /// What the classifier reads.
    pub inputs: Inputs,
    /// Indices into [`Training::families`].
    pub labels: Vec<Family>,
}

/// All that a classifier may be fitted on. Test and unknown rows have no place here.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    /// The known families' names. Each has a training row.
    pub families: &'a [String],
    /// The training rows.
    pub train: &'a Labelled,
    /// Validation rows that the threshold will not see. `None` unless [`Classifier::uses_validation`].
    pub tuning: Option<&'a Labelled>,
    /// Rows with the `outlier` role, if the draw has any.
    pub outliers: Option<&'a Inputs>,
    /// The trial's random stream.
    pub seed: Seed,
    /// Where the trial runs.
    pub session: &'a dyn Session,
}

/// What the surroundings offer a trial: a device, a progress display and a place for checkpoints.
pub trait Session: Sync {
    /// The CUDA device to use, or `None` for the CPU.
    fn cuda(&self) -> Option<usize> {
        None
    }

    /// Reports that `done` of `total` epochs or other steps are over.
    fn progress(&self, _done: usize, _total: usize) {}

    /// Offers the state of the training that `seed` drives. `state` is only called when a checkpoint is due.
    fn checkpoint(&self, _seed: Seed, _state: &dyn Fn() -> Result<Archive>) -> Result<()> {
        Ok(())
    }

    /// The last checkpoint of the training that `seed` drives.
    fn resume(&self, _seed: Seed) -> Option<Archive> {
        None
    }
}

/// A [`Session`] on the CPU that shows and keeps nothing.
pub struct Unattended;

impl Session for Unattended {}

/// A classifier's checked settings.
pub trait Classifier: Send + Sync {
    /// Refuses data that it cannot read, before any training. `outliers` says whether the draws have such rows.
    fn accepts(&self, kind: InputKind, outliers: bool) -> Result<()>;

    /// What its [`Outputs`] can hold beyond the logits.
    fn offers(&self) -> Vec<Need>;

    /// An ensemble's members, in the order of [`Outputs::members`].
    fn members(&self) -> Vec<&dyn Classifier> {
        Vec::new()
    }

    /// Whether it fits anything on [`Training::tuning`].
    fn uses_validation(&self) -> bool {
        false
    }

    /// A hash of each row as this classifier sees it, if it sees less than the whole row.
    /// Rows that look the same to any method stay on one side of a split.
    fn fingerprints(&self, _inputs: &Inputs) -> Option<Vec<u128>> {
        None
    }

    /// Trains a model. The same training and seed give the same model, on any number of threads.
    fn fit(&self, training: Training) -> Result<Box<dyn Model>>;

    /// Restores what [`Model::save`] wrote.
    fn load(&self, archive: &Archive, session: &dyn Session) -> Result<Box<dyn Model>>;
}

impl Kind for dyn Classifier {
    const NAME: &str = "classifier";
}

/// A fitted classifier.
pub trait Model: Send + Sync {
    /// The logits of `inputs`, and at least those of `needs` that it offers.
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs>;

    /// Everything that [`Classifier::load`] needs beside the settings.
    fn save(&self) -> Result<Archive>;

    /// Training curves and pictures for the report.
    fn exhibits(&self) -> Exhibits {
        Exhibits::default()
    }
}
