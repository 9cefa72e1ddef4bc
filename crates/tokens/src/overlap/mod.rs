//! The family of the training sample that shares the most telling tokens.
//!
//! A token in `n` of `N` training rows and in `f` families weighs `(1 + ln((1 + N) / (1 + n))) / f^sharpness`, so what
//! a compiler puts into every program counts for little. With `W` the weight of a set, a sample `x` is as like a row `y` as
//! `s = W(x ∩ y) / (W(y)^⅔ · W(x)^⅓)`. A family's logit is `2 · say · (ln(0.01 + s) - neutral)` for its nearest row,
//! where `say = 1 - few / familiar tokens`, or 0 if that is negative. A family in which one row has a token counts for
//! only a part of `f`.

mod clues;
mod holdout;
mod index;
mod search;

use std::sync::OnceLock;

use kinless_core::{
    Archive, Classifier, Clue, Component, Context, Error, Family, Inputs, Model, Nearest, Need, Outputs, Reads, Result,
    TokenSet, Training, Verdict, ViewKind, ensure,
};
use kinless_detect::thinned;
use ndarray::{Array1, Array2};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use self::{
    holdout::Learnt,
    index::Index,
    search::{Comparison, Weights},
};
use crate::token_sets;

/// Similarities far below this are all alike.
const FLOOR: f32 = 0.01;
/// A family's probability goes with this power of its similarity.
const POWER: f32 = 2.0;
/// The width of the embedding.
const BUCKETS: usize = 256;

/// The classifier `tokens`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Overlap {
    /// A token's weight is divided by the number of families that hold it, to this power. The default is 2, or 1 or 0
    /// where that names held-out training rows clearly better.
    pub sharpness: Option<f32>,
    /// A sample with so few tokens that were seen in training, such as a packed file, gets the logit 0 for every family.
    /// One with twice as many gets half its logits. In an ensemble, that leaves such samples to the other members.
    pub few: usize,
    /// About this many training rows are kept at most, taken from the largest families first. It bounds the size of
    /// the model and the time to judge a sample.
    pub max_rows: usize,
    /// The view of the data to read, such as `evidence` or `record-evidence`. The default is the first that suits.
    pub view: Option<String>,
}

impl Default for Overlap {
    fn default() -> Self {
        Self { sharpness: None, few: 0, max_rows: 20_000, view: None }
    }
}

impl Component for Overlap {
    const NAME: &str = "tokens";
    const SUMMARY: &str = "The nearest training sample by the tokens that few families share";

    fn check(&self) -> Result<()> {
        ensure(self.sharpness.is_none_or(|power| (0.0..=4.0).contains(&power)), "sharpness", "from 0 to 4")?;
        ensure(self.max_rows >= 1, "max_rows", "at least 1")
    }
}

kinless_core::builds_itself!(Overlap as dyn Classifier);

impl Classifier for Overlap {
    fn reads(&self) -> Option<Reads> {
        Some(Reads { view: self.view.clone(), kinds: &[ViewKind::Tokens, ViewKind::Text] })
    }

    fn offers(&self) -> Vec<Need> {
        vec![Need::Embedding]
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        let labels = &training.train.labels;
        let mut places = thinned(labels, training.families.len(), self.max_rows, training.seed.with("kept"));
        places.shuffle(&mut training.seed.with("order").rng());
        places.sort_by_key(|&place| labels[place]);
        let sets = token_sets(&training.train.inputs.select(&places))?;
        let rows: Vec<(&TokenSet, Family)> = sets.iter().zip(places.iter().map(|&place| labels[place])).collect();
        let learnt = holdout::learn(&rows, self.sharpness, training.context)?;
        training.context.proceed()?;
        Ok(Box::new(Fitted::new(self, Index::new(rows.into_iter()), places, learnt)))
    }

    fn load(&self, archive: &Archive, _: &dyn Context) -> Result<Box<dyn Model>> {
        let (index, learnt) = (Index::of(archive.get("index")?)?, archive.get::<Learnt>("learnt")?);
        let places: Vec<usize> = archive.get("places")?;
        if places.len() != index.labels().len()
            || !(0.0..=4.0).contains(&learnt.sharpness)
            || !learnt.neutral.is_finite()
        {
            return Err(Error::failed("the saved state of `tokens` is damaged"));
        }
        Ok(Box::new(Fitted::new(self, index, places, learnt)))
    }
}

