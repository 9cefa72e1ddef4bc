//! The rows that share the most leaves with a sample, found without looking at the others.

use std::cmp::Reverse;

use ndarray::{Array1, ArrayView1, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Family;

/// Rows that a search passes over together.
const GROUP: usize = 8;

/// A search among a forest's training rows. It keeps its scratch space from one sample to the next.
pub struct LeafSearch<'a> {
    trees: &'a [RowsByLeaf],
    /// By row: how many more leaves it shares with the sample than the row before it does.
    steps: Vec<[i32; GROUP]>,
    /// A 1 for each group of steps that was written. Unlike a bit, it is set without reading its neighbours.
    touched: Vec<[u8; 8]>,
    spans: Vec<&'a [[u32; 2]]>,
    most_runs: usize,
}

impl<'a> LeafSearch<'a> {
    /// A search among `rows` rows, which are all that `trees` name.
    pub fn new(trees: &'a [RowsByLeaf], rows: usize) -> Self {
        let groups = rows / GROUP + 1;
        Self {
            trees,
            steps: vec![[0; GROUP]; groups],
            touched: vec![[0; 8]; groups.div_ceil(8)],
            spans: Vec::new(),
            most_runs: usize::MAX,
        }
    }

    /// Counts only a sample's smallest leaves, until they hold this many runs of rows. That bounds the time of a
    /// search, and large leaves say the least about which row is closest.
    pub fn within(self, most_runs: usize) -> Self {
        Self { most_runs, ..self }
    }

    /// Up to `k` rows that share a leaf with a sample, each with how many it shares: the most first, then the earliest.
    pub fn closest(&mut self, leaves: ArrayView1<u32>, k: usize) -> Vec<(u32, u32)> {
        let Self { trees, steps, touched, spans, most_runs } = self;
        // Finding all spans first lets the processor overlap their memory reads.
        spans.clear();
        spans.extend(trees.iter().zip(leaves).map(|(tree, &leaf)| tree.runs_of(leaf as usize)));
        let mut runs: usize = spans.iter().map(|span| span.len()).sum();
        if runs > *most_runs {
            spans.sort_by_key(|span| span.len());
            while let Some(largest) = spans.pop_if(|largest| runs - largest.len() >= *most_runs) {
                runs -= largest.len();
            }
        }
        let (flat, marks) = (steps.as_flattened_mut(), touched.as_flattened_mut());
        for span in spans.iter() {
            for &[start, end] in *span {
                let (start, end) = (start as usize, end as usize);
                flat[start] += 1;
                flat[end] -= 1;
                (marks[start / GROUP], marks[end / GROUP]) = (1, 1);
            }
        }
        let mut best = Best { rows: Vec::new(), k, to_beat: 0 };
        let (mut shared, mut from) = (0, 0);
        for (word, marks) in touched.iter_mut().enumerate() {
            let mut bits = u64::from_le_bytes(std::mem::take(marks));
            while bits != 0 {
                let group = 8 * word + bits.trailing_zeros() as usize / 8;
                bits &= bits - 1;
                // The rows since the last step all share as many.
                while shared > best.to_beat && from < group * GROUP {
                    best.offer(from, shared);
                    from += 1;
                }
                for (row, step) in (group * GROUP..).zip(std::mem::take(&mut steps[group])) {
                    shared += step;
                    if shared > best.to_beat {
                        best.offer(row, shared);
                    }
                }
                from = (group + 1) * GROUP;
            }
        }
        best.trim();
        best.rows.sort_unstable();
        best.rows.into_iter().map(|(Reverse(shared), row)| (row, shared as u32)).collect()
    }
}

/// The `k` rows that share the most so far, and some that shared the most before them.
struct Best {
    rows: Vec<(Reverse<i32>, u32)>,
    k: usize,
    to_beat: i32,
}

impl Best {
    fn offer(&mut self, row: usize, shared: i32) {
        self.rows.push((Reverse(shared), row as u32));
        if self.rows.len() / 2 > self.k {
            self.trim();
        }
    }

    fn trim(&mut self) {
        if self.rows.len() > self.k {
            self.to_beat = self.rows.select_nth_unstable(self.k).1.0.0;
            self.rows.truncate(self.k);
        }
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
fn a_bounded_search_counts_the_smallest_leaves() {
    let trees = [[0, 1, 0, 1, 0], [0, 0, 1, 1, 1], [0, 1, 1, 0, 1]].map(|leaves| RowsByLeaf::new(&leaves));
    let closest = |runs| LeafSearch::new(&trees, 5).within(runs).closest(ndarray::aview1(&[0, 0, 0]), 9);
    assert_eq!((closest(1), closest(2)), (vec![(0, 1), (1, 1)], vec![(0, 2), (1, 1), (3, 1)]));
    assert_eq!(closest(4), [(0, 3), (1, 1), (2, 1), (3, 1), (4, 1)]);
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
