//! Leaf proximity: a known sample keeps landing in the same leaves as some training rows.
//!
//! Two rows' proximity is the share of trees in which they share a leaf. `novelty = 1 - mean proximity` over the `k`
//! closest training rows, or over all if there are fewer. With `log`, it is `-ln(mean proximity + 0.01)`.
//!
//! Breiman 2001, Random Forests.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use kinless_core::{Component, Detector, Error, Known, Need, Outputs, Result, Scorer};
use ndarray::Array1;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::same_size;
use crate::neighbours::check_k;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct LeafProximity {
    /// How many of the closest training rows count, from 1 to 10,000.
    k: usize,
    /// Take the logarithm. The order stays, but in a `fusion` the samples that are close to no row count for more.
    log: bool,
}

impl Default for LeafProximity {
    fn default() -> Self {
        Self { k: 10, log: false }
    }
}

impl Component for LeafProximity {
    const NAME: &str = "leaf-proximity";
    const SUMMARY: &str = "How seldom a sample shares leaves with its closest training rows";
    const CITATION: &str = "Breiman 2001, Random Forests";

    fn check(&self) -> Result<()> {
        check_k(self.k)
    }
}

impl Detector for LeafProximity {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Leaves]
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let leaves = known.train.outputs.leaves()?;
        let mut order: Vec<usize> = (0..leaves.nrows()).collect();
        order.par_sort_by(|&a, &b| {
            (known.train.labels[a].cmp(&known.train.labels[b])).then_with(|| leaves.row(a).iter().cmp(leaves.row(b)))
        });
        let tree = |tree| Members::new(&order.iter().map(|&row| leaves[[row, tree]]).collect::<Vec<_>>());
        Ok(Fitted {
            k: self.k.min(order.len()),
            log: self.log,
            rows: order.len(),
            trees: (0..leaves.ncols()).into_par_iter().map(tree).collect(),
        })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    k: usize,
    log: bool,
    rows: usize,
    trees: Vec<Members>,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let leaves = outputs.leaves()?;
        same_size("trees", self.trees.len(), leaves.ncols())?;
        if !self.trees.iter().all(|tree| tree.runs.iter().all(|&edge| edge as usize <= self.rows)) {
            return Err(Error::failed("the saved leaves are damaged; train the model again"));
        }
        let score = |steps: &mut Vec<i32>, row| {
            for (tree, &leaf) in self.trees.iter().zip(leaves.row(row)) {
                for &[start, end] in tree.runs_of(leaf as usize) {
                    steps[start as usize] += 1;
                    steps[end as usize] -= 1;
                }
            }
            let proximity = f64::from(sum_of_highest(steps, self.k)) / (self.k * self.trees.len()) as f64;
            if self.log { -(proximity + 0.01).ln() } else { 1.0 - proximity }
        };
        Ok((0..leaves.nrows()).into_par_iter().map_init(|| vec![0; self.rows + 1], score).collect())
    }
}

/// One tree's training rows by leaf. Alike rows are numbered side by side, so even a huge leaf is a few runs of them.
#[derive(Serialize, Deserialize)]
struct Members {
    /// Where each leaf's part of `runs` starts, and where the last one's ends.
    #[serde(with = "crate::packed")]
    starts: Array1<u32>,
    /// Pairs of a run's first row and the row after its last.
    #[serde(with = "crate::packed")]
    runs: Array1<u32>,
}

impl Members {
    fn new(leaves: &[u32]) -> Self {
        let mut by_leaf = vec![Vec::new(); leaves.iter().max().map_or(0, |&last| last as usize + 1)];
        leaves.chunk_by(u32::eq).fold(0, |start, run| {
            let end = start + run.len() as u32;
            by_leaf[run[0] as usize].extend([start, end]);
            end
        });
        let (mut starts, mut runs) = (vec![0], Vec::new());
        for edges in by_leaf {
            runs.extend(edges);
            starts.push(runs.len() as u32);
        }
        Self { starts: starts.into(), runs: runs.into() }
    }

    /// Empty for a leaf that no training row reached.
    fn runs_of(&self, leaf: usize) -> &[[u32; 2]] {
        let edges =
            || self.runs.as_slice()?.get(*self.starts.get(leaf)? as usize..*self.starts.get(leaf + 1)? as usize);
        edges().unwrap_or_default().as_chunks().0
    }
}

/// The sum of the `k` highest running totals of `steps`, which it resets to zeros.
fn sum_of_highest(steps: &mut [i32], k: usize) -> i32 {
    let mut highest = BinaryHeap::from(vec![Reverse(0); k]);
    let (mut total, mut lowest) = (0, 0);
    for step in steps {
        total += std::mem::take(step);
        if total > lowest {
            highest.push(Reverse(total));
            highest.pop();
            lowest = highest.peek().map_or(0, |it| it.0);
        }
    }
    highest.into_iter().map(|it| it.0).sum()
}
