//! Two numbers that are learnt by judging a fifth of the training rows against the others.

use kinless_core::{Context, Family, Result, TokenSet, argmax};
use ndarray::ArrayView1;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{FLOOR, index::Index, search::Weights};

const MOST_HELD_OUT: usize = 1000;
/// Suits words and names, of which each family has many of its own.
const SHARPEST: f32 = 2.0;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Learnt {
    /// The power of the number of families that a token's weight is divided by.
    pub sharpness: f32,
    /// The log similarity that speaks neither for a family nor against it.
    pub neutral: f32,
}

/// What the held-out rows get under one sharpness.
struct Trial {
    sharpness: f32,
    right: Vec<bool>,
    neutral: f32,
}

/// `rows` come family by family, each in a random order. `sharpness` is learnt unless it is given.
pub(super) fn learn(rows: &[(&TokenSet, Family)], sharpness: Option<f32>, context: &dyn Context) -> Result<Learnt> {
    // A family's first row is never held out.
    let families = rows.chunk_by(|a, b| a.1 == b.1);
    let (held, kept): (Vec<_>, Vec<_>) =
        families.flat_map(|rows| rows.iter().enumerate()).partition(|it| it.0 % 5 == 1);
    let held: Vec<_> = held.iter().step_by(held.len().div_ceil(MOST_HELD_OUT).max(1)).map(|it| *it.1).collect();
    let index = Index::new(kept.into_iter().map(|it| *it.1));
    let trial = |sharpness| context.proceed().map(|()| Trial::new(&index, &held, sharpness));
    let mut chosen = trial(sharpness.unwrap_or(SHARPEST))?;
    if sharpness.is_none() {
        // Where all families draw on one small vocabulary, a token that few of them hold is mostly chance.
        let flat = trial(0.0)?;
        while chosen.sharpness > 0.0 && flat.beats(&chosen) {
            chosen = trial(chosen.sharpness - 1.0)?;
        }
    }
    Ok(Learnt { sharpness: chosen.sharpness, neutral: chosen.neutral })
}

impl Trial {
    fn new(index: &Index, held: &[(&TokenSet, Family)], sharpness: f32) -> Self {
        let weights = Weights::new(index, sharpness);
        let judge = |&(set, family): &(&TokenSet, Family)| {
            let mut similarities = weights.compare(index, set).by_family(index);
            let right = argmax(ArrayView1::from(&similarities)) == family as usize;
            let own = similarities.swap_remove(family as usize);
            (right, (own, similarities.into_iter().fold(0.0, f32::max)))
        };
        let (right, (own, other)): (_, (Vec<f32>, Vec<f32>)) = held.par_iter().map(judge).unzip();
        // Halfway between a known sample's similarity, and the one that it would have if its family were new.
        let neutral = ((FLOOR + median(own).unwrap_or(1.0)).ln() + (FLOOR + median(other).unwrap_or(0.0)).ln()) / 2.0;
        Self { sharpness, right, neutral }
    }

    /// By more than twice what chance would give: McNemar's test.
    fn beats(&self, other: &Self) -> bool {
        let only = |a: &Self, b: &Self| a.right.iter().zip(&b.right).filter(|&(&a, &b)| a && !b).count() as f64;
        let (wins, losses) = (only(self, other), only(other, self));
        wins - losses > 2.0 * (wins + losses).sqrt()
    }
}

fn median(mut values: Vec<f32>) -> Option<f32> {
    values.sort_unstable_by(f32::total_cmp);
    values.get(values.len() / 2).copied()
}
