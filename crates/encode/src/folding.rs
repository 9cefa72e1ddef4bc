//! Folds a wide matrix into fewer columns, as feature hashing does (Weinberger et al. 2009).

use kinless_core::Seed;
use ndarray::Array2;
use rand::RngExt;

/// Adds column `j` to column `j % width`, with a fixed random sign, so that products of rows are kept on average.
pub(crate) fn folded(values: Array2<f32>, width: Option<usize>) -> Array2<f32> {
    let Some(width) = width else { return values };
    let mut rng = Seed(0).rng();
    let signs: Vec<f32> = (0..values.ncols()).map(|_| if rng.random::<u64>() % 2 == 0 { 1.0 } else { -1.0 }).collect();
    let mut sums = Array2::<f32>::zeros((values.nrows(), width));
    for (mut sums, row) in sums.rows_mut().into_iter().zip(values.rows()) {
        for (part, signs) in row.axis_chunks_iter(ndarray::Axis(0), width).zip(signs.chunks(width)) {
            for ((sum, value), sign) in sums.iter_mut().zip(part).zip(signs) {
                *sum = (*sum + sign * value).clamp(f32::MIN, f32::MAX);
            }
        }
    }
    sums
}

#[test]
fn every_column_lands_in_one_place_with_either_sign() {
    let sums = folded(Array2::eye(50), Some(8));
    assert!(sums.indexed_iter().all(|((column, place), sum)| sum.abs() == f32::from(column % 8 == place)));
    assert!(sums.sum().abs() < 25.0);
}
