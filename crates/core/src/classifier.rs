//! The contract of everything that names a family: networks, forests, ensembles.

use crate::record::Diagnostics;
use crate::{Archive, Clue, Context, Family, Inputs, Kind, Need, Outputs, Reads, Result, Seed, Verdict, ViewSchema};

/// Rows of known families.
#[derive(Debug, Clone)]
pub struct Labelled {
    /// What the classifier reads.
    pub inputs: Inputs,
    /// Indices into [`Training::families`].
    pub labels: Vec<Family>,
}

impl Labelled {
    /// The given rows, in that order.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { inputs: self.inputs.select(rows), labels: rows.iter().map(|&row| self.labels[row]).collect() }
    }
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
    pub context: &'a dyn Context,
}

/// A classifier's checked settings.
pub trait Classifier: Send + Sync {
    /// The view that it reads, which is then the only one of the [`Inputs`] that it is handed.
    /// An ensemble has none of its own, and is handed all.
    fn reads(&self) -> Option<Reads>;

    /// Refuses to train, before any other does. `outliers` says whether the draws have such rows.
    fn accepts(&self, _outliers: bool) -> Result<()> {
        Ok(())
    }

    /// What its [`Outputs`] can hold beyond the logits.
    fn offers(&self) -> Vec<Need>;

    /// An ensemble's members, in the order of [`Outputs::members`].
    fn members(&self) -> Vec<&dyn Classifier> {
        Vec::new()
    }

    /// Whether an ensemble does without this member where the data lacks its view.
    fn is_optional(&self, _member: usize) -> bool {
        false
    }

    /// Whether it, or any member, trains on the GPU where there is one.
    fn uses_gpu(&self) -> bool {
        self.members().iter().any(|member| member.uses_gpu())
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

    /// Whether it may be part of a saved model. One that runs a user's code may not.
    fn can_be_saved(&self) -> bool {
        self.members().iter().all(|member| member.can_be_saved())
    }

    /// Trains a model. The same training and seed give the same model, on any number of threads.
    fn fit(&self, training: Training) -> Result<Box<dyn Model>>;

    /// Restores what [`Model::save`] wrote.
    fn load(&self, archive: &Archive, context: &dyn Context) -> Result<Box<dyn Model>>;
}

impl Kind for dyn Classifier {
    const NAME: &str = "classifier";
}

impl dyn Classifier + '_ {
    /// Trains it on its own view of `training`.
    pub fn fit_on_view(&self, training: Training) -> Result<Box<dyn Model>> {
        let narrow =
            |rows: &Labelled| Ok(Labelled { inputs: self.view_of(&rows.inputs)?, labels: rows.labels.clone() });
        let tuning: Result<_> = training.tuning.filter(|_| self.uses_validation()).map(narrow).transpose();
        let outliers = training.outliers.map(|inputs| self.view_of(inputs)).transpose()?;
        let train = &narrow(training.train)?;
        self.fit(Training { train, tuning: tuning?.as_ref(), outliers: outliers.as_ref(), ..training })
    }

    /// What it is handed of `inputs`.
    pub fn view_of(&self, inputs: &Inputs) -> Result<Inputs> {
        let Some(reads) = self.reads() else { return Ok(inputs.clone()) };
        Ok(inputs.views()[reads.among(&inputs.schemas())?].clone().into())
    }

    /// What it or its members would read, if the data had it.
    pub fn wishes(&self) -> Vec<Reads> {
        self.reads().into_iter().chain(self.members().into_iter().flat_map(|member| member.wishes())).collect()
    }

    /// The places among `offered` of the views that it or its members read. Refuses data that lacks one.
    pub fn views_among(&self, offered: &[ViewSchema]) -> Result<Vec<usize>> {
        let mut places = Vec::from_iter(self.reads().map(|reads| reads.among(offered)).transpose()?);
        for (index, member) in self.members().into_iter().enumerate() {
            match member.views_among(offered) {
                Ok(own) => places.extend(own),
                Err(_) if self.is_optional(index) => {}
                Err(error) => return Err(error.under(index).under("members")),
            }
        }
        Ok(places)
    }

    /// For itself or for each member, a hash of every row as it is seen. Rows that any cannot tell apart are twins.
    pub fn twin_keys(&self, inputs: &Inputs) -> Vec<Vec<u128>> {
        let own = self.reads().and(self.view_of(inputs).ok());
        let own = own.map(|view| self.fingerprints(&view).unwrap_or_else(|| view.fingerprints()));
        own.into_iter().chain(self.members().into_iter().flat_map(|member| member.twin_keys(inputs))).collect()
    }
}

/// Places among the training rows, each with its distance.
pub type Nearest = Vec<(usize, f64)>;

/// A fitted classifier.
pub trait Model: Send + Sync {
    /// The logits of `inputs`, and at least those of `needs` that it offers.
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs>;

    /// For each row, with its best family and its verdict, up to `most` clues of each sort, the strongest first:
    /// for a known row what it shares with the family, and for an unknown one what it lacks and what is new.
    /// `None` if the model has nothing of its own to cite.
    fn explain(&self, _inputs: &Inputs, _judged: &[(Family, Verdict)], _most: usize) -> Result<Option<Vec<Vec<Clue>>>> {
        Ok(None)
    }

    /// Each row's `k` nearest training rows, nearest first, with their distances from 0 to 2.
    /// `None` unless the model searches for neighbours itself.
    fn nearest(&self, _inputs: &Inputs, _k: usize) -> Result<Option<Vec<Nearest>>> {
        Ok(None)
    }

    /// Everything that [`Classifier::load`] needs beside the settings.
    fn save(&self) -> Result<Archive>;

    /// Training curves and pictures for the report.
    fn diagnostics(&self) -> Diagnostics {
        Diagnostics::default()
    }
}
