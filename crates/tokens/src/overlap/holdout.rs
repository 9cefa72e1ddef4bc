//! Two numbers that are learnt by judging each fifth of the training rows against the others.

use kinless_core::{Context, Family, Result, TokenSet, argmax};
use ndarray::ArrayView1;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{FLOOR, index::Index, search::Weights};

const FOLDS: usize = 5;
/// Folds are held out until they hold about this many rows.
const AMPLE_HELD_OUT: usize = 1000;
/// Suits words and names, of which each family has many of its own.
const SHARPEST: f32 = 2.0;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Learnt {
    /// The power of the number of families that a token's weight is divided by.
    pub sharpness: f32,
    /// The log similarity that speaks neither for a family nor against it.
    pub neutral: f32,
}

/// Some rows, and an index of the others.
struct Fold<'a> {
    held: Vec<(&'a TokenSet, Family)>,
    index: Index,
}

/// What the held-out rows get under one sharpness.
struct Trial {
    sharpness: f32,
    right: Vec<bool>,
    neutral: f32,
}

/// `rows` come family by family, each in a random order. `sharpness` is learnt unless it is given.
pub(super) fn learn(rows: &[(&TokenSet, Family)], sharpness: Option<f32>, context: &dyn Context) -> Result<Learnt> {
    let count = (FOLDS * AMPLE_HELD_OUT).div_ceil(rows.len()).min(FOLDS);
    let folds = (0..count).map(|number| context.proceed().map(|()| Fold::new(rows, number)));
    let folds: Vec<Fold> = folds.collect::<Result<_>>()?;
    let trial = |sharpness| context.proceed().map(|()| Trial::new(&folds, sharpness));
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

impl<'a> Fold<'a> {
    fn new(rows: &[(&'a TokenSet, Family)], number: usize) -> Self {
        // A family's only row is never held out.
        let mark = |rows: &[_]| {
            let count = rows.len();
            (0..count).map(move |place| count > 1 && place % FOLDS == number)
        };
        let marked = rows.iter().zip(rows.chunk_by(|a, b| a.1 == b.1).flat_map(mark));
        let (held, kept): (Vec<_>, Vec<_>) = marked.partition(|it| it.1);
        let step = held.len().div_ceil(AMPLE_HELD_OUT).max(1);
        Self {
            held: held.iter().step_by(step).map(|it| *it.0).collect(),
            index: Index::new(kept.iter().map(|it| *it.0)),
        }
    }

    /// For each held-out row: whether it is named rightly, and its similarity to its own family and to the best other.
    fn judge(&self, sharpness: f32) -> Vec<(bool, (f32, f32))> {
        let weights = Weights::new(&self.index, sharpness);
        let judge = |&(set, family): &(&TokenSet, Family)| {
            let mut similarities = weights.compare(&self.index, set).by_family(&self.index);
            let right = argmax(ArrayView1::from(&similarities)) == family as usize;
            let own = similarities.swap_remove(family as usize);
            (right, (own, similarities.into_iter().fold(0.0, f32::max)))
        };
        self.held.par_iter().map(judge).collect()
    }
}

impl Trial {
    fn new(folds: &[Fold], sharpness: f32) -> Self {
        let (right, (own, other)): (_, (Vec<f32>, Vec<f32>)) = folds.iter().flat_map(|it| it.judge(sharpness)).unzip();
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
