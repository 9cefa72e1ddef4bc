//! Eigenvectors and principal components.

use kinless_core::{Error, Result};
use linfa_linalg::eigh::{EigSort, EighInto};
use ndarray::{Array1, Array2, ArrayView2, s};

use crate::{covariance, map_products, mean};

/// A symmetric matrix's eigenvalues in rising order, and its eigenvectors as columns.
pub fn eigen(symmetric: Array2<f64>) -> Result<(Array1<f64>, Array2<f64>)> {
    if !symmetric.iter().all(|value| value.is_finite()) {
        return Err(Error::failed("the classifier's outputs are not all finite"));
    }
    Ok(symmetric.eigh_into().map_err(Error::failed)?.sort_eig_asc())
}

/// `[rows, count]`: where the centred rows lie along their directions of greatest variance, the greatest first.
/// Beyond the rows' width come zeros. The time grows with the cube of the width.
pub fn principal_components(rows: ArrayView2<f32>, count: usize) -> Result<Array2<f64>> {
    let (centre, kept) = (mean(rows), count.min(rows.ncols()));
    let (_, directions) = eigen(covariance(rows, |_| centre.view())?)?;
    let mut basis = Array2::zeros((count, rows.ncols()));
    basis.slice_mut(s![..kept, ..]).assign(&directions.slice(s![.., rows.ncols() - kept..;-1]).t());
    let centred = |row: &mut [f64]| row.iter_mut().zip(&centre).for_each(|(value, centre)| *value -= centre);
    let places = map_products(rows, centred, basis.view(), <[f64]>::to_vec)?.concat();
    Ok(Array2::from_shape_vec((rows.nrows(), count), places).expect("`count` values a row"))
}

#[test]
fn the_first_component_follows_the_long_side() {
    // About (10, 10): five either way along (0.6, 0.8), and one either way across it.
    let rows = ndarray::array![[13., 14.], [7., 6.], [10.8, 9.4], [9.2, 10.6]];
    let expected = ndarray::array![[5., 0., 0.], [5., 0., 0.], [0., 1., 0.], [0., 1., 0.]];
    let places = principal_components(rows.view(), 3).unwrap();
    assert!((places.abs() - expected).iter().all(|error| error.abs() < 1e-5), "{places}");
}
