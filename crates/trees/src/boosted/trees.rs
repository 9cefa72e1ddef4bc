//! One family's trees, in a form that sends many rows down at once.
//!
//! A tree is the list of its splits, in the order in which they were made. Every row starts in leaf 0, and the
//! `n`-th split moves some rows of one leaf to the new leaf `n`. That is one pass over a column of bytes, with no branch.

use fearless_simd::{Level, dispatch, prelude::*, u8x16};
use kinless_core::packed;
use ndarray::{Array1, ArrayView2};
use serde::{Deserialize, Serialize};

/// Rows of `leaf` whose bin in `column` is above `bin` move to a new leaf.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub leaf: u8,
    pub column: u32,
    pub bin: u8,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Trees {
    /// The log-odds before any tree.
    prior: f32,
    /// Each tree's number of splits. It has one leaf more.
    #[serde(with = "packed")]
    sizes: Array1<u8>,
    /// Each split's column.
    #[serde(with = "packed")]
    columns: Array1<u32>,
    /// Each split's leaf and bin.
    #[serde(with = "packed")]
    cuts: Array1<[u8; 2]>,
    /// What each leaf adds to the log-odds.
    #[serde(with = "packed")]
    values: Array1<f32>,
}

impl Trees {
    /// Each of `trees` is its splits and its leaves' values.
    pub fn new(prior: f32, trees: &[(Vec<Split>, Vec<f32>)]) -> Self {
        let splits = || trees.iter().flat_map(|(splits, _)| splits);
        Self {
            prior,
            sizes: trees.iter().map(|(splits, _)| splits.len() as u8).collect(),
            columns: splits().map(|split| split.column).collect(),
            cuts: splits().map(|split| [split.leaf, split.bin]).collect(),
            values: trees.iter().flat_map(|(_, values)| values).copied().collect(),
        }
    }

    /// Whether they are safe to apply to `width` columns, and then give finite log-odds.
    pub fn suit(&self, width: usize) -> bool {
        let splits: usize = self.sizes.iter().map(|&size| usize::from(size)).sum();
        [self.columns.len(), self.cuts.len(), self.values.len()] == [splits, splits, splits + self.sizes.len()]
            && self.columns.iter().all(|&column| (column as usize) < width)
            && self.values.iter().chain([&self.prior]).all(|value| value.abs() < 1e6)
    }

    /// Each row's log-odds of being of this family. `bins` is `[columns, rows]`.
    pub fn log_odds(&self, bins: ArrayView2<u8>) -> Vec<f32> {
        let (mut sums, mut leaves) = (vec![self.prior; bins.ncols()], vec![0; bins.ncols()]);
        let splits = self.columns.iter().zip(&self.cuts).map(|(&column, &[leaf, bin])| Split { leaf, column, bin });
        let (splits, values) = (Vec::from_iter(splits), self.values.as_slice().expect("they are contiguous"));
        let mut first = 0;
        for (tree, size) in self.sizes.iter().map(|&size| usize::from(size)).enumerate() {
            descend(&splits[first..first + size], bins, &mut leaves);
            update(&mut sums, &leaves, &values[first + tree..=first + tree + size], |sum, value| sum + value);
            first += size;
        }
        sums
    }
}

/// Writes each row's leaf. `bins` is `[columns, rows]`.
pub(super) fn descend(splits: &[Split], bins: ArrayView2<u8>, leaves: &mut [u8]) {
    let (rows, bins) = (bins.ncols(), bins.to_slice().expect("the bins are row-major"));
    dispatch!(Level::new(), _simd => descend_with_vectors(splits, bins, rows, leaves));
}

#[inline(always)]
fn descend_with_vectors(splits: &[Split], bins: &[u8], rows: usize, leaves: &mut [u8]) {
    leaves.fill(0);
    for (split, new) in splits.iter().copied().zip(1..=u8::MAX) {
        for (leaf, &bin) in leaves.iter_mut().zip(&bins[split.column as usize * rows..][..rows]) {
            // A leaf's number is below every later one's, and a maximum is a store that cannot become a branch.
            *leaf = (*leaf).max(if (*leaf == split.leaf) & (bin > split.bin) { new } else { 0 });
        }
    }
}

/// Joins each of `rows` with the one of `values` that its leaf numbers.
pub(super) fn update(rows: &mut [f32], leaves: &[u8], values: &[f32], join: impl Fn(f32, f32) -> f32) {
    dispatch!(Level::new(), simd => update_with_vectors(simd, rows, leaves, values, join));
}

/// Each of the four bytes of 16 values fits a vector, in which one shuffle looks up 16 rows.
#[inline(always)]
fn update_with_vectors<S: Simd>(
    simd: S,
    rows: &mut [f32],
    leaves: &[u8],
    values: &[f32],
    join: impl Fn(f32, f32) -> f32,
) {
    let mut done = 0;
    if values.len() <= 16 {
        let mut planes = [[0; 16]; 4];
        for (leaf, value) in values.iter().enumerate() {
            planes.iter_mut().zip(value.to_le_bytes()).for_each(|(plane, byte)| plane[leaf] = byte);
        }
        for (rows, leaves) in rows.as_chunks_mut::<16>().0.iter_mut().zip(leaves.as_chunks::<16>().0) {
            let (leaves, mut bytes) = (u8x16::load_array_ref(simd, leaves), [0; 64]);
            let mut found = [leaves; 4];
            for (found, plane) in found.iter_mut().zip(&planes) {
                *found = u8x16::load_array_ref(simd, plane).swizzle_dyn(leaves);
            }
            simd.store_four_interleaved_u8x16(found, &mut bytes);
            for (row, &bytes) in rows.iter_mut().zip(bytes.as_chunks().0) {
                *row = join(*row, f32::from_le_bytes(bytes));
            }
            done += 16;
        }
    }
    for (row, &leaf) in rows[done..].iter_mut().zip(&leaves[done..]) {
        *row = join(*row, values[usize::from(leaf)]);
    }
}

#[test]
fn vectors_look_up_the_same_values_as_single_rows() {
    for count in [1, 16, 17] {
        let values = Vec::from_iter((0..count).map(|leaf| f32::from(leaf).sin()));
        let (leaves, mut rows) = (Vec::from_iter((0..35).map(|row| row * 7 % count)), vec![2.0; 35]);
        update(&mut rows, &leaves, &values, |row, value| row * value);
        assert_eq!(rows, Vec::from_iter(leaves.iter().map(|&leaf| 2.0 * values[usize::from(leaf)])));
    }
}

#[test]
fn a_row_adds_the_value_of_its_leaf_in_each_tree() {
    let split = |leaf, column, bin| Split { leaf, column, bin };
    let trees = [(vec![split(0, 0, 1), split(1, 1, 0)], vec![1.0, 2.0, 4.0]), (Vec::new(), vec![8.0])];
    let trees = Trees::new(0.5, &trees);
    assert_eq!(trees.log_odds(ndarray::array![[1, 2, 2], [9, 0, 1]].view()), [9.5, 10.5, 12.5]);
    assert!(trees.suit(2) && !trees.suit(1));
}
