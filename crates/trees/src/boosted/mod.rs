//! Gradient-boosted trees (Friedman 2001), grown leaf by leaf on histograms, as in LightGBM (Ke et al. 2017).
//!
//! Each family has trees of its own, which tell it from all the others under the logistic loss. Its logit is their
//! sum: the log-odds that a sample belongs to it. So a sample can be unlike every family, which `max-logit` reads.
//!
//! A tree is fitted on a sample of the rows, each drawn in proportion to its gradient (Ibragimov and Gusev
//! 2019). The sample grows with the family's size, so a round costs about the same however many families share the rows.

mod bins;
mod family;
mod histogram;
mod trees;

use std::sync::atomic::{AtomicUsize, Ordering};

use kinless_core::{
    Archive, Classifier, Component, Context, Error, Family, Inputs, Model, Need, Outputs, Reads, Result, Training,
    ensure,
};
use kinless_encode::{Encoder, Encoding};
use ndarray::{Array2, ArrayView1, ArrayView2};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{blocks, synthetic};
use bins::{Binned, Bins};
use trees::Trees;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BoostedTrees {
    /// Trees for each family, up to 10,000.
    rounds: usize,
    /// The learning rate, which scales each tree's values. Above 0 and at most 1.
    rate: f32,
    /// The most leaves in a tree, from 2 to 256. A family of `n` rows gets at most `4 + n / 8`.
    leaves: usize,
    /// The share of the columns that each tree may cut. Of more than 2,048, a family uses those that set it apart most.
    features: f64,
    /// The most ranges that a column's values are sorted into, from 2 to 256. Cuts fall between them.
    bins: usize,
    /// Rows that a tree is fitted on, for each row of its family. 256 more are always drawn.
    sample: f32,
    /// The L2 penalty on the leaves' values.
    l2: f32,
    /// Blends per training row, as in `forest`. They belong to no family.
    blends: f64,
    /// The view of the data to read, such as `pe622`, `ember` or `opcodes`. The default is the first that suits.
    view: Option<String>,
    /// How inputs become a matrix.
    encoding: Encoding,
}

impl Default for BoostedTrees {
    fn default() -> Self {
        Self {
            rounds: 100,
            rate: 0.15,
            leaves: 16,
            features: 0.2,
            bins: 64,
            sample: 2.0,
            l2: 0.3,
            blends: 0.0,
            view: None,
            encoding: Encoding::default(),
        }
    }
}

impl Component for BoostedTrees {
    const NAME: &str = "boosted-trees";
    const SUMMARY: &str = "Gradient-boosted trees, for each family against the rest";
    const CITATION: &str = "Friedman 2001, Greedy Function Approximation; Ke et al. 2017, LightGBM";

    fn check(&self) -> Result<()> {
        ensure((1..=10_000).contains(&self.rounds), "rounds", "from 1 to 10,000")?;
        ensure(self.rate > 0.0 && self.rate <= 1.0, "rate", "above 0 and at most 1")?;
        ensure((2..=256).contains(&self.leaves), "leaves", "from 2 to 256")?;
        ensure(self.features > 0.0 && self.features <= 1.0, "features", "above 0 and at most 1")?;
        ensure((2..=256).contains(&self.bins), "bins", "from 2 to 256")?;
        ensure((0.0..=1e6).contains(&self.sample), "sample", "from 0 to 1,000,000")?;
        ensure((1e-3..=1e6).contains(&self.l2), "l2", "from 0.001 to 1,000,000")?;
        ensure((0.0..=10.0).contains(&self.blends), "blends", "from 0 to 10")?;
        self.encoding.check().map_err(|error| error.under("encoding"))
    }
}

kinless_core::builds_itself!(BoostedTrees as dyn Classifier);

impl Classifier for BoostedTrees {
    fn reads(&self) -> Option<Reads> {
        Some(Reads { view: self.view.clone(), kinds: Encoding::KINDS })
    }

    fn offers(&self) -> Vec<Need> {
        vec![Need::Inputs]
    }

    fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        self.encoding.fingerprints(inputs)
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        let (encoder, mut values) = self.encoding.fit(&training.train.inputs)?;
        if values.is_empty() {
            return Err(Error::failed("boosted trees need at least one training row and one feature"));
        }
        let count = training.families.len();
        let bins = Bins::fit(values.view(), self.bins, training.seed.with("bins"));
        let mut labels = training.train.labels.clone();
        let seed = training.seed.with("blends");
        synthetic::append(synthetic::blend, self.blends, &mut values, &mut labels, count as Family, seed);
        let rows = Binned::new(&bins, values, &labels);
        let done = AtomicUsize::new(0);
        let boost = |family| {
            let trees = family::boost(self, &rows, family as Family, training.seed.with(family), training.context)?;
            training.context.progress(done.fetch_add(1, Ordering::Relaxed) + 1, count);
            Ok(trees)
        };
        let families = (0..count).into_par_iter().with_max_len(1).map(boost).collect::<Result<_>>()?;
        Ok(Box::new(Boosted { encoder, bins, families }))
    }

    fn load(&self, archive: &Archive, _: &dyn Context) -> Result<Box<dyn Model>> {
        let model =
            Boosted { encoder: archive.get("encoder")?, bins: archive.get("bins")?, families: archive.get("trees")? };
        let width = model.encoder.width();
        if !model.bins.suit(width) || model.families.is_empty() || !model.families.iter().all(|it| it.suit(width)) {
            return Err(Error::failed("the saved boosted trees are damaged; train the model again"));
        }
        Ok(Box::new(model))
    }
}

struct Boosted {
    encoder: Encoder,
    bins: Bins,
    families: Vec<Trees>,
}

impl Boosted {
    fn block(&self, values: ArrayView2<f32>) -> Outputs {
        let columns = self.bins.columns(values);
        let mut logits = Array2::zeros((values.nrows(), self.families.len()));
        for (trees, mut logits) in self.families.iter().zip(logits.columns_mut()) {
            logits.assign(&ArrayView1::from(&trees.log_odds(columns.view())));
        }
        Outputs { logits, ..Outputs::default() }
    }
}

impl Model for Boosted {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        blocks::outputs(&self.encoder, inputs, needs, |values| self.block(values))
    }

    fn save(&self) -> Result<Archive> {
        Archive::default().with("encoder", &self.encoder)?.with("bins", &self.bins)?.with("trees", &self.families)
    }
}
