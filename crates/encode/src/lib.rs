//! Fitted encodings that turn a dataset's inputs into a scaled matrix.
//!
//! Every classifier that works on vectors holds an [`Encoding`], so each runs on tables, opcodes and tokens alike.
//! Whole files are too large for a matrix in memory; a [`FileView`] makes their rows one at a time.

mod folding;
mod ngrams;
mod sample;
mod scaler;
mod signed_log;
mod token_columns;
mod viewer;
mod views;
mod word2vec;

use kinless_core::{Error, Inputs, Result, Values, ViewKind, ensure};
use ndarray::{Array2, Axis, concatenate};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use folding::folded;
use ngrams::Ngrams;
pub use sample::Sample;
use scaler::Scaler;
pub use scaler::Scaling;
use token_columns::TokenColumns;
pub use viewer::{Viewed, Viewer};
pub use views::{BLOCK_ATTRIBUTES, FileView, register};
pub use word2vec::Word2Vec;

/// How inputs become a matrix. Everything is fitted on training rows only.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Encoding {
    /// How each column is scaled.
    pub scaling: Scaling,
    /// Opcodes: the longest n-gram, from 1 to 8.
    pub ngram: usize,
    /// Opcodes: how many of the commonest n-grams become columns. Tokens and text: how many tokens do.
    pub vocabulary: usize,
    /// Opcodes: read only this many from the start of each sample.
    pub length: Option<usize>,
    /// Opcodes: add half as many columns again, for the n-grams of this many from the start of each sample.
    pub opening: Option<usize>,
    /// Fold a wider matrix into this many columns after scaling, as feature hashing does.
    pub max_columns: Option<usize>,
}

impl Default for Encoding {
    fn default() -> Self {
        Self { scaling: Scaling::Standard, ngram: 3, vocabulary: 1000, length: None, opening: None, max_columns: None }
    }
}

/// A fitted [`Encoding`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Encoder {
    ngrams: Option<Ngrams>,
    #[serde(default)]
    tokens: Option<TokenColumns>,
    opening: Option<Ngrams>,
    scaler: Scaler,
    /// The width after folding, if that is less.
    folded: Option<usize>,
}

impl Encoding {
    /// Refuses settings out of range.
    pub fn check(&self) -> Result<()> {
        ensure((1..=ngrams::LONGEST).contains(&self.ngram), "ngram", format!("from 1 to {}", ngrams::LONGEST))?;
        ensure((1..=100_000).contains(&self.vocabulary), "vocabulary", "from 1 to 100,000")?;
        ensure(self.opening != Some(0), "opening", "at least 1")?;
        ensure(self.max_columns != Some(0), "max_columns", "at least 1")?;
        ensure(self.length != Some(0), "length", "at least 1")
    }

    /// The kinds of view that it encodes.
    pub const KINDS: &[ViewKind] = &[ViewKind::Matrix, ViewKind::Opcodes, ViewKind::Tokens, ViewKind::Text];

    /// For [`Classifier::fingerprints`](kinless_core::Classifier::fingerprints).
    pub fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        match inputs.values() {
            Values::Opcodes(sequences) => Some(sequences.fingerprints(self.length?)),
            _ => None,
        }
    }

    /// The encoder fitted on `train`, and those rows encoded.
    pub fn fit(&self, train: &Inputs) -> Result<(Encoder, Array2<f32>)> {
        let ngrams = match train.values() {
            Values::Opcodes(sequences) => Some(Ngrams::fit(sequences, self)?),
            _ => None,
        };
        let opening = match (train.values(), self.opening) {
            (Values::Opcodes(sequences), Some(length)) => {
                let (length, vocabulary) = (length.min(self.length.unwrap_or(length)), self.vocabulary.div_ceil(2));
                Some(Ngrams::fit(sequences, &Self { length: Some(length), vocabulary, ..*self })?)
            }
            _ => None,
        };
        let tokens = train.values().token_sets().map(|sets| TokenColumns::fit(&sets, self.vocabulary)).transpose()?;
        let mut values = unscaled(ngrams.as_ref(), opening.as_ref(), tokens.as_ref(), train)?;
        let scaler = Scaler::fit_and_apply(self.scaling, ngrams.is_none(), &mut values);
        let width = self.max_columns.filter(|&most| most < values.ncols());
        Ok((Encoder { ngrams, tokens, opening, scaler, folded: width }, folded(values, width)))
    }
}

impl Encoder {
    /// The number of columns that it yields.
    pub fn width(&self) -> usize {
        self.folded.unwrap_or(self.scaler.width())
    }

    /// Each column's n-gram, such as `push mov`, or its token. A matrix has names of its own, and folded columns have none.
    pub fn ngram_names(&self) -> Option<Vec<String>> {
        let opening = self.opening.iter().flat_map(Ngrams::names).map(|name| format!("{name} (opening)"));
        let ngrams = self.ngrams.as_ref().map(|ngrams| ngrams.names().into_iter().chain(opening).collect());
        ngrams.or_else(|| self.tokens.as_ref().map(|tokens| tokens.0.clone())).filter(|_| self.folded.is_none())
    }

    /// `[rows, width]`, row-major and finite.
    pub fn encode(&self, inputs: &Inputs) -> Result<Array2<f32>> {
        let mut values = unscaled(self.ngrams.as_ref(), self.opening.as_ref(), self.tokens.as_ref(), inputs)?;
        let width = self.scaler.width();
        if values.ncols() != width || self.folded.is_some_and(|folded| !(1..width).contains(&folded)) {
            return Err(Error::failed(format!("the model reads {width} features, not {}", values.ncols())));
        }
        self.scaler.apply(&mut values);
        Ok(folded(values, self.folded))
    }
}

fn unscaled(
    ngrams: Option<&Ngrams>,
    opening: Option<&Ngrams>,
    tokens: Option<&TokenColumns>,
    inputs: &Inputs,
) -> Result<Array2<f32>> {
    let values = match (ngrams, tokens, inputs.values()) {
        (None, None, Values::Matrix(matrix)) => Some(matrix.array().into_owned()),
        (Some(ngrams), _, Values::Opcodes(sequences)) => Some(match opening {
            Some(opening) => {
                let both = concatenate![Axis(1), ngrams.encode(sequences), opening.encode(sequences)];
                both.as_standard_layout().into_owned()
            }
            None => ngrams.encode(sequences),
        }),
        (_, Some(tokens), values) => values.token_sets().map(|sets| tokens.encode(&sets)),
        _ => None,
    };
    values.ok_or_else(|| Error::failed(format!("the model was not trained on {}", inputs.kind())))
}
