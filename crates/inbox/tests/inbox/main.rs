//! Inboxes of generated families.

mod candidates;
mod together;

use kinless_core::{Family, Matrix, Rng};
use ndarray::Array2;
use rand::RngExt;

const WIDTH: usize = 8;

/// So many rows of each of these families, and each row's family. Family `f` is noise, with `lift` added to column `f`.
fn families(sizes: &[(Family, usize)], lift: f32, rng: &mut Rng) -> (Matrix, Vec<Family>) {
    let labels: Vec<Family> = sizes.iter().flat_map(|&(family, size)| vec![family; size]).collect();
    let value = |(row, column): (usize, usize)| rng.random::<f32>() + lift * f32::from(labels[row] as usize == column);
    (Array2::from_shape_fn((labels.len(), WIDTH), value).into(), labels)
}
