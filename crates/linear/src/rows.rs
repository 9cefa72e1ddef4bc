//! Work on every row of a matrix, in parallel.

use kinless_core::{Error, Result};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

/// Rows in one matrix product.
pub(crate) const BLOCK: usize = 256;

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
