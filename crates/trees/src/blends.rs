//! Blends: synthetic rows midway between two rows of different families.
//!
//! Trees hand every point to some family, however far it is from all of them. Blends, grown as a class of their own,
//! take that space back: the votes that they win go to no family.

use kinless_core::{Family, Seed};
use ndarray::Array2;
use rand::RngExt;

/// Appends `count` blends to `values`, which is `[labels.len(), width]`, and `class` to `labels` for each.
pub(crate) fn append(values: &mut Array2<f32>, labels: &mut Vec<Family>, count: usize, class: Family, seed: Seed) {
    let order = crate::by_family(labels);
    let mut rng = seed.rng();
    values.reserve_rows(count).expect("the blends are a small multiple of the rows");
    for _ in 0..count {
        let first = order[rng.random_range(0..order.len())];
        let start = order.partition_point(|&row| labels[row] < labels[first]);
        let kin = order.partition_point(|&row| labels[row] <= labels[first]) - start;
        if kin == order.len() {
            return;
        }
        let other = rng.random_range(0..order.len() - kin);
        let second = order[if other < start { other } else { other + kin }];
        // Halving first cannot overflow.
        let blend = &values.row(first) * 0.5 + &values.row(second) * 0.5;
        values.push_row(blend.view()).expect("a blend is as wide as its parents");
        labels.push(class);
    }
}

#[test]
fn blends_lie_midway_between_two_different_families() {
    let (mut values, mut labels) = (ndarray::array![[0.], [10.], [0.], [100.], [10.]], vec![0, 1, 0, 2, 1]);
    append(&mut values, &mut labels, 50, 3, Seed(0));
    let blends: std::collections::BTreeSet<i32> = values.iter().skip(5).map(|&value| value as i32).collect();
    assert_eq!((Vec::from_iter(blends), &labels[5..]), (vec![5, 50, 55], &[3; 50][..]));
}
