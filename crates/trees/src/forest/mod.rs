//! Random forests (Breiman 2001) and extremely randomised trees (Geurts, Ernst and Wehenkel 2006).
//!
//! Each tree is grown on Gini impurity until its leaves are pure. A family's probability is its share of the leaf
//! that a row reaches, averaged over the trees.

mod best;
mod blends;
mod columns;
mod grow;
mod node;
mod random;
mod tree;

use std::sync::atomic::{AtomicUsize, Ordering};

use kinless_core::{
    Archive, Classifier, Component, Context, Error, Family, Inputs, Model, Need, Outputs, Reads, Result, Training,
    ensure, log_share,
};
use kinless_encode::{Encoder, Encoding};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use best::Ranked;
use columns::Feature;
use grow::Growth;
use random::Exact;
use tree::Tree;

/// Rows that go through each tree together. They stay in cache while the trees pass by.
const BLOCK: usize = 256;
/// Far above any real set. It keeps a damaged count from becoming an allocation.
const MOST_FAMILIES: usize = 1 << 20;

/// How a node's cut is chosen on each candidate feature.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Split {
    /// The best cut: a random forest.
    Best,
    /// A uniform cut within the node's range: extra trees.
    Random,
}

/// The classifier `forest`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Forest {
    /// How many trees, up to 10,000.
    pub trees: usize,
    /// `best` grows a random forest and `random` grows extra trees.
    pub split: Split,
    /// Features drawn at each node: a count, or a share below 1. The default is the square root of their number.
    pub features: Option<f64>,
    /// The fewest training rows in a leaf. A row that the bootstrap drew twice counts twice.
    pub min_leaf: u32,
    /// Grow each tree on rows drawn with replacement. The default is true for `best` and false for `random`.
    pub bootstrap: Option<bool>,
    /// Midpoints of rows from two families to grow as a class of their own, per training row. The votes that
    /// this class wins go to no family, which `max-logit` reads as novelty.
    pub blends: f64,
    /// The view of the data to read, such as `pe622`, `ember` or `opcodes`. The default is the first that suits.
    pub view: Option<String>,
    /// How inputs become a matrix.
    pub encoding: Encoding,
}

impl Default for Forest {
    fn default() -> Self {
        Self {
            trees: 200,
            split: Split::Best,
            features: None,
            min_leaf: 1,
            bootstrap: None,
            blends: 0.0,
            view: None,
            encoding: Encoding::default(),
        }
    }
}

impl Component for Forest {
    const NAME: &str = "forest";
    const SUMMARY: &str = "A random forest or extra trees, with vote shares and leaves";
    const CITATION: &str = "Breiman 2001, Random Forests; Geurts et al. 2006, Extremely Randomized Trees";

    fn check(&self) -> Result<()> {
        ensure((1..=10_000).contains(&self.trees), "trees", "from 1 to 10,000")?;
        let countable = |features: f64| features > 0.0 && (features < 1.0 || features.fract() == 0.0);
        ensure(self.features.is_none_or(countable), "features", "a whole number from 1, or a share between 0 and 1")?;
        ensure(self.min_leaf > 0, "min_leaf", "at least 1")?;
        ensure((0.0..=10.0).contains(&self.blends), "blends", "from 0 to 10")?;
        self.encoding.check().map_err(|error| error.under("encoding"))
    }
}

impl Forest {
    fn grow<F: Feature>(&self, growth: Growth<F>, training: Training) -> Vec<Tree> {
        let done = AtomicUsize::new(0);
        let grow = |index| {
            let tree = growth.tree(training.seed.with(index));
            training.context.progress(done.fetch_add(1, Ordering::Relaxed) + 1, self.trees);
            tree
        };
        (0..self.trees).into_par_iter().with_max_len(1).map(grow).collect()
    }
}

kinless_core::builds_itself!(Forest as dyn Classifier);

impl Classifier for Forest {
    fn reads(&self) -> Option<Reads> {
        Some(Reads { view: self.view.clone(), kinds: Encoding::KINDS })
    }

    fn offers(&self) -> Vec<Need> {
        vec![Need::Inputs, Need::Leaves]
    }

    fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        self.encoding.fingerprints(inputs)
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        let (encoder, mut values) = self.encoding.fit(&training.train.inputs)?;
        if values.is_empty() {
            return Err(Error::failed("a forest needs at least one training row and one feature"));
        }
        let families = training.families.len();
        let mut labels = training.train.labels.clone();
        let count = (self.blends * labels.len() as f64) as usize;
        blends::append(&mut values, &mut labels, count, families as Family, training.seed.with("blends"));
        let trees = match self.split {
            Split::Best => self.grow(Growth::<Ranked>::new(self, values, &labels, families + 1), training),
            Split::Random => self.grow(Growth::<Exact>::new(self, values, &labels, families + 1), training),
        };
        Ok(Box::new(Grown { encoder, families, trees }))
    }

    fn load(&self, archive: &Archive, _: &dyn Context) -> Result<Box<dyn Model>> {
        let encoder: Encoder = archive.get("encoder")?;
        let families: usize = archive.get("families")?;
        if !(1..=MOST_FAMILIES).contains(&families) || encoder.width() == 0 {
            return Err(tree::damaged());
        }
        let read = |index| Tree::from_bytes(archive.bytes(&tree_entry(index))?, encoder.width(), families + 1);
        let trees: Vec<Tree> = (0..self.trees).into_par_iter().map(read).collect::<Result<_>>()?;
        Ok(Box::new(Grown { encoder, families, trees }))
    }
}

fn tree_entry(index: usize) -> String {
    format!("trees/{index}")
}

struct Grown {
    encoder: Encoder,
    families: usize,
    trees: Vec<Tree>,
}

impl Grown {
    /// Fills in the logits, `[rows, families]`, and returns the leaves, `[trees, rows]`.
    fn vote(&self, rows: ArrayView2<f32>, logits: &mut [f32]) -> Array2<u32> {
        let values = rows.to_slice().expect("an encoder yields row-major values");
        let mut leaves = vec![0; self.trees.len() * rows.nrows()];
        // The last class is that of the blends.
        let classes = self.families + 1;
        let mut shares = vec![0.0; rows.nrows() * classes];
        for (tree, leaves) in self.trees.iter().zip(leaves.chunks_mut(rows.nrows())) {
            tree.descend(values, rows.ncols(), leaves);
            leaves.iter().zip(shares.chunks_mut(classes)).for_each(|(&leaf, shares)| tree.vote(leaf, shares));
        }
        for (logit, share) in logits.iter_mut().zip(shares.chunks(classes).flat_map(|shares| &shares[..self.families]))
        {
            *logit = log_share(share / self.trees.len() as f64);
        }
        Array2::from_shape_vec((self.trees.len(), rows.nrows()), leaves).expect("one leaf per tree and row")
    }
}

impl Model for Grown {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        let (rows, wants_inputs, wants_leaves) =
            (inputs.len(), needs.contains(&Need::Inputs), needs.contains(&Need::Leaves));
        // What nobody needs has no columns.
        let mut scaled = Array2::zeros((rows, if wants_inputs { self.encoder.width() } else { 0 }));
        let mut leaves = Array2::zeros((rows, if wants_leaves { self.trees.len() } else { 0 }));
        let mut logits = Array2::zeros((rows, self.families));
        let blocks: Vec<_> = (logits.axis_chunks_iter_mut(Axis(0), BLOCK))
            .zip(scaled.axis_chunks_iter_mut(Axis(0), BLOCK))
            .zip(leaves.axis_chunks_iter_mut(Axis(0), BLOCK))
            .collect();
        blocks.into_par_iter().enumerate().try_for_each(|(block, ((logits, mut scaled), mut leaves))| {
            let rows: Vec<usize> = (block * BLOCK..).take(logits.nrows()).collect();
            let values = self.encoder.encode(&inputs.select(&rows))?;
            let reached = self.vote(values.view(), logits.into_slice().expect("the logits are row-major"));
            if wants_inputs {
                scaled.assign(&values);
            }
            if wants_leaves {
                leaves.assign(&reached.t());
            }
            Ok::<_, Error>(())
        })?;
        let (inputs, leaves) = (wants_inputs.then_some(scaled), wants_leaves.then_some(leaves));
        Ok(Outputs { logits, inputs, leaves, ..Outputs::default() })
    }

    fn save(&self) -> Result<Archive> {
        let archive = Archive::default().with("encoder", &self.encoder)?.with("families", &self.families)?;
        let trees = self.trees.iter().enumerate();
        Ok(trees.fold(archive, |archive, (index, tree)| archive.with_bytes(&tree_entry(index), tree.to_bytes())))
    }
}
