//! Linear algebra for detectors. Sums are in f64, and no result depends on the number of threads.

use kinless_core::{Error, Family, Result};
use linfa_linalg::eigh::{EigSort, EighInto};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Zip, s};
use rayon::prelude::*;

/// Rows in one matrix product.
const BLOCK: usize = 256;
/// A covariance of this width takes 512 MB.
const WIDEST: usize = 8192;

/// Refuses rows of another shape than the detector was fitted on. `what` is a plural, such as "columns".
pub fn same_size(what: &str, fitted: usize, given: usize) -> Result<()> {
    if fitted == given {
        Ok(())
    } else {
        Err(Error::failed(format!("the detector was fitted on {fitted} {what}, but was given {given}")))
    }
}

/// `each(index, row)` for every row, in parallel.
pub fn map_rows<T: Send>(rows: ArrayView2<f32>, each: impl Fn(usize, ArrayView1<f32>) -> T + Sync) -> Vec<T> {
    (0..rows.nrows()).into_par_iter().with_min_len(BLOCK).map(|index| each(index, rows.row(index))).collect()
}

/// `finish(matrix · prepare(row))` for every row, in parallel. `matrix` is `[outputs, width]`.
///
/// Every product has one padded shape, so a row's result has the same bits in any batch.
pub fn map_products<T: Send>(
    rows: ArrayView2<f32>,
    prepare: impl Fn(&mut [f64]) + Sync,
    matrix: ArrayView2<f64>,
    finish: impl Fn(&[f64]) -> T + Sync,
) -> Result<Vec<T>> {
    same_size("columns", matrix.ncols(), rows.ncols())?;
    let blocks: Vec<_> = rows.axis_chunks_iter(Axis(0), BLOCK).collect();
    let buffers = || (Array2::zeros((BLOCK, matrix.ncols())), Array2::zeros((BLOCK, matrix.nrows())));
    let results = blocks.into_par_iter().map_init(buffers, |(padded, products), block| {
        for (mut wide, row) in padded.rows_mut().into_iter().zip(block.rows()) {
            wide.zip_mut_with(&row, |wide, &value| *wide = f64::from(value));
            prepare(wide.into_slice().expect("the buffer is row-major"));
        }
        general_mat_mul(1.0, padded, &matrix.t(), 0.0, products);
        let products = products.rows().into_iter().take(block.nrows());
        products.map(|row| finish(row.to_slice().expect("the buffer is row-major"))).collect::<Vec<T>>()
    });
    Ok(results.flatten_iter().collect())
}

/// `Σ term(a, b)` in eight lanes, which vectorises and still fixes the order of the sum.
fn sum_pairs<A: Copy + Into<f64>, B: Copy + Into<f64>>(a: &[A], b: &[B], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| lanes[lane] += term(a[lane].into(), b[lane].into()));
    }
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a.into(), b.into()))).sum()
}

/// `a · b`.
pub fn dot<A: Copy + Into<f64>, B: Copy + Into<f64>>(a: &[A], b: &[B]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

/// `‖a - b‖²`.
pub fn squared_distance<A: Copy + Into<f64>, B: Copy + Into<f64>>(a: &[A], b: &[B]) -> f64 {
    sum_pairs(a, b, |a, b| (a - b) * (a - b))
}

/// `‖row - centre‖`.
pub fn distance(row: ArrayView1<f32>, centre: ArrayView1<f64>) -> f64 {
    match (row.as_slice(), centre.as_slice()) {
        (Some(row), Some(centre)) => squared_distance(row, centre).sqrt(),
        _ => squared_distance(&row.to_vec(), &centre.to_vec()).sqrt(),
    }
}

/// `‖row‖₁`.
pub fn absolute_sum(row: ArrayView1<f32>) -> f64 {
    row.iter().map(|&value| f64::from(value.abs())).sum()
}

/// A row-major copy with every row at length 1. A row of zeros stays as it is.
pub fn unit_rows(rows: ArrayView2<f32>) -> Array2<f32> {
    let mut unit = rows.as_standard_layout().into_owned();
    let values = unit.as_slice_mut().expect("the layout is standard");
    values.par_chunks_mut(rows.ncols().max(1)).with_min_len(BLOCK).for_each(|row| {
        let factor = dot(row, row).sqrt().max(f64::MIN_POSITIVE).recip();
        row.iter_mut().for_each(|value| *value = (f64::from(*value) * factor) as f32);
    });
    unit
}

/// The indices of each family's rows.
pub fn rows_by_family(labels: &[Family], families: usize) -> Vec<Vec<usize>> {
    let mut groups = vec![Vec::new(); families];
    labels.iter().enumerate().for_each(|(row, &family)| groups[family as usize].push(row));
    groups
}

/// `[groups, width]`: the mean of each group of row indices; zeros for an empty group.
pub fn means(rows: ArrayView2<f32>, groups: &[Vec<usize>]) -> Array2<f64> {
    let mut means = Array2::zeros((groups.len(), rows.ncols()));
    means.rows_mut().into_iter().zip(groups).par_bridge().for_each(|(mut mean, group)| {
        group.iter().for_each(|&row| mean.zip_mut_with(&rows.row(row), |sum, &value| *sum += f64::from(value)));
        mean /= group.len().max(1) as f64;
    });
    means
}

/// The mean of all rows.
pub fn mean(rows: ArrayView2<f32>) -> Array1<f64> {
    means(rows, &[(0..rows.nrows()).collect()]).remove_axis(Axis(0))
}

/// Each family's mean, `[families, width]`, and the distances of its own rows to it.
pub fn distances_to_means(rows: ArrayView2<f32>, labels: &[Family], families: usize) -> (Array2<f64>, Vec<Vec<f64>>) {
    let groups = rows_by_family(labels, families);
    let means = means(rows, &groups);
    let all = map_rows(rows, |index, row| distance(row, means.row(labels[index] as usize)));
    (means, groups.iter().map(|group| group.iter().map(|&row| all[row]).collect()).collect())
}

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

/// A symmetric matrix's eigenvalues in rising order, and its eigenvectors as columns.
pub fn eigen(symmetric: Array2<f64>) -> Result<(Array1<f64>, Array2<f64>)> {
    if !symmetric.iter().all(|value| value.is_finite()) {
        return Err(Error::failed("the classifier's outputs are not all finite"));
    }
    Ok(symmetric.eigh_into().map_err(Error::failed)?.sort_eig_asc())
}

/// The value below which `share` of `values` lie, interpolated as NumPy does; 0 if there are none. Reorders them.
pub fn quantile<T: Copy + Into<f64>>(values: &mut [T], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    let place = share * last as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(place as usize, |&a, &b| a.into().total_cmp(&b.into()));
    let low: f64 = low.into();
    let high = above.iter().map(|&value| value.into()).reduce(f64::min).unwrap_or(low);
    low + (high - low) * place.fract()
}

/// The point from `low` to `high`, both above 0, at which `too_high` turns true; the nearer end if it never turns.
pub fn bisect(mut low: f64, mut high: f64, too_high: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..30 {
        let middle = (low * high).sqrt();
        *(if too_high(middle) { &mut high } else { &mut low }) = middle;
    }
    low
}

#[cfg(test)]
mod tests {
    use kinless_core::Seed;
    use rand::RngExt;

    use super::*;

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

    #[test]
    fn quantiles_interpolate() {
        assert_eq!([0.0, 0.5, 0.75, 1.0].map(|share| quantile(&mut [8f32, 0., 4., 2.], share)), [0., 3., 5., 8.]);
    }
}
