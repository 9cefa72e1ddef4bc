//! The search on a device. It proposes a few more rows than are wanted, and the CPU measures those as it always does.

use kinless_core::{Algebra, Result};
use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use super::{Metric, Neighbour, Neighbours, Shortlist, prepared, slices};
use crate::dot;

/// Rows proposed beyond the `k` wanted. They settle ties among a few copies.
const SPARE: usize = 16;
/// The most proposals that are held at once.
const PROPOSALS: usize = 1 << 23;

impl Neighbours {
    pub(super) fn on_device<T: Send>(
        &self,
        algebra: &dyn Algebra,
        queries: ArrayView2<f32>,
        k: usize,
        summary: &(impl Fn(&[Neighbour]) -> T + Sync),
    ) -> Result<Vec<T>> {
        let (count, weight) =
            (k.saturating_add(SPARE).min(self.rows.nrows()), f64::from(self.metric != Metric::InnerProduct));
        let squares: Vec<f64> = slices(self.rows.view()).map(|row| dot(row, row)).collect();
        let offsets: Vec<f64> = squares.iter().map(|square| weight * square / 2.0).collect();
        let longest = squares.into_iter().fold(0.0, f64::max);
        // Twice what a sum of this length can be off by, in any order, as a share of the squared lengths.
        let error = 2.0 * (self.rows.ncols() + 4) as f64 * f64::EPSILON;
        let mut all = Vec::with_capacity(queries.nrows());
        for given in queries.axis_chunks_iter(Axis(0), (PROPOSALS / count).max(1)) {
            let block = prepared(given, self.metric);
            let proposed = algebra.shortlists(block.view(), self.rows.view(), &offsets, count)?;
            let settle = |(index, query): (usize, &[f32])| {
                let mut list = Shortlist::new(self, query, k);
                proposed.rows.row(index).iter().for_each(|&row| list.measure(row));
                let square = dot(query, query);
                let others = proposed.worst[index] + weight * square / 2.0 - error * (square + longest);
                let complete = count == self.rows.nrows() || list.heap.peek().is_some_and(|it| it.distance < others);
                complete.then(|| summary(&list.finish()))
            };
            let found: Vec<_> =
                slices(block.view()).collect::<Vec<_>>().into_par_iter().enumerate().map(settle).collect();
            // Where more rows tie than were proposed, only the CPU's search can say which come first.
            let open: Vec<usize> = (0..found.len()).filter(|&index| found[index].is_none()).collect();
            let searched = (!open.is_empty()).then(|| self.on_cpu(given.select(Axis(0), &open).view(), k, summary));
            let mut searched = searched.into_iter().flatten();
            all.extend(found.into_iter().filter_map(|found| found.or_else(|| searched.next())));
        }
        Ok(all)
    }
}
