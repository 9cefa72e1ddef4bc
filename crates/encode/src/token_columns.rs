//! A few tokens as columns of 0 and 1, for the classifiers that need a matrix. The whole vocabulary never becomes one.

use foldhash::HashMap;
use kinless_core::{Error, Result, TokenSet};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// Tokens are counted in at most so many rows, which bounds the memory that counting takes.
const MOST_ROWS: usize = 10_000;

/// Each column's token.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct TokenColumns(pub Vec<String>);

impl TokenColumns {
    /// The `most` tokens that part the rows most evenly.
    pub fn fit(train: &[TokenSet], most: usize) -> Result<Self> {
        let counted = train.iter().step_by(train.len().div_ceil(MOST_ROWS).max(1));
        let (rows, mut counts) = (counted.len(), HashMap::<&str, usize>::default());
        counted.flat_map(TokenSet::iter).for_each(|token| *counts.entry(token).or_default() += 1);
        let mut ranked: Vec<_> = counts.into_iter().map(|(token, count)| (rows.abs_diff(2 * count), token)).collect();
        if ranked.is_empty() {
            return Err(Error::failed("the training rows hold no tokens"));
        }
        ranked.sort_unstable();
        Ok(Self(ranked.into_iter().take(most).map(|(_, token)| token.into()).collect()))
    }

    pub fn encode(&self, sets: &[TokenSet]) -> Array2<f32> {
        let columns: HashMap<&str, usize> = self.0.iter().map(String::as_str).zip(0..).collect();
        let mut values = Array2::zeros((sets.len(), self.0.len()));
        for (mut row, set) in values.rows_mut().into_iter().zip(sets) {
            set.iter().filter_map(|token| columns.get(token)).for_each(|&column| row[column] = 1.0);
        }
        values
    }
}

#[test]
fn tokens_of_all_rows_or_one_give_way_to_those_of_half() {
    let train = ["all half one", "all half", "all", "all", "all half two", "all two"].map(TokenSet::of_text);
    let columns = TokenColumns::fit(&train, 2).unwrap();
    assert_eq!(columns.0, ["half", "two"]);
    assert_eq!(columns.encode(&[TokenSet::of_text("Two, unseen")]), ndarray::array![[0.0, 1.0]]);
}
