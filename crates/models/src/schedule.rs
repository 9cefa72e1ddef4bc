//! What sets one training step apart from another: its rows and its learning rate.
//!
//! An epoch depends on its number alone, so a resumed training repeats an undisturbed one.

use std::f64::consts::PI;

use kinless_core::Seed;
use rand::seq::SliceRandom;
use tch::{Device, Tensor};

#[derive(Clone, Copy)]
pub(crate) struct Schedule {
    pub(crate) seed: Seed,
    pub(crate) epochs: usize,
    /// Per epoch.
    pub(crate) steps: usize,
    pub(crate) batch: usize,
}

/// A set of rows to draw batches from: the name of its random stream, and its size.
pub(crate) type Rows = (&'static str, usize);

impl Schedule {
    /// How much of the training is over before a step, from 0 to 1.
    pub(crate) fn progress(self, epoch: usize, step: usize) -> f64 {
        (epoch * self.steps + step) as f64 / (self.epochs * self.steps) as f64
    }

    /// The share of the first learning rate that a step takes.
    pub(crate) fn rate(self, epoch: usize, step: usize) -> f64 {
        (1.0 + (PI * self.progress(epoch, step)).cos()) / 2.0
    }

    /// The batches of an epoch, cut from whole shuffled passes. The last is topped up from a new pass, so that
    /// batch normalisation never meets a single row.
    pub(crate) fn batches(self, (name, rows): Rows, epoch: usize) -> Vec<Vec<usize>> {
        let (mut rng, mut pass, mut order) =
            (self.seed.with(name).with(epoch).rng(), Vec::from_iter(0..rows), Vec::new());
        while order.len() < self.steps * self.batch {
            pass.shuffle(&mut rng);
            order.extend_from_slice(&pass);
        }
        order.chunks(self.batch).take(self.steps).map(Vec::from).collect()
    }

    /// The same as `[steps, batch]` on a device, so that no step has to copy its own there.
    pub(crate) fn batches_on(self, device: Device, rows: Rows, epoch: usize) -> Tensor {
        let picked = Vec::from_iter(self.batches(rows, epoch).into_iter().flatten().map(|row| row as i64));
        Tensor::from_slice(&picked).view([self.steps as i64, self.batch as i64]).to_device(device)
    }
}
