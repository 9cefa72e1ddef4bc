//! Synthetic rows for the space between families.
//!
//! Trees hand every point to some family, however far it is from all of them. Rows that are made from two parents of
//! different families, and belong to neither, take that space back.

use kinless_core::{Family, Rng, Seed};
use ndarray::{Array1, Array2, ArrayView1};
use rand::RngExt;

/// A way to make a row from two parents.
pub(crate) type Child = fn(ArrayView1<f32>, ArrayView1<f32>, &mut Rng) -> Array1<f32>;

/// A blend lies midway between its parents.
pub(crate) fn blend(first: ArrayView1<f32>, second: ArrayView1<f32>, _: &mut Rng) -> Array1<f32> {
    // Halving first cannot overflow.
    &first * 0.5 + &second * 0.5
}

/// A crossover takes each value from one of its parents, at random.
pub(crate) fn crossover(first: ArrayView1<f32>, second: ArrayView1<f32>, rng: &mut Rng) -> Array1<f32> {
    first.iter().zip(second).map(|(&a, &b)| std::hint::select_unpredictable(rng.random(), a, b)).collect()
}

/// Appends `share` children for each training row to `values`, which is `[labels.len(), width]`, and `class` to
/// `labels` for each. Rows of `class` are no training rows.
pub(crate) fn append(
    child: Child,
    share: f64,
    values: &mut Array2<f32>,
    labels: &mut Vec<Family>,
    class: Family,
    seed: Seed,
) {
    let mut order = crate::by_family(labels);
    order.retain(|&row| labels[row] != class);
    let (count, mut rng) = ((share * order.len() as f64) as usize, seed.rng());
    values.reserve_rows(count).expect("the children are a small multiple of the rows");
    for _ in 0..count {
        let first = order[rng.random_range(0..order.len())];
        let start = order.partition_point(|&row| labels[row] < labels[first]);
        let kin = order.partition_point(|&row| labels[row] <= labels[first]) - start;
        if kin == order.len() {
            return;
        }
        let other = rng.random_range(0..order.len() - kin);
        let second = order[if other < start { other } else { other + kin }];
        let row = child(values.row(first), values.row(second), &mut rng);
        values.push_row(row.view()).expect("a child is as wide as its parents");
        labels.push(class);
    }
}

#[test]
fn children_have_parents_of_two_different_families() {
    let rows = ndarray::array![[0., 0.], [10., 10.], [0., 0.], [100., 100.], [10., 10.]];
    let (mut values, mut labels) = (rows, vec![0, 1, 0, 2, 1]);
    append(blend, 10.0, &mut values, &mut labels, 3, Seed(0));
    append(crossover, 10.0, &mut values, &mut labels, 3, Seed(1));
    let sums = |rows: std::ops::Range<usize>| {
        Vec::from_iter(std::collections::BTreeSet::from_iter(rows.map(|row| values.row(row).sum() as i32)))
    };
    assert_eq!((sums(5..55), sums(55..105)), (vec![10, 100, 110], vec![0, 10, 20, 100, 110, 200]));
    assert_eq!(labels[5..], [3; 100]);
}
