//! ASH: keep only a sample's strongest activations, which hurts novel samples more than known ones.
//!
//! `novelty` is the energy of the head on the pruned embedding. With `s` the sum of all activations and `s'` that of the
//! kept ones, these are multiplied by `exp(s / s')`, left as they are, or all set to the same share of `s`.
//!
//! Djurisic et al. 2023, arXiv:2209.09858.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::shaping::{Strongest, check_percentile, reshaped_energy};

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Variant {
    Scale,
    Prune,
    Binarise,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ash {
    /// `scale`, `prune` or `binarise`: ASH-S, ASH-P or ASH-B.
    variant: Variant,
    /// The share of a sample's activations that is dropped, up to 0.99.
    percentile: f64,
}

impl Default for Ash {
    fn default() -> Self {
        Self { variant: Variant::Scale, percentile: 0.65 }
    }
}

impl Component for Ash {
    const NAME: &str = "ash";
    const SUMMARY: &str = "Energy after pruning a sample's weaker activations";
    const CITATION: &str = "Djurisic et al. 2023, arXiv:2209.09858";

    fn check(&self) -> Result<()> {
        check_percentile(self.percentile)
    }
}

impl Detector for Ash {
    type Fitted = Self;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Embedding, Need::Head]
    }

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Scorer for Ash {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        reshaped_energy(outputs.embedding()?, outputs.head()?, |row| {
            let strongest = Strongest::of(row, self.percentile);
            let (factor, level) = match self.variant {
                Variant::Scale => (strongest.sharpening, 0.0),
                Variant::Prune => (1.0, 0.0),
                Variant::Binarise => (0.0, strongest.total / strongest.kept as f64),
            };
            let (kept, dropped) = strongest.order.split_at(strongest.kept);
            kept.iter().for_each(|&unit| row[unit] = row[unit] * factor + level);
            dropped.iter().for_each(|&unit| row[unit] = 0.0);
        })
    }
}
