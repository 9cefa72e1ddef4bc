//! The rows that share the most leaves with a sample, found without looking at the others.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ndarray::{Array1, ArrayView1, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Family;

/// A search among a forest's training rows. It keeps its scratch space from one sample to the next.
pub struct LeafSearch<'a> {
    trees: &'a [RowsByLeaf],
    /// By row: how many more leaves it shares with the sample than the row before it does.
    steps: Vec<i32>,
    /// One bit for each step that was written.
    touched: Vec<u64>,
    spans: Vec<&'a [[u32; 2]]>,
}

impl<'a> LeafSearch<'a> {
    /// A search among `rows` rows, which are all that `trees` name.
    pub fn new(trees: &'a [RowsByLeaf], rows: usize) -> Self {
        Self { trees, steps: vec![0; rows + 1], touched: vec![0; rows / 64 + 1], spans: Vec::new() }
    }

    /// Up to `k` rows that share a leaf with a sample, each with how many it shares: the most first, then the earliest.
    pub fn closest(&mut self, leaves: ArrayView1<u32>, k: usize) -> Vec<(u32, u32)> {
        let Self { trees, steps, touched, spans } = self;
        // Finding all spans first lets the processor overlap their memory reads.
        spans.clear();
        spans.extend(trees.iter().zip(leaves).map(|(tree, &leaf)| tree.runs_of(leaf as usize)));
        for &[start, end] in spans.iter().copied().flatten() {
            for (row, step) in [(start as usize, 1), (end as usize, -1)] {
                steps[row] += step;
                touched[row / 64] |= 1 << (row % 64);
            }
        }
        let mut best = BinaryHeap::with_capacity(k + 1);
        let (mut shared, mut from, mut to_beat) = (0, 0, 0);
        for (word, bits) in touched.iter_mut().enumerate() {
            while *bits != 0 {
                let to = word * 64 + bits.trailing_zeros() as usize;
                *bits &= *bits - 1;
                while shared > to_beat && from < to {
                    best.push((Reverse(shared), from as u32));
                    from += 1;
                    if best.len() > k {
                        best.pop();
                    }
                    to_beat = best.peek().filter(|_| best.len() == k).map_or(0, |worst| worst.0.0);
                }
                (shared, from) = (shared + std::mem::take(&mut steps[to]), to);
            }
        }
        best.into_sorted_vec().into_iter().map(|(Reverse(shared), row)| (row, shared as u32)).collect()
    }
}

/// One tree's rows by leaf. Where alike rows are numbered side by side, even a huge leaf is a few runs of them.
#[derive(Serialize, Deserialize)]
pub struct RowsByLeaf {
    /// Where each leaf's part of `runs` starts, and where the last one's ends.
    #[serde(with = "crate::packed")]
    starts: Array1<u32>,
    /// Pairs of a run's first row and the row after its last.
    #[serde(with = "crate::packed")]
    runs: Array1<u32>,
}

impl RowsByLeaf {
    /// An order of the rows of `leaves`, `[rows, trees]`, that puts alike ones side by side.
    pub fn order(leaves: ArrayView2<u32>, labels: &[Family]) -> Vec<usize> {
        let mut order: Vec<usize> = (0..leaves.nrows()).collect();
        order.par_sort_by(|&a, &b| labels[a].cmp(&labels[b]).then_with(|| leaves.row(a).iter().cmp(leaves.row(b))));
        order
    }

    /// From each row's leaf, best in [`RowsByLeaf::order`].
    pub fn new(leaves: &[u32]) -> Self {
        // A counting sort of the runs by leaf.
        let mut starts = vec![0; leaves.iter().max().map_or(0, |&last| last as usize + 1) + 1];
        leaves.chunk_by(u32::eq).for_each(|run| starts[run[0] as usize] += 2);
        let length = starts.iter_mut().fold(0, |start, size| start + std::mem::replace(size, start));
        let (mut next, mut runs) = (starts.clone(), vec![0; length as usize]);
        leaves.chunk_by(u32::eq).fold(0, |start, run| {
            let (place, end) = (&mut next[run[0] as usize], start + run.len() as u32);
            runs[*place as usize..][..2].copy_from_slice(&[start, end]);
            *place += 2;
            end
        });
        Self { starts: starts.into(), runs: runs.into() }
    }

    /// What [`RowsByLeaf::new`] was given for these `rows` rows.
    pub fn leaves(&self, rows: usize) -> Vec<u32> {
        let mut leaves = vec![0; rows];
        for leaf in 0..self.starts.len() {
            self.runs_of(leaf).iter().for_each(|&[start, end]| leaves[start as usize..end as usize].fill(leaf as u32));
        }
        leaves
    }

    /// Whether it names none but the first `rows` rows, as a damaged one may.
    pub fn is_within(&self, rows: usize) -> bool {
        self.runs.iter().all(|&edge| edge as usize <= rows)
    }

    /// Empty for a leaf that no row reached.
    fn runs_of(&self, leaf: usize) -> &[[u32; 2]] {
        let edges =
            || self.runs.as_slice()?.get(*self.starts.get(leaf)? as usize..*self.starts.get(leaf + 1)? as usize);
        edges().unwrap_or_default().as_chunks().0
    }
}

#[test]
fn the_search_equals_counting_shared_leaves() {
    use rand::RngExt;

    let mut rng = crate::Seed(0).rng();
    let leaves = ndarray::Array2::from_shape_fn((300, 9), |(_, tree)| rng.random_range(0..2 + tree as u32 * 9));
    let trees: Vec<_> = leaves.columns().into_iter().map(|it| RowsByLeaf::new(&it.to_vec()[..200])).collect();
    let mut search = LeafSearch::new(&trees, 200);
    for (sample, k) in leaves.rows().into_iter().zip([1, 7, 500].into_iter().cycle()) {
        let shared = |row: u32| leaves.row(row as usize).iter().zip(sample).filter(|(a, b)| a == b).count() as u32;
        let mut all: Vec<_> = (0..200).map(|row| (row, shared(row))).filter(|&(_, shared)| shared > 0).collect();
        all.sort_by_key(|&(_, shared)| Reverse(shared));
        all.truncate(k);
        assert_eq!(search.closest(sample, k), all);
    }
}
