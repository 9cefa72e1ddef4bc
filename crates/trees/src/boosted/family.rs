//! Boosts one family against all other rows.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use kinless_core::{Context, Family, Result, Rng, Seed};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::BoostedTrees;
use super::bins::Binned;
use super::histogram::{Drawn, Grower};
use super::trees::{ByLeaf, Trees, descend};

/// Rows that every tree draws, however small its family.
const LEAST_SAMPLE: f32 = 256.0;
/// The longest Newton step. A rare family starts with next to no curvature, and would overshoot.
const LONGEST_STEP: f32 = 4.0;
/// Odds stay within this factor of even, far from both ends of f32.
const LONGEST_ODDS: f32 = 1e15;
/// Sums are split in this many, so that one addition need not wait for the last.
const LANES: usize = 8;

pub(super) fn boost(
    settings: &BoostedTrees,
    rows: &Binned,
    family: Family,
    seed: Seed,
    context: &dyn Context,
) -> Result<Trees> {
    let mut fit = Fit::new(rows.rows_of(family), rows.by_row.nrows());
    let prior = fit.odds[0].ln();
    let sample = LEAST_SAMPLE + settings.sample * fit.own.len() as f32;
    let (mut rng, mut grower) = (seed.rng(), Grower::default());
    let (mut columns, mut leaves) = (rows.columns_for(family), vec![0; fit.odds.len()]);
    let count = (settings.features * columns.len() as f64).ceil() as usize;
    let mut trees = Vec::new();
    for _ in 0..settings.rounds {
        context.proceed()?;
        let drawn = fit.draw(sample, &mut rng);
        let splits = grower.tree(settings, rows, columns.partial_shuffle(&mut rng, count).0, &drawn);
        descend(&splits, rows.by_column.view(), &mut leaves);
        let step =
            |[gradient, curvature]: [f32; 2]| (gradient / (curvature + settings.l2)).clamp(-LONGEST_STEP, LONGEST_STEP);
        let values: Vec<f32> = fit.sums(&leaves, splits.len() + 1).map(|sums| settings.rate * step(sums)).collect();
        fit.advance(&leaves, &values);
        trees.push((splits, values));
    }
    Ok(Trees::new(prior, &trees))
}

/// How well the trees so far fit each row.
struct Fit {
    /// The family's rows.
    own: Range<usize>,
    /// Of being of the family. Odds are multiplied where log-odds would be added, so a row needs no exponential.
    odds: Vec<f32>,
    /// The label less the probability: the negative gradient of the loss.
    residuals: Vec<f32>,
}

/// The negative gradient and the curvature of a row's loss.
#[inline(always)]
fn derivatives(residual: f32) -> [f32; 2] {
    [residual, residual.abs() * (1.0 - residual.abs())]
}

impl Fit {
    fn new(own: Range<usize>, rows: usize) -> Self {
        let odds = (own.len() as f32 + 0.5) / ((rows - own.len()) as f32 + 0.5);
        Self { own, odds: vec![odds; rows], residuals: vec![0.0; rows] }
    }

    /// Renews the residuals, and returns the sum of their sizes.
    #[inline(always)]
    fn renew(&mut self) -> f32 {
        for (residual, odds) in self.residuals.iter_mut().zip(&self.odds) {
            *residual = -odds / (1.0 + odds);
        }
        for (residual, odds) in self.residuals[self.own.clone()].iter_mut().zip(&self.odds[self.own.clone()]) {
            *residual = 1.0 / (1.0 + odds);
        }
        let (chunks, rest) = self.residuals.as_chunks::<LANES>();
        let mut sums = [0.0; LANES];
        for chunk in chunks {
            sums = std::array::from_fn(|lane| sums[lane] + chunk[lane].abs());
        }
        sums.iter().chain(rest).map(|it| it.abs()).sum()
    }

    /// At most about `count` rows, each with a chance in proportion to its residual, and weighted to make up for it.
    fn draw(&mut self, count: f32, rng: &mut Rng) -> Vec<Drawn> {
        // Chances are laid end to end in fixed point, and a row is drawn if it covers a whole number.
        const ONE: i32 = 1 << 24;
        let scale = count / dispatch!(Level::new(), _simd => self.renew());
        let chance = |residual: f32| (residual.abs() * scale).min(1.0);
        let (mut drawn, mut total) = (Vec::new(), rng.random_range(0..ONE));
        for (row, &residual) in (0..).zip(&self.residuals) {
            total += (chance(residual) * ONE as f32) as i32;
            if total >= ONE {
                total -= ONE;
                drawn.push(Drawn { row, sums: derivatives(residual).map(|it| it / chance(residual)) });
            }
        }
        drawn
    }

    /// The derivatives' sums over all rows in each of the first `count` leaves.
    fn sums(&self, leaves: &[u8], count: usize) -> impl Iterator<Item = [f32; 2]> {
        let add = |a: [f32; 2], b: [f32; 2]| [a[0] + b[0], a[1] + b[1]];
        let mut sums: ByLeaf<[[f32; 2]; LANES]> = [[[0.0; 2]; LANES]; 256];
        for (row, (&leaf, &residual)) in leaves.iter().zip(&self.residuals).enumerate() {
            let sum = &mut sums[usize::from(leaf)][row % LANES];
            *sum = add(*sum, derivatives(residual));
        }
        (0..count).map(move |leaf| sums[leaf].into_iter().fold([0.0; 2], add))
    }

    /// Adds the value of each row's leaf to its log-odds.
    fn advance(&mut self, leaves: &[u8], values: &[f32]) {
        let mut factors: ByLeaf<f32> = [1.0; 256];
        factors.iter_mut().zip(values).for_each(|(factor, value)| *factor = value.exp());
        for (odds, &leaf) in self.odds.iter_mut().zip(leaves) {
            *odds = (*odds * factors[usize::from(leaf)]).clamp(1.0 / LONGEST_ODDS, LONGEST_ODDS);
        }
    }
}

#[test]
fn a_draw_keeps_the_sums_of_the_derivatives() {
    let mut fit = Fit::new(100..120, 10_000);
    fit.odds.iter_mut().enumerate().for_each(|(row, odds)| *odds *= 1.0 + (row % 7) as f32);
    let drawn = fit.draw(500.0, &mut Seed(0).rng());
    assert!(drawn.len() <= 500 && drawn.iter().filter(|it| (100..120).contains(&it.row)).count() == 20);
    let exact = fit.sums(&[0; 10_000], 1).next().unwrap();
    for part in 0..2 {
        assert!((drawn.iter().map(|it| it.sums[part]).sum::<f32>() / exact[part] - 1.0).abs() < 0.01);
    }
}
