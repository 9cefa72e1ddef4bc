//! A bound on the training rows that a neighbour search keeps, so that scoring a sample does not slow as data grows.

use kinless_core::{Family, Seed};
use rand::seq::SliceRandom;

use crate::linear::rows_by_family;

/// About `most` of the rows, in order. The largest families give way first, and each keeps at least one row.
pub fn thinned(labels: &[Family], families: usize, most: usize, seed: Seed) -> Vec<usize> {
    let members = rows_by_family(labels, families);
    let kept = |quota: usize| members.iter().map(|rows| rows.len().min(quota)).sum::<usize>();
    let quota = (1..=most.min(labels.len())).collect::<Vec<_>>().partition_point(|&quota| kept(quota) <= most).max(1);
    let mut rng = seed.rng();
    let mut rows = Vec::new();
    for mut family in members {
        family.shuffle(&mut rng);
        rows.extend(family.into_iter().take(quota));
    }
    rows.sort_unstable();
    rows
}

#[test]
fn small_families_stay_whole() {
    let labels: Vec<Family> = [vec![0; 50], vec![1; 3], vec![2; 20]].concat();
    let sizes = |most| {
        let kept = thinned(&labels, 3, most, Seed(0));
        [0, 1, 2].map(|family| kept.iter().filter(|&&row| labels[row] == family).count())
    };
    assert_eq!([sizes(1), sizes(23), sizes(100)], [[1, 1, 1], [10, 3, 10], [50, 3, 20]]);
}
