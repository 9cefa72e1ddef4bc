//! Covariances, and the matrices that whiten them.

use kinless_core::{Error, Result};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, Zip, s};

use crate::rows::BLOCK;

/// A covariance of this width takes 512 MB.
const WIDEST: usize = 8192;

/// `[width, width]`: the mean of `d · dᵀ`, where `d` is a row less `centre(its index)`.
pub fn covariance<'a>(
    rows: ArrayView2<f32>,
    centre: impl Fn(usize) -> ArrayView1<'a, f64> + Sync,
) -> Result<Array2<f64>> {
    let width = rows.ncols();
    if !(1..=WIDEST).contains(&width) {
        return Err(Error::failed(format!("a covariance takes 1 to {WIDEST} columns, not {width}; try `knn`")));
    }
    let lower = lower_scatter(rows, 0, &centre);
    Ok(Array2::from_shape_fn((width, width), |(i, j)| lower[[i.max(j), i.min(j)]] / rows.nrows().max(1) as f64))
}

/// The lower triangle of `Σ d · dᵀ`. The rows are halved in a fixed way, so the order of the sum is fixed too.
fn lower_scatter<'a>(
    rows: ArrayView2<f32>,
    first: usize,
    centre: &(impl Fn(usize) -> ArrayView1<'a, f64> + Sync),
) -> Array2<f64> {
    const STRIP: usize = 64;
    let (count, width) = rows.dim();
    if count > 16 * BLOCK {
        let (top, bottom) = rows.split_at(Axis(0), count / 2);
        let (top, bottom) =
            rayon::join(|| lower_scatter(top, first, centre), || lower_scatter(bottom, first + count / 2, centre));
        return top + bottom;
    }
    let mut sum = Array2::zeros((width, width));
    let mut buffer = Array2::zeros((BLOCK.min(count), width));
    for (block, start) in rows.axis_chunks_iter(Axis(0), BLOCK).zip((first..).step_by(BLOCK)) {
        let mut centred = buffer.slice_mut(s![..block.nrows(), ..]);
        for ((out, row), index) in centred.rows_mut().into_iter().zip(block.rows()).zip(start..) {
            Zip::from(out).and(row).and(centre(index)).for_each(|out, &x, centre| *out = f64::from(x) - centre);
        }
        for from in (0..width).step_by(STRIP) {
            let to = width.min(from + STRIP);
            let (strip, before) = (centred.slice(s![.., from..to]), centred.slice(s![.., ..to]));
            general_mat_mul(1.0, &strip.t(), &before, 1.0, &mut sum.slice_mut(s![from..to, ..to]));
        }
    }
    sum
}

/// The lower-triangular `W` with `Wᵀ · W = (covariance + ridge · I)⁻¹`: the inverse of the Cholesky factor.
///
/// It works by halves, so nearly all of its time goes into matrix products. `ridge` is above 0.
pub fn whitening(covariance: ArrayView2<f64>, ridge: f64) -> Array2<f64> {
    let (width, half) = (covariance.nrows(), covariance.nrows() / 2);
    if width <= 1 {
        // Only rounding can make what remains of a variance negative.
        return covariance.mapv(|variance| (variance.max(0.0) + ridge).sqrt().recip());
    }
    let first = whitening(covariance.slice(s![..half, ..half]), ridge);
    let link = covariance.slice(s![half.., ..half]).dot(&first.t());
    let second = whitening((&covariance.slice(s![half.., half..]) - link.dot(&link.t())).view(), ridge);
    let mut whole = Array2::zeros((width, width));
    whole.slice_mut(s![half.., ..half]).assign(&-second.dot(&link).dot(&first));
    whole.slice_mut(s![..half, ..half]).assign(&first);
    whole.slice_mut(s![half.., half..]).assign(&second);
    whole
}

#[cfg(test)]
mod tests {
    use kinless_core::Seed;
    use rand::RngExt;

    use super::*;
    use crate::mean;

    #[test]
    fn whitening_inverts_a_covariance_that_matches_its_definition() {
        let mut rng = Seed(0).rng();
        // Enough rows to be halved, enough columns for two strips, and a constant column.
        let rows = Array2::from_shape_fn((4500, 70), |(_, column)| if column == 3 { 5.0 } else { rng.random::<f32>() });
        let centre = mean(rows.view());
        let got = covariance(rows.view(), |_| centre.view()).unwrap();
        let centred = rows.mapv(f64::from) - &centre;
        assert!((&got - centred.t().dot(&centred) / 4500.0).iter().all(|error| error.abs() < 1e-12));
        let white = whitening(got.view(), 1e-6);
        let identity = white.dot(&(got + 1e-6 * Array2::<f64>::eye(70))).dot(&white.t());
        assert!((identity - Array2::<f64>::eye(70)).iter().all(|error| error.abs() < 1e-9));
    }
}
