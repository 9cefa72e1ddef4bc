//! A trial's random tensors. LibTorch's generator is global, so parallel trials would disturb each other's.
//!
//! Random values are drawn once into a pool on the device, and each request gets a window of the pool at a
//! random offset. A step then costs no generation and no copy from the host.

use std::collections::BTreeMap;

use kinless_core::{Rng, Seed};
use rand::RngExt;
use rand_distr::StandardNormal;
use tch::Tensor;

use crate::device::Placement;

/// The number of offsets that a window can take.
const OFFSETS: i64 = 1 << 18;
/// The windows of one step that are independent. Further ones reuse the offsets of the first.
const WINDOWS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distribution {
    Normal,
    Uniform,
    /// The bits of the dropout rate.
    Dropout(u32),
}

/// The source of a training's noise and dropout masks.
pub struct Noise {
    seed: Seed,
    placement: Placement,
    /// By distribution and size of window.
    pools: BTreeMap<(Distribution, i64), Tensor>,
    /// This step's.
    offsets: [i64; WINDOWS],
    /// The windows that this step has had.
    used: usize,
}

/// Offsets for one step.
fn offsets(rng: &mut Rng) -> [i64; WINDOWS] {
    std::array::from_fn(|_| rng.random_range(0..OFFSETS))
}

impl Noise {
    pub(crate) fn new(seed: Seed, placement: Placement) -> Self {
        Self { seed, placement, pools: BTreeMap::new(), offsets: offsets(&mut seed.rng()), used: 0 }
    }

    pub(crate) fn start_step(&mut self, rng: &mut Rng) {
        (self.offsets, self.used) = (offsets(rng), 0);
    }

    /// Standard normal values, in the precision of matrix products.
    pub fn normal(&mut self, shape: &[i64]) -> Tensor {
        self.window(Distribution::Normal, shape)
    }

    /// Values from 0 to 1, in the precision of matrix products.
    pub fn uniform(&mut self, shape: &[i64]) -> Tensor {
        self.window(Distribution::Uniform, shape)
    }

    /// 0 with probability `rate`, else `1 / (1 - rate)`.
    pub(crate) fn dropout(&mut self, shape: &[i64], rate: f32) -> Tensor {
        self.window(Distribution::Dropout(rate.to_bits()), shape)
    }

    fn window(&mut self, distribution: Distribution, shape: &[i64]) -> Tensor {
        let count: i64 = shape.iter().product();
        let Placement { device, kind, .. } = self.placement;
        let pool = self.pools.entry((distribution, count)).or_insert_with(|| {
            let mut rng = self.seed.with(format!("{distribution:?} {count}")).rng();
            let pool = match distribution {
                Distribution::Normal => (0..OFFSETS + count).map(|_| rng.sample(StandardNormal)).collect(),
                Distribution::Uniform => (0..OFFSETS + count).map(|_| rng.random()).collect(),
                Distribution::Dropout(rate) => dropout_mask(&mut rng, OFFSETS + count, f32::from_bits(rate)),
            };
            Tensor::from_slice(&pool).to_device(device).to_kind(kind)
        });
        let offset = self.offsets[self.used % WINDOWS];
        self.used += 1;
        pool.narrow(0, offset, count).view(shape)
    }
}

pub(crate) fn dropout_mask(rng: &mut Rng, count: i64, rate: f32) -> Vec<f32> {
    (0..count).map(|_| if rng.random::<f32>() < rate { 0.0 } else { (1.0 - rate).recip() }).collect()
}
