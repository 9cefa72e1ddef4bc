//! Random forests (Breiman 2001) and extremely randomised trees (Geurts, Ernst and Wehenkel 2006).
//!
//! Each tree is grown on Gini impurity until its leaves are pure. A family's probability is its share of the leaf
//! that a row reaches, averaged over the trees.

mod best;
mod columns;
mod grown;
mod growth;
mod neighbours;
mod node;
mod out_of_bag;
mod random;
mod rounded;
mod tree;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use kinless_core::{
    Archive, Classifier, Component, Context, Error, Family, Inputs, Model, Need, Reads, Result, Rng, Seed, Training,
    ensure,
};
use kinless_encode::Encoding;
use ndarray::Array2;
use rand::RngExt;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::synthetic;
use best::BestCuts;
use grown::Grown;
use growth::{Growth, Sample};
use neighbours::Neighbours;
use random::RandomCuts;
use rounded::Grid;
use tree::Tree;

/// Extra trees that are grown before the columns are dealt into new bundles.
const TREES_PER_DEAL: usize = 20;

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
    /// The most features drawn at a node, which bounds the time that a very wide table takes.
    pub features_cap: Option<usize>,
    /// With `split = "random"`, a larger node chooses its cut on at most this many of its rows, which bounds the time
    /// that a long table takes.
    pub node_rows: Option<usize>,
    /// The fewest training rows in a leaf. A row that the bootstrap drew twice counts twice.
    pub min_leaf: u32,
    /// Grow each tree on rows drawn with replacement. The default is true for `best` and false for `random`.
    pub bootstrap: Option<bool>,
    /// Blends per training row. A blend lies midway between two rows of different families. They are grown as a
    /// class of their own, whose votes go to no family, which `max-logit` reads as novelty.
    pub blends: f64,
    /// Crossovers per training row, which join that class. Each takes every value from one of two rows of different
    /// families, at random.
    #[serde(default)]
    pub crossovers: f64,
    /// Keep the training rows, and measure each sample against this many of them: those that share the most leaves
    /// with it. `forest-neighbours` reads the distances.
    #[serde(default)]
    pub neighbours: usize,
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
            features_cap: None,
            node_rows: None,
            min_leaf: 1,
            bootstrap: None,
            blends: 0.0,
            crossovers: 0.0,
            neighbours: 0,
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
        ensure((0.0..=10.0).contains(&self.crossovers), "crossovers", "from 0 to 10")?;
        ensure(self.features_cap != Some(0), "features_cap", "at least 1")?;
        ensure(self.node_rows.is_none_or(|rows| rows >= 2), "node_rows", "at least 2")?;
        let random = self.node_rows.is_none() || self.split == Split::Random;
        ensure(random, "node_rows", "left out, unless `split` is `random`")?;
        ensure(self.neighbours <= 10_000, "neighbours", "at most 10,000")?;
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
        [Need::Inputs, Need::Leaves].into_iter().chain((self.neighbours > 0).then_some(Need::Distances)).collect()
    }

    fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        self.encoding.fingerprints(inputs)
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        let (encoder, mut values) = self.encoding.fit(&training.train.inputs)?;
        if values.is_empty() {
            return Err(Error::failed("a forest needs at least one training row and one feature"));
        }
        let grid = (self.neighbours > 0).then(|| Grid::fit(values.view()));
        let rounded = grid.map(|grid| (grid.bytes(values.view()), grid));
        let (families, mut labels, seed) = (training.families.len(), training.train.labels.clone(), training.seed);
        let mut append = |child, share, name: &str| {
            synthetic::append(child, share, &mut values, &mut labels, families as Family, seed.with(name));
        };
        append(synthetic::blend as synthetic::Child, self.blends, "blends");
        append(synthetic::crossover, self.crossovers, "crossovers");
        let trees = self.grow(values, &labels, families + 1, seed, training.context)?;
        let mut grown = Grown { encoder, families, trees, neighbours: None };
        if let Some((rows, grid)) = rounded {
            let leaves = grown.searched_leaves(&training.train.inputs)?;
            grown.neighbours =
                Some(Neighbours::new(self.neighbours, grid, rows, leaves.view(), &training.train.labels));
        }
        Ok(Box::new(grown))
    }

    fn load(&self, archive: &Archive, _: &dyn Context) -> Result<Box<dyn Model>> {
        Ok(Box::new(Grown::load(self, archive)?))
    }
}