struct Fitted {
    index: Index,
    /// Where each of its rows stood among the training rows.
    places: Vec<usize>,
    learnt: Learnt,
    few: usize,
    weights: Weights,
    marks: OnceLock<Vec<Vec<u32>>>,
}

impl Fitted {
    fn new(settings: &Overlap, index: Index, places: Vec<usize>, learnt: Learnt) -> Self {
        let weights = Weights::new(&index, learnt.sharpness);
        Self { index, places, learnt, few: settings.few, weights, marks: OnceLock::new() }
    }

    /// From 0 to 1.
    fn say(&self, comparison: &Comparison) -> f32 {
        (1.0 - self.few as f32 / comparison.familiar.len().max(1) as f32).max(0.0)
    }

    fn logits(&self, set: &TokenSet) -> impl Iterator<Item = f32> {
        let comparison = self.weights.compare(&self.index, set);
        let factor = POWER * self.say(&comparison);
        comparison.by_family(&self.index).into_iter().map(move |it| factor * ((FLOOR + it).ln() - self.learnt.neutral))
    }

    /// The roots of the weights, new tokens' too, hashed with signs and at unit length. It keeps the sets' cosines.
    fn embedding(&self, set: &TokenSet) -> Array1<f32> {
        let mut sums = Array1::<f32>::zeros(BUCKETS);
        for token in set.iter() {
            let weight = self.index.number(token).map_or(self.weights.of_new, |number| self.weights.of(number));
            let hash = xxh3_64(token.as_bytes());
            sums[hash as usize % BUCKETS] += if hash >> 63 == 0 { weight.sqrt() } else { -weight.sqrt() };
        }
        let length = sums.dot(&sums).sqrt().max(f32::MIN_POSITIVE);
        sums / length
    }

    /// None for a sample whose tokens had no say.
    fn clues(&self, set: &TokenSet, (family, verdict): (Family, Verdict), most: usize) -> Vec<Clue> {
        let Self { index, weights, .. } = self;
        let comparison = weights.compare(index, set);
        match verdict {
            _ if self.say(&comparison) == 0.0 || family as usize >= index.families() => Vec::new(),
            Verdict::Known => clues::shared(index, weights, family, comparison, most),
            Verdict::Unknown => {
                let marks = &self.marks.get_or_init(|| clues::marks(index, weights))[family as usize];
                [clues::lacking(index, marks, set, family, most), clues::new(index, set, most)].concat()
            }
        }
    }
}

impl Model for Fitted {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        let sets = token_sets(inputs)?;
        let matrix = |width, values| Array2::from_shape_vec((sets.len(), width), values).expect("whole rows");
        let logits = matrix(self.index.families(), sets.par_iter().flat_map_iter(|set| self.logits(set)).collect());
        let embed = || matrix(BUCKETS, sets.par_iter().flat_map_iter(|set| self.embedding(set)).collect());
        Ok(Outputs { logits, embedding: needs.contains(&Need::Embedding).then(embed), ..Outputs::default() })
    }

    fn explain(&self, inputs: &Inputs, judged: &[(Family, Verdict)], most: usize) -> Result<Option<Vec<Vec<Clue>>>> {
        Ok(Some(
            token_sets(inputs)?.par_iter().zip(judged).map(|(set, &judged)| self.clues(set, judged, most)).collect(),
        ))
    }

    /// The distance is 1 less the similarity. A sample whose tokens had no say has no neighbours.
    fn nearest(&self, inputs: &Inputs, k: usize) -> Result<Option<Vec<Nearest>>> {
        let nearest = |set| {
            let comparison = self.weights.compare(&self.index, set);
            if self.say(&comparison) == 0.0 {
                return Nearest::new();
            }
            let distances = comparison.similarities.into_iter().map(|it| f64::from(1.0 - it));
            crate::nearest(self.places.iter().copied().zip(distances).collect(), k)
        };
        Ok(Some(token_sets(inputs)?.par_iter().map(nearest).collect()))
    }

    fn save(&self) -> Result<Archive> {
        Archive::default().with("index", self.index.saved())?.with("places", &self.places)?.with("learnt", &self.learnt)
    }
}
