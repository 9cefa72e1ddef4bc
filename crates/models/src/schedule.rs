//! What sets one training step apart from another: its rows, its noise and its learning rate.
//!
//! The host works these out for a whole epoch and hands them to the device as two tables. Each step looks up its own
//! row there, so all steps launch the same kernels on the same addresses and none needs the host.

use std::f64::consts::PI;

use kinless_core::Seed;
use rand::seq::SliceRandom;
use tch::{Device, Kind, Tensor};

use crate::adam::{Adam, FACTORS};
use crate::noise::{self, WINDOWS};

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
}

/// An epoch's schedule on the device.
pub(crate) struct Tables {
    schedule: Schedule,
    sets: Vec<Rows>,
    /// `[steps, a batch of each set, then the noise's offsets]`.
    indices: Tensor,
    /// `[steps, optimisers, FACTORS]`.
    factors: Tensor,
    /// `[1]`: the next step.
    cursor: Tensor,
}

/// One step's row of the [`Tables`].
pub(crate) struct Entry {
    /// `[batch]` for each set.
    pub(crate) picked: Vec<Tensor>,
    /// `[WINDOWS]`.
    pub(crate) offsets: Tensor,
    /// `[optimisers, FACTORS]`.
    pub(crate) factors: Tensor,
}

impl Tables {
    pub(crate) fn new(schedule: Schedule, sets: Vec<Rows>, optimisers: usize, device: Device) -> Self {
        let (steps, width) = (schedule.steps as i64, (sets.len() * schedule.batch + WINDOWS) as i64);
        Self {
            schedule,
            sets,
            indices: Tensor::empty([steps, width], (Kind::Int64, device)),
            factors: Tensor::empty([steps, optimisers as i64, FACTORS as i64], (Kind::Float, device)),
            cursor: Tensor::empty(1, (Kind::Int64, device)),
        }
    }

    /// An epoch depends on its number alone, so a resumed training repeats an undisturbed one.
    pub(crate) fn start_epoch(&mut self, epoch: usize, optimisers: &[Adam]) {
        let schedule = self.schedule;
        let batches: Vec<_> = self.sets.iter().map(|&rows| schedule.batches(rows, epoch)).collect();
        let (mut rng, mut indices, mut factors) =
            (schedule.seed.with("offsets").with(epoch).rng(), Vec::new(), Vec::new());
        for step in 0..schedule.steps {
            indices.extend(batches.iter().flat_map(|batches| &batches[step]).map(|&row| row as i64));
            indices.extend(noise::offsets(&mut rng));
            let scale = (1.0 + (PI * schedule.progress(epoch, step)).cos()) / 2.0;
            factors.extend(optimisers.iter().flat_map(|it| it.factors(epoch * schedule.steps + step + 1, scale)));
        }
        self.indices.view(-1).copy_(&Tensor::from_slice(&indices));
        self.factors.view(-1).copy_(&Tensor::from_slice(&factors));
        let _ = self.cursor.zero_();
    }

    pub(crate) fn next_entry(&mut self) -> Entry {
        let [indices, factors] = [&self.indices, &self.factors].map(|table| table.index_select(0, &self.cursor).get(0));
        self.cursor += 1;
        let sizes: Vec<i64> = self.sets.iter().map(|_| self.schedule.batch as i64).chain([WINDOWS as i64]).collect();
        let mut picked = indices.split_with_sizes(sizes, 0);
        Entry { offsets: picked.pop().expect("they come last"), picked, factors }
    }
}
