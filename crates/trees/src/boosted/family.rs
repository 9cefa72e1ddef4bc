//! Boosts one family against all other rows.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*};
use kinless_core::{Context, Family, Result, Seed};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::BoostedTrees;
use super::bins::Binned;
use super::histogram::{Drawn, Grower};
use super::trees::{Trees, descend, update};

/// Rows that every tree draws, however small its family.
const LEAST_SAMPLE: f32 = 256.0;
/// The longest Newton step. A rare family starts with next to no curvature, and would overshoot.
const LONGEST_STEP: f32 = 4.0;
/// Odds stay within this factor of even, far from both ends of f32.
const LONGEST_ODDS: f32 = 1e15;
/// A chance of 1, in fixed point.
const CERTAIN: i32 = 1 << 24;
const LANES: usize = 16;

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
    let (mut rng, mut grower) = (seed.rng(), Grower::new(settings.leaves.min(4 + fit.own.len() / 8), settings.l2));
    let (mut columns, mut leaves) = (rows.columns_for(family), vec![0; fit.odds.len()]);
    let count = (settings.features * columns.len() as f64).ceil() as usize;
    let mut trees = Vec::new();
    for _ in 0..settings.rounds {
        context.proceed()?;
        let start = rng.random_range(0..CERTAIN);
        let drawn = dispatch!(Level::new(), simd => fit.draw(simd, sample, start));
        let splits = grower.tree(rows, columns.partial_shuffle(&mut rng, count).0, &drawn);
        descend(&splits, rows.by_column.view(), &mut leaves);
        let mut sums = vec![[0.0; 2]; splits.len() + 1];
        for Drawn { row, sums: [gradient, curvature] } in drawn {
            let sums = &mut sums[usize::from(leaves[row as usize])];
            *sums = [sums[0] + gradient, sums[1] + curvature];
        }
        let step = |[gradient, curvature]: [f32; 2]| gradient / (curvature + settings.l2);
        let values: Vec<f32> =
            sums.into_iter().map(|sums| settings.rate * step(sums).clamp(-LONGEST_STEP, LONGEST_STEP)).collect();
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
    /// The probability of the wrong answer, which is the size of the loss's gradient. Padded with zeros.
    errors: Vec<[f32; LANES]>,
}

impl Fit {
    fn new(own: Range<usize>, rows: usize) -> Self {
        let odds = (own.len() as f32 + 0.5) / ((rows - own.len()) as f32 + 0.5);
        Self { own, odds: vec![odds; rows], errors: vec![[0.0; LANES]; rows.div_ceil(LANES)] }
    }

    /// At most about `count` rows, each with a chance in proportion to its error, and weighted to make up for it.
    ///
    /// The chances are laid end to end from `start`, and a row is drawn if its stretch covers a whole number.
    #[inline(always)]
    fn draw<S: Simd>(&mut self, simd: S, count: f32, start: i32) -> Vec<Drawn> {
        let errors = self.errors.as_flattened_mut();
        for (error, odds) in errors.iter_mut().zip(&self.odds) {
            *error = odds / (1.0 + odds);
        }
        for (error, odds) in errors[self.own.clone()].iter_mut().zip(&self.odds[self.own.clone()]) {
            *error = 1.0 / (1.0 + odds);
        }
        let mut sums = f32x16::splat(simd, 0.0);
        for errors in &self.errors {
            sums += f32x16::load_array_ref(simd, errors);
        }
        let scale = count * CERTAIN as f32 / sums.as_slice().iter().sum::<f32>();
        let (mut drawn, mut total) = (Vec::new(), start);
        for (first, errors) in (0..).step_by(LANES).zip(&self.errors) {
            let chances: i32x16<S> = (f32x16::load_array_ref(simd, errors) * scale).min(CERTAIN as f32).to_int();
            let together = chances.reduce_sum();
            if total + together < CERTAIN {
                total += together;
                continue;
            }
            for ((row, &chance), &error) in (first..).zip(chances.as_slice()).zip(errors) {
                total += chance;
                if total >= CERTAIN {
                    total -= CERTAIN;
                    let size = error * CERTAIN as f32 / chance as f32;
                    let gradient = if self.own.contains(&row) { size } else { -size };
                    drawn.push(Drawn { row: row as u32, sums: [gradient, size * (1.0 - error)] });
                }
            }
        }
        drawn
    }

    /// Adds the value of each row's leaf to its log-odds.
    fn advance(&mut self, leaves: &[u8], values: &[f32]) {
        let factors = Vec::from_iter(values.iter().map(|value| value.exp()));
        update(&mut self.odds, leaves, &factors, |odds, factor| {
            (odds * factor).clamp(1.0 / LONGEST_ODDS, LONGEST_ODDS)
        });
    }
}

#[test]
fn a_draw_keeps_the_sums_of_the_derivatives() {
    let mut fit = Fit::new(100..120, 10_001);
    fit.odds.iter_mut().enumerate().for_each(|(row, odds)| *odds *= 1.0 + (row % 7) as f32);
    let drawn = dispatch!(Level::new(), simd => fit.draw(simd, 500.0, 12_345));
    assert!(drawn.len() <= 500 && drawn.iter().filter(|it| (100..120).contains(&it.row)).count() == 20);
    let probabilities = || fit.odds.iter().map(|odds| odds / (1.0 + odds));
    let exact = [20.0 - probabilities().sum::<f32>(), probabilities().map(|p| p * (1.0 - p)).sum()];
    for (part, exact) in exact.into_iter().enumerate() {
        assert!((drawn.iter().map(|it| it.sums[part]).sum::<f32>() / exact - 1.0).abs() < 0.01);
    }
}
