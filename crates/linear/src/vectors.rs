//! Products, lengths and distances of vectors.

use ndarray::{Array2, ArrayView1, ArrayView2};
use rayon::prelude::*;

use crate::rows::BLOCK;

/// `Σ term(a, b)` in eight lanes, which vectorises and still fixes the order of the sum.
#[inline(always)]
fn sum_pairs<A: Copy + Into<f64>, B: Copy + Into<f64>>(a: &[A], b: &[B], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| lanes[lane] += term(a[lane].into(), b[lane].into()));
    }
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a.into(), b.into()))).sum()
}

/// `a · b`.
#[inline(always)]
pub fn dot<A: Copy + Into<f64>, B: Copy + Into<f64>>(a: &[A], b: &[B]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

/// `‖a - b‖²`.
#[inline(always)]
pub fn squared_distance<A: Copy + Into<f64>, B: Copy + Into<f64>>(a: &[A], b: &[B]) -> f64 {
    sum_pairs(a, b, |a, b| (a - b) * (a - b))
}

/// `‖row - centre‖`.
pub fn distance(row: ArrayView1<f32>, centre: ArrayView1<f64>) -> f64 {
    match (row.as_slice(), centre.as_slice()) {
        (Some(row), Some(centre)) => squared_distance(row, centre).sqrt(),
        _ => squared_distance(&row.to_vec(), &centre.to_vec()).sqrt(),
    }
}

/// `‖row‖₁`.
pub fn absolute_sum(row: ArrayView1<f32>) -> f64 {
    row.iter().map(|&value| f64::from(value.abs())).sum()
}

/// A row-major copy with every row at length 1. A row of zeros stays as it is.
pub fn unit_rows(rows: ArrayView2<f32>) -> Array2<f32> {
    let mut unit = rows.as_standard_layout().into_owned();
    let values = unit.as_slice_mut().expect("the layout is standard");
    values.par_chunks_mut(rows.ncols().max(1)).with_min_len(BLOCK).for_each(|row| {
        let factor = dot(row, row).sqrt().max(f64::MIN_POSITIVE).recip();
        row.iter_mut().for_each(|value| *value = (f64::from(*value) * factor) as f32);
    });
    unit
}
