//! A view: one way to see every sample of a dataset, such as its 622 values or its opcodes.

use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::{FeatureSet, Matrix, SampleFile, Sequences, TokenSet, TokenSets};

/// What a view holds for each row. A subset shares it.
#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    /// Numbers.
    Matrix(Matrix),
    /// Opcode sequences.
    Opcodes(Sequences),
    /// Free text.
    Text(Vec<Arc<str>>),
    /// Files that are read on demand, each with a hash of its content.
    Files(Vec<(SampleFile, u128)>),
    /// Sets of tokens.
    Tokens(TokenSets),
}

/// Which variant of [`Values`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum ViewKind {
    Matrix,
    Opcodes,
    Text,
    Files,
    Tokens,
}

/// Some samples, seen in one way.
#[derive(Debug, Clone, PartialEq)]
pub struct View {
    /// The extractor's name and version, such as `opcodes/1`. What a user's table holds has none.
    pub version: Option<String>,
    /// Each sample's values.
    pub values: Values,
}

/// A view without its rows: what a model was trained on, or what a reader can make.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ViewSchema {
    /// What it holds.
    pub kind: ViewKind,
    /// As [`View::version`].
    pub version: Option<String>,
    /// A matrix's columns.
    pub features: Option<Arc<FeatureSet>>,
}

impl Values {
    /// Which variant this is.
    pub fn kind(&self) -> ViewKind {
        match self {
            Self::Matrix(_) => ViewKind::Matrix,
            Self::Opcodes(_) => ViewKind::Opcodes,
            Self::Text(_) => ViewKind::Text,
            Self::Files(_) => ViewKind::Files,
            Self::Tokens(_) => ViewKind::Tokens,
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Matrix(matrix) => matrix.len(),
            Self::Opcodes(sequences) => sequences.rows.len(),
            Self::Text(texts) => texts.len(),
            Self::Files(files) => files.len(),
            Self::Tokens(sets) => sets.rows.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The given rows, in that order.
    pub fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Clone>(all: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| all[row].clone()).collect()
        }
        match self {
            Self::Matrix(matrix) => Self::Matrix(matrix.select(rows)),
            Self::Opcodes(all) => Self::Opcodes(Sequences { names: all.names.clone(), rows: pick(&all.rows, rows) }),
            Self::Text(texts) => Self::Text(pick(texts, rows)),
            Self::Files(files) => Self::Files(pick(files, rows)),
            Self::Tokens(sets) => Self::Tokens(TokenSets { rows: pick(&sets.rows, rows) }),
        }
    }

    /// Each row's tokens, which for text are its words. `None` for the other kinds.
    pub fn token_sets(&self) -> Option<Vec<TokenSet>> {
        match self {
            Self::Tokens(sets) => Some(sets.rows.clone()),
            Self::Text(texts) => Some(texts.iter().map(|text| TokenSet::of_text(text)).collect()),
            _ => None,
        }
    }

    /// One hash per row. Equal rows, and only those, get equal hashes.
    pub fn fingerprints(&self) -> Vec<u128> {
        match self {
            Self::Matrix(matrix) => {
                let mut words: Vec<[u8; 4]> = Vec::new();
                let hash = |row: &[f32]| {
                    words.clear();
                    // Adding zero turns -0.0 into 0.0.
                    words.extend(row.iter().map(|value| (value + 0.0).to_le_bytes()));
                    xxh3_128(words.as_flattened())
                };
                matrix.rows().map(hash).collect()
            }
            Self::Opcodes(sequences) => sequences.fingerprints(usize::MAX),
            Self::Text(texts) => texts.iter().map(|text| xxh3_128(text.as_bytes())).collect(),
            Self::Files(files) => files.iter().map(|&(_, content)| content).collect(),
            Self::Tokens(sets) => sets.rows.iter().map(|set| set.fingerprint()).collect(),
        }
    }
}

/// A matrix has the version of its columns; anything else has none.
impl From<Values> for View {
    fn from(values: Values) -> Self {
        let version = if let Values::Matrix(matrix) = &values { matrix.features.version.clone() } else { None };
        Self { version, values }
    }
}

impl View {
    /// All but its rows.
    pub fn schema(&self) -> ViewSchema {
        let features = if let Values::Matrix(matrix) = &self.values { Some(matrix.features.clone()) } else { None };
        ViewSchema { kind: self.values.kind(), version: self.version.clone(), features }
    }
}

impl ViewSchema {
    /// What the setting `view` calls it: its extractor, or else its kind.
    pub fn name(&self) -> &str {
        let extractor = self.version.as_deref().and_then(|version| version.split('/').next());
        extractor.unwrap_or(match self.kind {
            ViewKind::Matrix => "columns",
            ViewKind::Opcodes => "opcodes",
            ViewKind::Text => "text",
            ViewKind::Files => "files",
            ViewKind::Tokens => "tokens",
        })
    }

    /// Whether a model that was trained on this view can read `given`. A table does not say who made its opcodes.
    pub fn admits(&self, given: &Self) -> bool {
        let versions = self.version.as_ref().zip(given.version.as_ref());
        (self.kind, &self.features) == (given.kind, &given.features) && versions.is_none_or(|(own, given)| own == given)
    }
}

/// In a few words, such as "622 features (pe622/1)".
impl Display for ViewSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.features {
            Some(features) => write!(f, "{} features", features.columns.len())?,
            None => self.kind.fmt(f)?,
        }
        self.version.iter().try_for_each(|version| write!(f, " ({version})"))
    }
}

impl Display for ViewKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Matrix => "numeric features",
            Self::Opcodes => "opcodes",
            Self::Text => "text",
            Self::Files => "whole files",
            Self::Tokens => "sets of tokens",
        })
    }
}
