//! A forest that tells the pool from the training rows. It can only succeed where the pool holds something else.
//!
//! After AdaDetect: Marandon, Lei, Mary and Roquain 2024, arXiv:2208.06685.

use kinless_core::{Context, Family, Matrix, Result, Seed};
use kinless_trees::{Forest, Split};

use crate::pool::Pool;
use crate::rows::scaled;

/// Each pool row's out-of-bag vote for the pool, which is grown as one more class beside those of `labels`.
pub(crate) fn contrast(
    learned: &Matrix,
    labels: &[Family],
    pool: &Pool,
    seed: Seed,
    context: &dyn Context,
) -> Result<Vec<f64>> {
    let forest = Forest { trees: 100, split: Split::Random, features: Some(0.15), ..Forest::default() };
    let class = labels.iter().max().map_or(0, |last| last + 1);
    let mut votes = Vec::new();
    for part in pool.parts() {
        let (labels, seed) = ([labels, &vec![class; part.len()]].concat(), seed.with(part.start));
        let (_, values) = scaled(learned, &pool.rows[part])?;
        votes.extend(&forest.out_of_bag_votes(values, &labels, seed, context)?[learned.len()..]);
    }
    Ok(votes)
}
