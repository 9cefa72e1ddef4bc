//! Leaf proximity: a known sample keeps landing in the same leaves as some training rows.
//!
//! Two rows' proximity is the share of trees in which they share a leaf. `novelty = 1 - mean proximity` over the `k`
//! closest training rows, or over all if there are fewer. With `log`, it is `-ln(mean proximity + 0.01)`.
//!
//! Breiman 2001, Random Forests.

use kinless_core::{Component, Detector, Error, Known, LeafSearch, Need, Outputs, Result, RowsByLeaf, Scorer};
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
        let order = RowsByLeaf::order(leaves, known.train.labels);
        let tree = |tree| RowsByLeaf::new(&order.iter().map(|&row| leaves[[row, tree]]).collect::<Vec<_>>());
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
    trees: Vec<RowsByLeaf>,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let leaves = outputs.leaves()?;
        same_size("trees", self.trees.len(), leaves.ncols())?;
        if !self.trees.iter().all(|tree| tree.is_within(self.rows)) {
            return Err(Error::failed("the saved leaves are damaged; train the model again"));
        }
        let score = |search: &mut LeafSearch, row| {
            let shared: u32 = search.closest(leaves.row(row), self.k).into_iter().map(|(_, shared)| shared).sum();
            let proximity = f64::from(shared) / (self.k * self.trees.len()) as f64;
            if self.log { -(proximity + 0.01).ln() } else { 1.0 - proximity }
        };
        Ok((0..leaves.nrows()).into_par_iter().map_init(|| LeafSearch::new(&self.trees, self.rows), score).collect())
    }
}
