//! A trial's random tensors. LibTorch's generator is global, so parallel trials would disturb each other's.
//!
//! Random values are drawn once into a pool on the device, and each request gets a window of the pool at a
//! random offset. A step then costs no generation and no copy from the host.

use std::collections::BTreeMap;

use kinless_core::{Rng, Seed};
use rand::RngExt;
use rand_distr::StandardNormal;
use tch::{Device, Kind, Tensor};

/// The number of offsets that a window can take.
const OFFSETS: i64 = 1 << 18;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distribution {
    Normal,
    /// The bits of the dropout rate.
    Dropout(u32),
}

/// The source of a training's noise and dropout masks.
pub struct Noise {
    seed: Seed,
    device: Device,
    kind: Kind,
    pools: BTreeMap<(Distribution, i64), Tensor>,
    rng: Rng,
}

impl Noise {
    pub(crate) fn new(seed: Seed, device: Device, kind: Kind) -> Self {
        Self { seed, device, kind, pools: BTreeMap::new(), rng: seed.rng() }
    }

    /// An epoch's values depend on its number alone, so a resumed training repeats an undisturbed one.
    pub(crate) fn start_epoch(&mut self, epoch: usize) {
        self.rng = self.seed.with(epoch).rng();
    }

    /// Standard normal values, in the precision of matrix products.
    pub fn normal(&mut self, shape: &[i64]) -> Tensor {
        self.window(Distribution::Normal, shape)
    }

    /// 0 with probability `rate`, else `1 / (1 - rate)`.
    pub(crate) fn dropout(&mut self, shape: &[i64], rate: f32) -> Tensor {
        self.window(Distribution::Dropout(rate.to_bits()), shape)
    }

    fn window(&mut self, distribution: Distribution, shape: &[i64]) -> Tensor {
        let count: i64 = shape.iter().product();
        let pool = self.pools.entry((distribution, count)).or_insert_with(|| {
            let mut rng = self.seed.with(format!("{distribution:?} {count}")).rng();
            let pool = match distribution {
                Distribution::Normal => (0..OFFSETS + count).map(|_| rng.sample(StandardNormal)).collect(),
                Distribution::Dropout(rate) => dropout_mask(&mut rng, OFFSETS + count, f32::from_bits(rate)),
            };
            Tensor::from_slice(&pool).to_kind(self.kind).to_device(self.device)
        });
        pool.narrow(0, self.rng.random_range(0..OFFSETS), count).view(shape)
    }
}

pub(crate) fn dropout_mask(rng: &mut Rng, count: i64, rate: f32) -> Vec<f32> {
    (0..count).map(|_| if rng.random::<f32>() < rate { 0.0 } else { (1.0 - rate).recip() }).collect()
}
