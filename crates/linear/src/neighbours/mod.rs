//! Exact nearest neighbours.
//!
//! Products of rounded rows give every pair's distance to within a known error. Only the pairs that could
//! then be among the nearest are measured again, one by one in f64. The answer is that of measuring them all so:
//! it does not depend on the batch, on the threads or on the processor's vector instructions.

mod device;
mod products;

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::sync::{Arc, OnceLock};

use fearless_simd::{Level, dispatch};
use kinless_core::{Algebra, Context, Result};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{dot, same_size, squared_distance, unit_rows};
use products::{Panel, QUERIES, ROWS, bounds};

/// The most queries that pass over the stored rows together.
const BLOCK: usize = 40 * QUERIES;

/// What "near" means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    /// `‖query - row‖`.
    Euclidean,
    /// The same after both are scaled to length 1.
    Normalised,
    /// `-query · row`.
    InnerProduct,
}

/// A stored row near a query. Nearer ones sort first, and of equally near ones the earlier.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbour {
    /// Its index among the stored rows.
    pub row: usize,
    /// How far it is, by the [`Metric`].
    pub distance: f64,
}

impl Eq for Neighbour {}

impl Ord for Neighbour {
    fn cmp(&self, other: &Self) -> Ordering {
        self.distance.total_cmp(&other.distance).then(self.row.cmp(&other.row))
    }
}

impl PartialOrd for Neighbour {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Stored rows to search. Memory is one and a half copies of them.
///
/// ```
/// use kinless_linear::{Metric, Neighbour, Neighbours};
/// use ndarray::array;
///
/// let stored = Neighbours::new(array![[9., 9.], [3., 4.]].view(), Metric::Euclidean);
/// assert_eq!(stored.nearest(array![[0., 0.]].view(), 1)?, [[Neighbour { row: 1, distance: 5.0 }]]);
/// # Ok::<(), kinless_core::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Neighbours {
    #[serde(with = "kinless_core::packed")]
    rows: Array2<f32>,
    metric: Metric,
    /// The rows rounded, and their floors. The first search makes them.
    #[serde(skip)]
    index: OnceLock<(Vec<Panel<ROWS>>, Vec<f32>)>,
    #[serde(skip)]
    algebra: Option<Arc<dyn Algebra>>,
}

impl Neighbours {
    /// Stores `rows`, which is `[rows, width]`.
    pub fn new(rows: ArrayView2<f32>, metric: Metric) -> Self {
        Self { rows: prepared(rows, metric), metric, index: OnceLock::new(), algebra: None }
    }

    /// Searches on the context's device, if it has one. The answers are the same. A saved copy searches on the CPU.
    pub fn on(self, context: &dyn Context) -> Self {
        Self { algebra: context.algebra(), ..self }
    }

    /// A stored row, at length 1 under [`Metric::Normalised`].
    pub fn row(&self, row: usize) -> &[f32] {
        self.rows.row(row).to_slice().expect("the rows are contiguous")
    }

    /// Each query's `k` nearest rows, nearest first; all of them, if fewer are stored.
    pub fn nearest(&self, queries: ArrayView2<f32>, k: usize) -> Result<Vec<Vec<Neighbour>>> {
        self.map_nearest(queries, k, <[Neighbour]>::to_vec)
    }

    /// `summary` of what [`Neighbours::nearest`] finds for each query, without keeping the lists.
    pub fn map_nearest<T: Send>(
        &self,
        queries: ArrayView2<f32>,
        k: usize,
        summary: impl Fn(&[Neighbour]) -> T + Sync,
    ) -> Result<Vec<T>> {
        same_size("columns", self.rows.ncols(), queries.ncols())?;
        match &self.algebra {
            Some(algebra) if !self.rows.is_empty() && k > 0 => self.on_device(&**algebra, queries, k, &summary),
            _ => Ok(self.on_cpu(queries, k, &summary)),
        }
    }

    fn on_cpu<T: Send>(
        &self,
        queries: ArrayView2<f32>,
        k: usize,
        summary: &(impl Fn(&[Neighbour]) -> T + Sync),
    ) -> Vec<T> {
        let floors = || slices(self.rows.view()).map(|row| self.floor(row)).collect();
        let (panels, floors) = self.index.get_or_init(|| (Panel::all(self.rows.view()), floors()));
        // Equal blocks, and the same number of them for each thread.
        let blocks = queries.nrows().div_ceil(BLOCK).max(1).next_multiple_of(rayon::current_num_threads());
        let size = queries.nrows().div_ceil(blocks).max(1).next_multiple_of(QUERIES);
        let blocks: Vec<_> = queries.axis_chunks_iter(Axis(0), size).collect();
        let search = |block| self.search(prepared(block, self.metric).view(), k, panels, floors);
        let found = blocks.into_par_iter().with_max_len(1).flat_map_iter(search);
        found.map(|nearest| summary(&nearest)).collect()
    }

    /// What the search ranks by: half the squared distance, or the negated inner product.
    fn cost(&self, query: &[f32], row: &[f32]) -> f64 {
        dispatch!(Level::new(), _ => match self.metric {
            Metric::InnerProduct => -dot(query, row),
            Metric::Euclidean | Metric::Normalised => squared_distance(query, row) / 2.0,
        })
    }

