//! The calibration rows and the inbox, mixed so that nothing tells which is which.

use std::ops::Range;

use kinless_core::Seed;

use crate::Scored;
use crate::rows::keys;

/// A larger pool is judged in random parts of at most this many rows, so that the time grows no faster than the pool.
const PART: usize = 25_000;

/// The distinct rows, in an order that follows from their values alone. A hundred copies of a file are no new family.
pub(crate) struct Pool<'a> {
    pub rows: Vec<&'a [f32]>,
    /// Each row's place among the pool's own novelties, above 0 and below 1.
    pub ranks: Vec<f64>,
    /// For each row that was given, its row here and its own rank. Copies can differ in what the classifier read.
    pub given: Vec<(usize, f64)>,
}

impl<'a> Pool<'a> {
    pub fn new(parts: [Scored<'a>; 2], seed: Seed) -> Self {
        let keys = parts.iter().flat_map(|part| keys(part.rows, seed));
        let values = parts.iter().flat_map(|part| part.rows.rows().zip(part.novelty.iter().copied()));
        let mut all: Vec<_> = keys.zip(values).zip(0..).collect();
        all.sort_unstable_by_key(|&((key, _), _)| key);
        let (mut rows, mut novelty, mut given) = (Vec::new(), Vec::new(), vec![(0, 0.0); all.len()]);
        for copies in all.chunk_by(|a, b| a.0.0 == b.0.0) {
            let mut highest = f64::NEG_INFINITY;
            for &((_, (_, own)), index) in copies {
                given[index] = (rows.len(), own);
                highest = highest.max(own);
            }
            let ((_, (row, _)), _) = copies[0];
            rows.push(row);
            novelty.push(highest);
        }
        let mut sorted = novelty.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let rank = |own: f64| {
            let (below, up_to) = (sorted.partition_point(|&it| it < own), sorted.partition_point(|&it| it <= own));
            (below + up_to).max(1) as f64 / (2 * sorted.len()) as f64
        };
        let given = given.into_iter().map(|(row, own)| (row, rank(own))).collect();
        Self { rows, ranks: novelty.into_iter().map(rank).collect(), given }
    }

    /// Stretches of the rows, of about equal size.
    pub fn parts(&self) -> impl Iterator<Item = Range<usize>> {
        let (rows, parts) = (self.rows.len(), self.rows.len().div_ceil(PART));
        (0..parts).map(move |part| part * rows / parts..(part + 1) * rows / parts)
    }
}
