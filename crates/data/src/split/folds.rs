//! Stratified k-fold: each known row is tested in exactly one fold.

use std::cmp::Reverse;

use kinless_core::{Dataset, Seed};
use rand::seq::SliceRandom;

use super::units::Units;

/// The fold that tests each unit of the `known` families.
///
/// Units go, largest first, to the fold with the fewest rows of their family. Without copies, a family's folds
/// therefore differ by one row at most, and so do the folds as wholes.
pub fn deal(dataset: &Dataset, units: &Units, known: &[usize], folds: usize, seed: Seed) -> Vec<Option<usize>> {
    let (mut of_unit, mut totals) = (vec![None; units.sizes.len()], vec![0; folds]);
    let mut order: Vec<usize> = (0..folds).collect();
    order.shuffle(&mut seed.with("order").rng());
    for &family in known {
        let mut own = units.of_family[family].clone();
        own.shuffle(&mut seed.with("family").with(&dataset.families[family]).rng());
        // A unit that an earlier family placed counts before any choice is made.
        own.sort_by_key(|&(unit, rows)| (of_unit[unit].is_none(), Reverse(rows)));
        let mut held = vec![0; folds];
        for (unit, rows) in own {
            let emptiest = || order.iter().copied().min_by_key(|&fold| (held[fold], totals[fold])).unwrap_or(0);
            let fold = *of_unit[unit].get_or_insert_with(emptiest);
            held[fold] += rows;
            totals[fold] += rows;
        }
    }
    of_unit
}
