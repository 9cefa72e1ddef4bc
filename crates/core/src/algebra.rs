//! The detectors' large matrix products, on a device. They reach it through this trait, and so need no LibTorch.

use std::fmt::Debug;

use ndarray::{Array2, ArrayView2};

use crate::Result;

/// A device that multiplies matrices in f64.
pub trait Algebra: Debug + Send + Sync {
    /// For each query, the `count` rows with the least `offsets[row] - query · row`. There are at least so many rows.
    fn shortlists(
        &self,
        queries: ArrayView2<f32>,
        rows: ArrayView2<f32>,
        offsets: &[f64],
        count: usize,
    ) -> Result<Shortlists>;

    /// For each row, the least `‖whitening · row - centre‖²`. `centres` is `[centres, width]`.
    fn nearest_centre(
        &self,
        rows: ArrayView2<f32>,
        whitening: ArrayView2<f64>,
        centres: ArrayView2<f64>,
    ) -> Result<Vec<f64>>;
}

/// What [`Algebra::shortlists`] finds.
pub struct Shortlists {
    /// `[queries, count]`, in any order.
    pub rows: Array2<usize>,
    /// Each query's greatest value among its rows. No row that was left out has a lesser one.
    pub worst: Vec<f64>,
}
