//! Each pool row's nearest neighbours among the training rows and the rest of the pool.

use kinless_core::{Context, Family, Matrix, Result};
use kinless_linear::{Metric, Neighbours, quantile};
use ndarray::{Axis, s};
use rayon::prelude::*;

use crate::pool::Pool;
use crate::rows::scaled;

const NEIGHBOURS: usize = 20;
/// The chance that a walk over the neighbours takes another step, and the most steps that it takes.
const ONWARD: f64 = 0.9;
const STEPS: usize = 16;
/// Clumping is read from so many neighbours of the rows above this rank.
const CLUMP: usize = 5;
const SUSPECT: f64 = 0.75;
/// Drift is read from the rows below this rank, which are of known families unless nearly all rows are new.
const FAMILIAR: f64 = 0.15;
/// A family's crowding starts from that of all families, as if seen around one row.
const PRIOR_PAIRS: f64 = (NEIGHBOURS * (NEIGHBOURS - 1)) as f64;
/// Queries between two looks at whether the user has asked to stop.
const BLOCK: usize = 4800;

#[derive(Clone, Copy)]
enum Near {
    Learned(Family),
    Pooled(u32),
}

pub(crate) struct Graph<'a> {
    /// The pool's own ranks.
    ranks: &'a [f64],
    /// By pool row, nearest first.
    neighbours: Vec<Vec<Near>>,
    /// The share of pool rows among a row's neighbours, if the pool were like the training rows.
    expected: f64,
    /// The weight of a training row, by family.
    anchors: Vec<f64>,
}

/// Nearer neighbours count for more.
fn weight(place: usize) -> f64 {
    ((place + 1) as f64).recip()
}

/// How many of some neighbours are of the pool.
fn pooled(neighbours: &[Near]) -> usize {
    neighbours.iter().filter(|near| matches!(near, Near::Pooled(_))).count()
}

impl<'a> Graph<'a> {
    pub fn new(learned: &Matrix, labels: &[Family], pool: &'a Pool, context: &dyn Context) -> Result<Self> {
        let mut neighbours: Vec<Vec<Near>> = Vec::with_capacity(pool.rows.len());
        for part in pool.parts() {
            let (_, values) = scaled(learned, &pool.rows[part.clone()])?;
            let stored = Neighbours::new(values.view(), Metric::Normalised).on(context);
            let near = |row: usize| match labels.get(row) {
                Some(&family) => Near::Learned(family),
                None => Near::Pooled((part.start + row - labels.len()) as u32),
            };
            for block in values.slice(s![labels.len().., ..]).axis_chunks_iter(Axis(0), BLOCK) {
                context.proceed()?;
                for found in stored.nearest(block, NEIGHBOURS + 1)? {
                    let itself = labels.len() + neighbours.len() - part.start;
                    let others = found.iter().filter(|it| it.row != itself).take(NEIGHBOURS);
                    neighbours.push(others.map(|it| near(it.row)).collect());
                }
            }
        }
        let others = pool.rows.len() as f64 / pool.parts().count() as f64 - 1.0;
        let crowding = crowding(&neighbours, &pool.ranks, labels);
        let usual = quantile(&mut Vec::from_iter(labels.iter().map(|&family| crowding[family as usize])), 0.5);
        Ok(Self {
            ranks: &pool.ranks,
            neighbours,
            expected: others / (others + labels.len() as f64),
            // A known family that merely came in greater numbers must not look new, so its training rows weigh more.
            anchors: crowding.iter().map(|own| (own / usual).max(1.0)).collect(),
        })
    }

    /// By how many standard errors the pool's most novel rows are nearer to other pool rows than chance would have it.
    /// This is the nearest-neighbour test of whether two samples differ (Schilling 1986).
    pub fn clumping(&self) -> f64 {
        let (mut excess, mut variance) = (0.0, 0.0);
        for (near, _) in self.neighbours.iter().zip(self.ranks).filter(|(_, rank)| **rank > SUSPECT) {
            for (place, near) in near.iter().take(CLUMP).enumerate() {
                excess += weight(place) * (f64::from(matches!(near, Near::Pooled(_))) - self.expected);
                variance += weight(place).powi(2) * self.expected * (1.0 - self.expected);
            }
        }
        if variance > 0.0 { excess / variance.sqrt() } else { 0.0 }
    }

    /// How far the known families have moved. Around the pool's least novel rows, this is the log odds ratio that one
    /// neighbour is of the pool, given that another is. It is near 0 where the pool is spread as the training rows are,
    /// and grows when it fills some places and has left others.
    pub fn drift(&self) -> f64 {
        let (mut both, mut neither, mut mixed) = (1.0, 1.0, 1.0);
        for (near, _) in self.neighbours.iter().zip(self.ranks).filter(|(_, rank)| **rank < FAMILIAR) {
            let pooled = pooled(near) as f64;
            let learned = near.len() as f64 - pooled;
            both += pooled * (pooled - 1.0);
            neither += learned * (learned - 1.0);
            mixed += pooled * learned;
        }
        (both * neither / (mixed * mixed)).ln()
    }

    /// The mean of the pool's `values` where a walk from each row ends. A walk that meets a training row counts as 0.
    pub fn spread(&self, values: &[f64]) -> Vec<f64> {
        (0..STEPS).fold(values.to_vec(), |before, _| {
            let step = |(near, own): (&Vec<Near>, &f64)| {
                let (mut sum, mut total) = (0.0, 0.0);
                for (place, &near) in near.iter().enumerate() {
                    let (value, heaviness) = match near {
                        Near::Learned(family) => (0.0, self.anchors[family as usize]),
                        Near::Pooled(row) => (before[row as usize], 1.0),
                    };
                    sum += weight(place) * value;
                    total += weight(place) * heaviness;
                }
                (1.0 - ONWARD) * own + ONWARD * sum / total
            };
            self.neighbours.par_iter().zip(values).with_min_len(BLOCK).map(step).collect()
        })
    }
}

/// By family, the pool rows for each training row where that family lives: where one neighbour of a row is a training
/// row of the family, the odds that another is of the pool. Rows that look novel alone hardly count.
fn crowding(neighbours: &[Vec<Near>], ranks: &[f64], labels: &[Family]) -> Vec<f64> {
    let mut pairs = vec![(0.0, 0.0); labels.iter().max().map_or(0, |&last| last as usize + 1)];
    for (near, rank) in neighbours.iter().zip(ranks) {
        let pooled = pooled(near);
        for &one in near {
            if let Near::Learned(family) = one {
                let (trust, (with_pool, with_learned)) = ((1.0 - rank).powi(2), &mut pairs[family as usize]);
                *with_pool += trust * pooled as f64;
                *with_learned += trust * (near.len() - pooled - 1) as f64;
            }
        }
    }
    let (pool, learned) = pairs.iter().fold((1.0, 1.0), |sums, own| (sums.0 + own.0, sums.1 + own.1));
    let prior = PRIOR_PAIRS / (pool + learned);
    pairs.iter().map(|own| (own.0 + prior * pool) / (own.1 + prior * learned)).collect()
}
