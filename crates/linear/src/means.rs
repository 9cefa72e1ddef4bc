//! The rows of each family, and their means.

use kinless_core::Family;
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use crate::distance;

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

/// Each group's mean, `[groups, width]`, and the distances of its own rows to it.
pub fn distances_to_means(rows: ArrayView2<f32>, groups: &[Vec<usize>]) -> (Array2<f64>, Vec<Vec<f64>>) {
    let means = means(rows, groups);
    let distances = |(mean, group): (usize, &Vec<usize>)| {
        group.iter().map(|&row| distance(rows.row(row), means.row(mean))).collect()
    };
    let distances = groups.par_iter().enumerate().map(distances).collect();
    (means, distances)
}