    /// `floor(query) + floor(row) - query · row` never exceeds the cost, however f32 rounds it.
    fn floor(&self, row: &[f32]) -> f32 {
        // Each rounding is off by at most ε/2 · ‖query‖ · ‖row‖ ≤ ε/2 · (‖query‖² + ‖row‖²) / 2, and there are few.
        let error = 16.0 * f64::from(f32::EPSILON);
        let (weight, squared) = (f64::from(self.metric != Metric::InnerProduct), dot(row, row));
        // Where the product could overflow, nothing is ruled out.
        if squared < 1e37 { ((weight - error) * squared / 2.0) as f32 - f32::MIN_POSITIVE } else { f32::NEG_INFINITY }
    }

    fn search(
        &self,
        queries: ArrayView2<f32>,
        k: usize,
        panels: &[Panel<ROWS>],
        floors: &[f32],
    ) -> Vec<Vec<Neighbour>> {
        let mut lists: Vec<Shortlist> = slices(queries).map(|query| Shortlist::new(self, query, k)).collect();
        let (queries, level) = (Panel::all(queries), Level::new());
        for ((rows, floors), first) in panels.iter().zip(floors.chunks(ROWS)).zip((0..).step_by(ROWS)) {
            for (queries, lists) in queries.iter().zip(lists.chunks_mut(QUERIES)) {
                for (list, products) in lists.iter_mut().zip(&bounds(level, queries, rows)) {
                    list.scan(first, floors, products);
                }
            }
        }
        lists.into_iter().map(Shortlist::finish).collect()
    }
}

fn prepared(rows: ArrayView2<f32>, metric: Metric) -> Array2<f32> {
    if metric == Metric::Normalised { unit_rows(rows) } else { rows.as_standard_layout().into_owned() }
}

fn slices(rows: ArrayView2<'_, f32>) -> impl Iterator<Item = &[f32]> {
    rows.into_outer_iter().map(|row| row.to_slice().expect("the rows are contiguous"))
}

/// One query's nearest rows so far, with costs in place of distances.
struct Shortlist<'a> {
    stored: &'a Neighbours,
    query: &'a [f32],
    floor: f32,
    k: usize,
    heap: BinaryHeap<Neighbour>,
    /// A row is ruled out when its floor less its product exceeds this.
    limit: f32,
}

impl<'a> Shortlist<'a> {
    fn new(stored: &'a Neighbours, query: &'a [f32], k: usize) -> Self {
        Self { stored, query, floor: stored.floor(query), k, heap: BinaryHeap::new(), limit: f32::INFINITY }
    }

    /// Looks at the stored rows from `first` on, given their floors and bounds on their products with the query.
    fn scan(&mut self, first: usize, floors: &[f32], products: &[f32; ROWS]) {
        // This first look has no branch, so it takes a few vector instructions.
        if let Some(floors) = floors.first_chunk::<ROWS>()
            && (0..ROWS).fold(true, |all, lane| all & (floors[lane] - products[lane] > self.limit))
        {
            return;
        }
        for ((floor, product), row) in floors.iter().zip(products).zip(first..) {
            let ruled_out = floor - product > self.limit;
            if !ruled_out {
                self.measure(row);
            }
        }
    }

    fn measure(&mut self, row: usize) {
        let neighbour = Neighbour { row, distance: self.stored.cost(self.query, self.stored.row(row)) };
        if self.heap.len() < self.k {
            self.heap.push(neighbour);
        } else if let Some(mut furthest) = self.heap.peek_mut()
            && neighbour < *furthest
        {
            *furthest = neighbour;
        }
        if let Some(furthest) = self.heap.peek().filter(|_| self.heap.len() == self.k) {
            self.limit = ((furthest.distance - f64::from(self.floor)) as f32).next_up();
        }
    }

    fn finish(self) -> Vec<Neighbour> {
        let mut nearest = self.heap.into_sorted_vec();
        if self.stored.metric != Metric::InnerProduct {
            nearest.iter_mut().for_each(|neighbour| neighbour.distance = (2.0 * neighbour.distance).sqrt());
        }
        nearest
    }
}

#[cfg(test)]
mod tests {
    use kinless_core::Seed;
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_search_equals_measuring_every_pair_even_where_f32_cannot_tell() {
        let mut rng = Seed(0).rng();
        for (offset, scale) in [(0.0, 1.0), (1e4, 1.0), (0.0, 1e30), (0.0, 1e-25)] {
            // Few distinct values, so that there are ties and copies.
            let mut rows =
                |count| Array2::from_shape_fn((count, 9), |_| offset + scale * rng.random_range(-1..2) as f32);
            let (rows, queries) = (rows(1100), rows(20));
            for metric in [Metric::Euclidean, Metric::Normalised, Metric::InnerProduct] {
                let stored = Neighbours::new(rows.view(), metric);
                let found = stored.nearest(queries.view(), 7).unwrap();
                for (query, found) in slices(prepared(queries.view(), metric).view()).zip(found) {
                    let costs: Vec<f64> = slices(stored.rows.view()).map(|row| stored.cost(query, row)).collect();
                    let mut order: Vec<usize> = (0..costs.len()).collect();
                    order.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
                    assert_eq!(found.iter().map(|it| it.row).collect::<Vec<_>>(), order[..7], "{metric:?}");
                }
            }
        }
    }
}
