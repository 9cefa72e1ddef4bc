//! Each column's values, sorted into a few ranges that hold about equally many training rows.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*};
use kinless_core::packed::Floats;
use kinless_core::{Family, Seed};
use ndarray::{Array2, ArrayView2, Axis, s};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{by_family, midway};

/// The most rows that place the edges.
const MOST_ROWS: usize = 8192;
/// The most columns of one family: those in which its mean bin is the most deviations from that of all rows.
const MOST_COLUMNS: usize = 2048;
/// Rows that are binned or transposed together.
const TILE: usize = 256;

/// Each column's rising edges. A value's bin is the number of edges below it.
#[derive(Serialize, Deserialize)]
pub(super) struct Bins(Vec<Floats>);

impl Bins {
    pub fn fit(values: ArrayView2<f32>, most: usize, seed: Seed) -> Self {
        let mut rows: Vec<usize> = (0..values.nrows()).collect();
        rows.shuffle(&mut seed.rng());
        rows.truncate(MOST_ROWS);
        rows.sort_unstable();
        let column = |column| Floats(edges(rows.iter().map(|&row| values[[row, column]]).collect(), most));
        Self((0..values.ncols()).into_par_iter().map(column).collect())
    }

    /// Whether these are the bins of `width` columns.
    pub fn suit(&self, width: usize) -> bool {
        self.0.len() == width && self.0.iter().all(|edges| edges.0.len() < 256)
    }

    /// The bins of `values`, as `[columns, rows]`.
    pub fn columns(&self, values: ArrayView2<f32>) -> Array2<u8> {
        dispatch!(Level::new(), simd => self.count_edges(simd, values))
    }

    /// Comparing 16 rows with every edge is quicker than a search for each.
    #[inline(always)]
    fn count_edges<S: Simd>(&self, simd: S, values: ArrayView2<f32>) -> Array2<u8> {
        let mut bins = Array2::zeros(values.t().dim());
        let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        for (rows, mut bins) in values.axis_chunks_iter(Axis(0), 16).zip(bins.axis_chunks_iter_mut(Axis(1), 16)) {
            for ((column, bins), edges) in rows.columns().into_iter().zip(bins.rows_mut()).zip(&self.0) {
                let mut lanes = [0.0; 16];
                (0..column.len()).for_each(|row| lanes[row] = column[row]);
                let (lanes, mut below) = (f32x16::load_array_ref(simd, &lanes), zero);
                for &edge in &edges.0 {
                    below += lanes.simd_gt(edge).select(one, zero);
                }
                let (bins, below): (_, i32x16<S>) = (bins.into_slice().expect("they are row-major"), below.to_int());
                bins.iter_mut().zip(below.as_slice()).for_each(|(bin, &below)| *bin = below as u8);
            }
        }
        bins
    }
}

/// At most `most - 1` edges. A value never spans two bins, and each has its own while bins are left for all.
fn edges(mut values: Vec<f32>, most: usize) -> Vec<f32> {
    values.sort_unstable_by(f32::total_cmp);
    let runs: Vec<&[f32]> = values.chunk_by(|a, b| a == b).collect();
    let (mut edges, mut unplaced, mut held) = (Vec::new(), values.len(), 0);
    for (index, pair) in runs.windows(2).enumerate() {
        let bins_left = most - edges.len();
        held += pair[0].len();
        if bins_left > 1 && (runs.len() - index <= bins_left || held.max(pair[1].len()) * bins_left >= unplaced) {
            edges.push(midway(pair[0][0], pair[1][0]));
            unplaced -= std::mem::take(&mut held);
        }
    }
    edges
}

/// The training rows' bins, in order of family.
pub(super) struct Binned {
    /// `[rows, columns]`, for histograms of a few rows.
    pub by_row: Array2<u8>,
    /// `[columns, rows]`, for sending every row down a tree.
    pub by_column: Array2<u8>,
    /// The columns that vary, each with its number of bins.
    varying: Vec<(usize, usize)>,
    /// The mean and the deviation of each column's bins.
    moments: Vec<(f64, f64)>,
    labels: Vec<Family>,
}

impl Binned {
    pub fn new(bins: &Bins, values: Array2<f32>, labels: &[Family]) -> Self {
        let order = by_family(labels);
        let (mut by_row, mut by_column) = (Array2::zeros(values.dim()), Array2::zeros(values.t().dim()));
        let tiles = by_row.axis_chunks_iter_mut(Axis(0), TILE).zip(by_column.axis_chunks_iter_mut(Axis(1), TILE));
        Vec::from_iter(tiles).into_par_iter().zip(order.par_chunks(TILE)).for_each(|(mut tile, rows)| {
            let columns = bins.columns(values.select(Axis(0), rows).view());
            tile.0.assign(&columns.t());
            tile.1.assign(&columns);
        });
        let sizes = bins.0.iter().map(|edges| edges.0.len() + 1).enumerate();
        let varying = sizes.filter(|&(_, size)| size > 1).collect();
        let moments = |column| {
            let bins = by_column.row(column).mapv(f64::from);
            let mean = bins.mean().unwrap_or(0.0);
            (mean, (bins - mean).pow2().mean().unwrap_or(0.0).sqrt())
        };
        let moments = (0..values.ncols()).into_par_iter().map(moments).collect();
        Self { by_row, by_column, varying, moments, labels: order.iter().map(|&row| labels[row]).collect() }
    }

    /// The columns that the family's trees draw from, each with its number of bins.
    pub fn columns_for(&self, family: Family) -> Vec<(usize, usize)> {
        let mut columns = self.varying.clone();
        if columns.len() > MOST_COLUMNS {
            let own = self.by_row.slice(s![self.rows_of(family), ..]);
            let sums = own.fold_axis(Axis(0), 0.0, |sum, &bin| sum + f64::from(bin));
            let apart =
                |(sum, (mean, deviation)): (&f64, &(f64, f64))| (sum / own.nrows() as f64 - mean).abs() / deviation;
            let apart: Vec<f64> = sums.iter().zip(&self.moments).map(apart).collect();
            columns.sort_by(|a, b| apart[b.0].total_cmp(&apart[a.0]));
            columns.truncate(MOST_COLUMNS);
        }
        columns
    }

    pub fn rows_of(&self, family: Family) -> Range<usize> {
        self.labels.partition_point(|&it| it < family)..self.labels.partition_point(|&it| it <= family)
    }
}

#[test]
fn a_bin_is_the_number_of_edges_below_the_value() {
    let bins = Bins(vec![Floats(vec![2.0, 16.5]), Floats(Vec::new())]);
    let columns = bins.columns(Array2::from_shape_fn((19, 2), |(row, _)| row as f32).view());
    assert_eq!(Vec::from_iter(columns), [vec![0; 3], vec![1; 14], vec![2; 2], vec![0; 19]].concat());
}

#[test]
fn edges_share_the_rows_evenly_and_keep_rare_values_apart_while_they_can() {
    assert_eq!(edges((0..100).map(|it| it as f32).collect(), 4), [24.5, 49.5, 74.5]);
    assert_eq!(edges([vec![0.0; 90], vec![-0.0, 1.0, 3.0]].concat(), 4), [0.5, 2.0]);
    assert_eq!(edges([vec![0.0; 90], (1..=9).map(|it| it as f32).collect()].concat(), 4), [0.5, 3.5, 6.5]);
    assert_eq!(edges(vec![7.0; 5], 4), [0.0; 0]);
}
