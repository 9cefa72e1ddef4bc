//! What a classifier reads: one kind of input for every row.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::sync::Arc;

use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::{Error, Result, Sequences};

/// The input of each row.
#[derive(Debug, Clone, PartialEq)]
pub enum Inputs {
    /// Numbers.
    Matrix(Matrix),
    /// Opcode sequences.
    Opcodes(Sequences),
    /// Free text.
    Text(Vec<String>),
    /// Files that are read on demand, each with a hash of its content.
    Files(Vec<(PathBuf, u128)>),
}

/// Which variant of [`Inputs`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum InputKind {
    Matrix,
    Opcodes,
    Text,
    Files,
}

/// Feature values, all finite, with the meaning of their columns.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix {
    /// `[rows, columns]`, row-major.
    pub values: Array2<f32>,
    /// What the columns are.
    pub features: Arc<FeatureSet>,
}

/// The meaning of a matrix's columns. A saved model refuses input with another one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FeatureSet {
    /// The extractor's versioned name, such as `pe622/1`. A user's own table has none.
    pub version: Option<String>,
    /// One name per column.
    pub columns: Vec<String>,
    /// Runs of columns that mean one thing, for explanations. Empty when the source names none.
    pub groups: Vec<FeatureGroup>,
}

/// A named run of columns.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FeatureGroup {
    /// Such as "Byte histogram".
    pub name: String,
    /// Its columns.
    pub columns: std::ops::Range<usize>,
}

impl Inputs {
    /// Which variant this is.
    pub fn kind(&self) -> InputKind {
        match self {
            Self::Matrix(_) => InputKind::Matrix,
            Self::Opcodes(_) => InputKind::Opcodes,
            Self::Text(_) => InputKind::Text,
            Self::Files(_) => InputKind::Files,
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Matrix(matrix) => matrix.values.nrows(),
            Self::Opcodes(sequences) => sequences.rows.len(),
            Self::Text(texts) => texts.len(),
            Self::Files(files) => files.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A copy of the given rows, in that order.
    pub fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Clone>(all: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| all[row].clone()).collect()
        }
        match self {
            Self::Matrix(m) => {
                Self::Matrix(Matrix { values: m.values.select(Axis(0), rows), features: m.features.clone() })
            }
            Self::Opcodes(s) => Self::Opcodes(Sequences { names: s.names.clone(), rows: pick(&s.rows, rows) }),
            Self::Text(texts) => Self::Text(pick(texts, rows)),
            Self::Files(files) => Self::Files(pick(files, rows)),
        }
    }

    /// One hash per row. Equal rows, and only those, get equal hashes.
    pub fn fingerprints(&self) -> Vec<u128> {
        match self {
            Self::Matrix(matrix) => {
                let mut words: Vec<[u8; 4]> = Vec::new();
                let hash = |row: ndarray::ArrayView1<f32>| {
                    words.clear();
                    // Adding zero turns -0.0 into 0.0.
                    words.extend(row.iter().map(|value| (value + 0.0).to_le_bytes()));
                    xxh3_128(words.as_flattened())
                };
                matrix.values.rows().into_iter().map(hash).collect()
            }
            Self::Opcodes(sequences) => sequences.fingerprints(usize::MAX),
            Self::Text(texts) => texts.iter().map(|text| xxh3_128(text.as_bytes())).collect(),
            Self::Files(files) => files.iter().map(|&(_, content)| content).collect(),
        }
    }

    /// The meaning of the columns, if this is a matrix.
    pub fn features(&self) -> Option<&FeatureSet> {
        match self {
            Self::Matrix(matrix) => Some(&matrix.features),
            _ => None,
        }
    }
}

impl InputKind {
    /// Refuses this kind unless it is one of `accepted`.
    pub fn require(self, accepted: &[Self]) -> Result<()> {
        if accepted.contains(&self) {
            return Ok(());
        }
        let accepted: Vec<String> = accepted.iter().map(Self::to_string).collect();
        Err(Error::settings(format!("this method reads {}, but the data holds {self}", accepted.join(" or "))))
    }
}

impl Display for InputKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Matrix => "numeric features",
            Self::Opcodes => "opcodes",
            Self::Text => "text",
            Self::Files => "whole files",
        })
    }
}
