//! The rows that come in, and how they are made comparable.

use kinless_core::{Error, Family, Inputs, Matrix, Result, Seed};
use kinless_encode::{Encoder, Encoding};
use ndarray::Array2;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128_with_seed;

/// The most training rows that are used.
const MOST_LEARNED: usize = 20_000;

/// Training rows. If they are only some of them, they must be drawn evenly, so that each family keeps its share.
#[derive(Debug, Clone, Copy)]
pub struct Learned<'a> {
    /// Their values.
    pub rows: &'a Matrix,
    /// Their families.
    pub labels: &'a [Family],
}

/// Rows that were each judged alone, by a classifier that was not trained on them.
#[derive(Debug, Clone, Copy)]
pub struct Scored<'a> {
    /// Their values.
    pub rows: &'a Matrix,
    /// Each row's own novelty, higher for more novel rows. Only the order counts.
    pub novelty: &'a [f64],
}

impl Learned<'_> {
    /// Up to [`MOST_LEARNED`] distinct rows with their families, in random order.
    pub(crate) fn sample(&self, seed: Seed) -> Result<(Matrix, Vec<Family>)> {
        if self.rows.is_empty() || self.rows.width() == 0 {
            return Err(Error::failed("an inbox is compared with training rows of numbers, and there are none"));
        }
        self.matches(self.rows, self.labels.len())?;
        let mut rows: Vec<_> = keys(self.rows, seed).into_iter().zip(self.labels).zip(0..).collect();
        rows.sort_unstable();
        rows.dedup_by_key(|((key, _), _)| *key);
        let (labels, rows): (_, Vec<usize>) =
            rows.into_iter().take(MOST_LEARNED).map(|((_, &label), row)| (label, row)).unzip();
        Ok((self.rows.select(&rows), labels))
    }

    /// Refuses `rows` that are not as wide as these, or whose list of `entries` is not one for each.
    pub(crate) fn matches(&self, rows: &Matrix, entries: usize) -> Result<()> {
        if !rows.is_empty() && rows.width() != self.rows.width() {
            let (ours, theirs) = (self.rows.width(), rows.width());
            return Err(Error::failed(format!("the training rows have {ours} columns, but the samples have {theirs}")));
        }
        if entries != rows.len() {
            return Err(Error::failed(format!("{} rows came with {entries} scores or families", rows.len())));
        }
        Ok(())
    }
}

/// A random number for each row, the same for equal rows. Sorting by it shuffles them and forgets their order.
pub(crate) fn keys(rows: &Matrix, seed: Seed) -> Vec<u128> {
    let key = |row| xxh3_128_with_seed(bytemuck::cast_slice(rows.row(row)), seed.0);
    (0..rows.len()).into_par_iter().map(key).collect()
}

/// The `learned` rows and then the `others`, scaled together, so that a column counts even if only the others vary in it.
pub(crate) fn scaled(learned: &Matrix, others: &[&[f32]]) -> Result<(Encoder, Array2<f32>)> {
    let rows: Vec<&[f32]> = learned.rows().chain(others.iter().copied()).collect();
    let values = Array2::from_shape_vec((rows.len(), learned.width()), rows.concat()).map_err(Error::failed)?;
    Encoding::default().fit(&Inputs::from(values))
}
