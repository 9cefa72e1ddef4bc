//! Samples to judge or to learn from: their inputs, and what else is known of them without a label.

use std::path::PathBuf;

use kinless_core::{Dataset, Error, Inputs, Result, Values};
use kinless_data::Batch;
use ndarray::Array2;

/// Some samples. Each list has one entry per row of `inputs`.
#[derive(Debug, Clone)]
pub struct Samples {
    /// What classifiers read.
    pub inputs: Inputs,
    /// A file's SHA-256, or a row's id or number.
    pub ids: Vec<String>,
    /// Where the sample is, if it is a file.
    pub paths: Vec<Option<String>>,
    /// What was missing or broken in the file.
    pub flags: Vec<Vec<String>>,
    /// False for a file that is not a program.
    pub programs: Vec<bool>,
}

/// Rows that go by their numbers, from 0.
impl From<Inputs> for Samples {
    fn from(inputs: Inputs) -> Self {
        let rows = inputs.len();
        Self {
            inputs,
            ids: (0..rows).map(|row| row.to_string()).collect(),
            paths: vec![None; rows],
            flags: vec![Vec::new(); rows],
            programs: vec![true; rows],
        }
    }
}

impl From<Array2<f32>> for Samples {
    fn from(values: Array2<f32>) -> Self {
        Inputs::from(values).into()
    }
}

impl From<&Batch> for Samples {
    fn from(batch: &Batch) -> Self {
        Self {
            inputs: batch.inputs.clone(),
            ids: batch.ids.clone(),
            paths: batch.paths.iter().map(shown).collect(),
            flags: batch.flags.clone(),
            programs: batch.programs.iter().map(|&it| it != Some(false)).collect(),
        }
    }
}

fn shown(path: &Option<PathBuf>) -> Option<String> {
    path.as_ref().map(|path| path.display().to_string())
}

impl Samples {
    /// The given rows of a dataset, in that order.
    pub fn of(dataset: &Dataset, rows: &[usize]) -> Self {
        Self {
            ids: pick(&dataset.ids, rows),
            paths: rows.iter().map(|&row| shown(&dataset.paths[row])).collect(),
            programs: rows.iter().map(|&row| dataset.programs[row] != Some(false)).collect(),
            ..dataset.inputs.select(rows).into()
        }
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.inputs.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty()
    }

    /// The given rows, in that order.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            inputs: self.inputs.select(rows),
            ids: pick(&self.ids, rows),
            paths: pick(&self.paths, rows),
            flags: pick(&self.flags, rows),
            programs: pick(&self.programs, rows),
        }
    }

    /// Refuses what a reader would not have let through.
    pub(crate) fn check(&self) -> Result<()> {
        one_each("ids", self.ids.len(), self.len())?;
        one_each("paths", self.paths.len(), self.len())?;
        one_each("flags", self.flags.len(), self.len())?;
        one_each("programs", self.programs.len(), self.len())?;
        for view in self.inputs.views() {
            let Values::Matrix(matrix) = &view.values else { continue };
            // Without an early exit, the loop over a row is vectorised.
            let sound = |row: &[f32]| row.iter().fold(true, |all, value| all & value.is_finite());
            if let Some(row) = matrix.rows().position(|row| !sound(row)) {
                return Err(Error::failed(format!("row {} holds a value that is NaN or infinite", self.ids[row])));
            }
        }
        Ok(())
    }
}

pub(crate) fn one_each(what: &str, given: usize, rows: usize) -> Result<()> {
    if given == rows { Ok(()) } else { Err(Error::failed(format!("there are {given} {what} for {rows} rows"))) }
}

pub(crate) fn pick<T: Clone>(all: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| all[row].clone()).collect()
}
