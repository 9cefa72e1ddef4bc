//! What the detectors that reshape an embedding or a head have in common.

use kinless_core::{Head, Result, ensure, log_sum_exp};
use ndarray::ArrayView2;

use crate::linear::map_products;

/// The upper limit keeps [`Strongest::sharpening`] finite.
pub(crate) fn check_percentile(percentile: f64) -> Result<()> {
    ensure((0.0..=0.99).contains(&percentile), "percentile", "a share from 0 to 0.99")
}

/// The energy of what `head` makes of each row of `embedding` after `reshape` has changed it.
pub(crate) fn reshaped_energy(
    embedding: ArrayView2<f32>,
    head: &Head,
    reshape: impl Fn(&mut [f64]) + Sync,
) -> Result<Vec<f64>> {
    map_products(embedding, reshape, head.weight.mapv(f64::from).view(), |products| {
        -log_sum_exp(products.iter().zip(&head.bias).map(|(product, &bias)| product + f64::from(bias)))
    })
}

/// One row's activations above a percentile.
pub(crate) struct Strongest {
    /// Every unit, starting with the strongest `kept`.
    pub order: Vec<usize>,
    pub kept: usize,
    /// The sum of all activations.
    pub total: f64,
    /// `exp(total / sum of the strongest)`, or 1 when that sum is not positive.
    pub sharpening: f64,
}

impl Strongest {
    pub fn of(row: &[f64], percentile: f64) -> Self {
        let kept = (row.len() - (row.len() as f64 * percentile).round_ties_even() as usize).max(1);
        let mut order: Vec<usize> = (0..row.len()).collect();
        order.select_nth_unstable_by(kept - 1, |&a, &b| row[b].total_cmp(&row[a]).then(a.cmp(&b)));
        let (total, strongest): (f64, f64) = (row.iter().sum(), order[..kept].iter().map(|&unit| row[unit]).sum());
        Self { order, kept, total, sharpening: if strongest > 0.0 { (total / strongest).exp() } else { 1.0 } }
    }
}
