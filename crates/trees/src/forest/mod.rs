//! Random forests (Breiman 2001) and extremely randomised trees (Geurts, Ernst and Wehenkel 2006).
//!
//! Each tree is grown on Gini impurity until its leaves are pure. A family's probability is its share of the leaf
//! that a row reaches, averaged over the trees.

mod best;
mod columns;
mod growth;
mod node;
mod out_of_bag;
mod random;
mod tree;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use kinless_core::{
    Archive, Classifier, Component, Context, Error, Family, Inputs, Model, Need, Outputs, Reads, Result, Rng, Seed,
    Training, ensure, log_share,
};
use kinless_encode::{Encoder, Encoding};
use ndarray::{Array2, ArrayView2};
use rand::RngExt;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{blends, blocks};
use best::BestCuts;
use growth::{Growth, Sample};
use random::RandomCuts;
use tree::Tree;

/// Extra trees that are grown before the columns are dealt into new bundles.
const TREES_PER_DEAL: usize = 20;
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
    /// Blends per training row. A blend lies midway between two rows of different families. They are grown as a
    /// class of their own, whose votes go to no family, which `max-logit` reads as novelty.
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
    /// The trees of `values`, which is `[labels.len(), width]`. Each label is below `classes`.
    fn grow(
        &self,
        values: Array2<f32>,
        labels: &[Family],
        classes: usize,
        seed: Seed,
        context: &dyn Context,
    ) -> Result<Vec<Tree>> {
        let growth = Growth::new(self, values.ncols(), labels, classes);
        let done = AtomicUsize::new(0);
        let several = |indices: Range<usize>, tree: &(dyn Fn(Vec<Sample>, Rng) -> Tree + Sync)| {
            let one = |index| {
                context.proceed()?;
                let tree = tree(growth.samples(&self.bag(labels.len(), seed, index)), seed.with(index).rng());
                context.progress(done.fetch_add(1, Ordering::Relaxed) + 1, self.trees);
                Ok(tree)
            };
            indices.into_par_iter().with_max_len(1).map(one).collect::<Result<Vec<Tree>>>()
        };
        if self.split == Split::Best {
            let cuts = BestCuts::new(&growth, values);
            return several(0..self.trees, &|samples, rng| cuts.tree(samples, rng));
        }
        let (mut cuts, mut rng) = (RandomCuts::new(&growth, values), seed.with("bundles").rng());
        let mut trees = Vec::new();
        for first in (0..self.trees).step_by(TREES_PER_DEAL) {
            cuts.deal(&mut rng);
            trees.extend(several(first..self.trees.min(first + TREES_PER_DEAL), &|own, rng| cuts.tree(own, rng))?);
        }
        Ok(trees)
    }

    /// How often that tree of the forest of `seed` draws each row.
    fn bag(&self, rows: usize, seed: Seed, tree: usize) -> Vec<u16> {
        let bootstrap = self.bootstrap.unwrap_or(self.split == Split::Best);
        let mut draws = vec![u16::from(!bootstrap); rows];
        if bootstrap {
            let mut rng = seed.with("bag").with(tree).rng();
            (0..rows).for_each(|_| draws[rng.random_range(0..rows)] += 1);
        }
        draws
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
        let trees = self.grow(values, &labels, families + 1, training.seed, training.context)?;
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
    fn block(&self, values: ArrayView2<f32>, needs: &[Need]) -> Outputs {
        let (rows, width) = values.dim();
        let values = values.to_slice().expect("an encoder yields row-major values");
        let mut leaves = Array2::zeros((self.trees.len(), rows));
        // The last class is that of the blends.
        let classes = self.families + 1;
        let mut shares = vec![0.0; rows * classes];
        for (tree, leaves) in self.trees.iter().zip(leaves.rows_mut()) {
            let leaves = leaves.into_slice().expect("the leaves are row-major");
            tree.descend(values, width, leaves);
            leaves.iter().zip(shares.chunks_mut(classes)).for_each(|(&leaf, shares)| tree.vote(leaf, shares));
        }
        // Among many families, few get a vote.
        let unvoted = log_share(0.0);
        let logits =
            Array2::from_shape_fn((rows, self.families), |(row, family)| match shares[row * classes + family] {
                0.0 => unvoted,
                share => log_share(share / self.trees.len() as f64),
            });
        Outputs { logits, leaves: needs.contains(&Need::Leaves).then(|| leaves.reversed_axes()), ..Outputs::default() }
    }
}

impl Model for Grown {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        blocks::outputs(&self.encoder, inputs, needs, |values| self.block(values, needs))
    }

    fn save(&self) -> Result<Archive> {
        let archive = Archive::default().with("encoder", &self.encoder)?.with("families", &self.families)?;
        let trees = self.trees.iter().enumerate();
        Ok(trees.fold(archive, |archive, (index, tree)| archive.with_bytes(&tree_entry(index), tree.to_bytes())))
    }
}
