//! Scaled features in half the room.

use kinless_core::packed;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

/// Steps to a standard deviation. Scaled values lie within 10 of them.
const STEPS: f32 = 64.0;

/// `[rows, columns]`, in steps.
#[derive(Serialize, Deserialize)]
pub(super) struct Rounded(#[serde(with = "packed")] Array2<i16>);

impl Rounded {
    pub(super) fn new(scaled: ArrayView2<f32>) -> Self {
        Self(scaled.mapv(steps))
    }

    pub(super) fn values(&self) -> Array2<f32> {
        self.0.mapv(|steps| f32::from(steps) / STEPS)
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self(self.0.select(ndarray::Axis(0), rows))
    }

    /// Rounds new rows as the stored ones are, so that rounding cannot tell the two apart.
    pub(super) fn alike(scaled: Array2<f32>) -> Array2<f32> {
        scaled.mapv_into(|value| f32::from(steps(value)) / STEPS)
    }
}

fn steps(value: f32) -> i16 {
    (value * STEPS + 0.5f32.copysign(value)) as i16
}
