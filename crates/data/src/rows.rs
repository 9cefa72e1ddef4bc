//! What every reader produces: a batch of samples with their inputs.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kinless_core::{Error, FeatureSet, Inputs, Intake, Matrix, SampleFile, Values};
use ndarray::Array2;

use crate::ids;

/// The label of harmless samples, in any case.
pub const BENIGN: &str = "benign";

/// All that is known of a sample but its input, as the source spells it.
#[derive(Debug, Default)]
pub struct Sample {
    /// Empty until the row is given its number, if the source has no ids.
    pub id: String,
    /// Other hashes of it.
    pub aliases: Vec<String>,
    pub path: Option<PathBuf>,
    /// The way to its bytes, if it is a file.
    pub file: Option<SampleFile>,
    /// Whether it parses as a PE file, if it was read as one.
    pub program: Option<bool>,
    pub family: Option<String>,
    pub first_seen: Option<String>,
    pub group: Option<String>,
    pub later: Option<bool>,
    /// What was missing or broken in the file.
    pub flags: Vec<String>,
    /// Why the row cannot be used, if so. It is kept until then so that later rows keep their numbers.
    pub fault: Option<Box<Error>>,
}

impl Sample {
    /// All that a label file may list it under, the most exact first.
    pub fn names(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let own = [&self.id].into_iter().chain(&self.aliases).map(Cow::from);
        let is_zip = |path: &&Path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("zip"));
        let files =
            self.path.iter().flat_map(move |it| [&**it].into_iter().chain(it.ancestors().skip(1).filter(is_zip)));
        own.chain(ids::hashes_in(&self.id).map(Cow::from)).chain(files.flat_map(ids::names_of).map(Cow::from))
    }

    /// Adds its flags to those of `intake`.
    pub fn count_flags(&self, intake: &mut Intake) {
        self.flags.iter().for_each(|flag| *intake.flagged.entry(flag.clone()).or_default() += 1);
    }

    /// Takes from `other`, a row with the same id, whatever this one does not say.
    pub fn complete_from(&mut self, other: &Self) {
        let texts = [
            (&mut self.family, &other.family),
            (&mut self.first_seen, &other.first_seen),
            (&mut self.group, &other.group),
        ];
        texts.into_iter().filter(|(own, _)| own.is_none()).for_each(|(own, other)| own.clone_from(other));
        self.later = self.later.or(other.later);
        self.aliases.extend_from_slice(&other.aliases);
    }
}

/// A file or a row that gave no sample.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    /// How many rows of its batch come before it.
    pub row: usize,
    /// A row's id or number, or a file's path.
    pub id: String,
    /// The file, or the table that the row is in.
    pub path: Option<PathBuf>,
    /// What is wrong with it.
    pub reason: String,
}

/// The failure of a whole file.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let (path, reason) = match error {
            Error::File { path, message } => (Some(path), message),
            Error::Io { path, cause } => (Some(path), cause.to_string()),
            other => (None, other.to_string()),
        };
        Self { row: 0, id: path.as_ref().map(|it| it.display().to_string()).unwrap_or_default(), path, reason }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.iter().try_for_each(|path| write!(f, "{}: ", path.display()))?;
        f.write_str(&self.reason)
    }
}

/// Consecutive samples.
#[derive(Debug)]
pub struct Rows {
    pub samples: Vec<Sample>,
    /// One row per sample.
    pub inputs: Inputs,
    /// The files and rows that could not be read. Once the reader has passed them on, each counts all rows before it.
    pub failures: Vec<Failure>,
    /// What was left out.
    pub intake: Intake,
}

impl Rows {
    /// Samples, of which none was lost.
    pub fn new(samples: Vec<Sample>, inputs: Inputs) -> Self {
        Self { samples, inputs, failures: Vec::new(), intake: Intake::default() }
    }

    /// No sample, and why.
    pub fn failed(error: Error) -> Self {
        Self { failures: vec![error.into()], ..Self::new(Vec::new(), Values::Text(Vec::new()).into()) }
    }

    /// Keeps the rows that are marked.
    pub fn retain(&mut self, keep: &[bool]) {
        if keep.contains(&false) {
            self.inputs = self.inputs.select(&(0..keep.len()).filter(|&row| keep[row]).collect::<Vec<_>>());
            thin(&mut self.samples, keep);
        }
    }
}

/// Keeps the items that are marked.
pub fn thin<T>(items: &mut Vec<T>, keep: &[bool]) {
    let mut marks = keep.iter();
    items.retain(|_| marks.next() == Some(&true));
}

/// Adds the rows left out in `more` to `intake`.
pub fn add(intake: &mut Intake, more: Intake) {
    more.left_out.into_iter().for_each(|(reason, rows)| leave_out(intake, &reason, rows));
}

/// Counts `rows` as left out.
pub fn leave_out(intake: &mut Intake, reason: &str, rows: usize) {
    if rows > 0 {
        *intake.left_out.entry(reason.into()).or_default() += rows;
    }
}

/// What was lost, as the end of a message.
pub fn losses(intake: &Intake) -> String {
    let left_out = intake.left_out.iter().map(|(reason, rows)| format!("; {rows} left out ({reason})"));
    let failed = intake.failures.first().map(|first| format!("; {} failed, first {first}", intake.failures.len()));
    left_out.chain(failed).collect()
}

/// `values`, row by row, under the columns of `features`, of which there is at least one.
pub fn matrix(values: Vec<f32>, features: &Arc<FeatureSet>) -> Values {
    let width = features.columns.len();
    let values = Array2::from_shape_vec((values.len() / width, width), values).expect("whole rows");
    Values::Matrix(Matrix::new(values, features.clone()))
}
