//! DICE: most of the head's weights only add noise, so keep those that contribute most on training rows.
//!
//! `novelty` is the energy of the head with every weight zeroed whose `weight · mean activation` is at or below
//! a percentile of all those products.
//!
//! Sun and Li 2022, arXiv:2111.09805.

use kinless_core::{Component, Detector, Head, Known, Need, Outputs, Result, Scorer};
use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::{mean, quantile};
use crate::shaping::{check_percentile, reshaped_energy};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Dice {
    /// The share of the head's weights that is dropped, up to 0.99.
    percentile: f64,
}

impl Default for Dice {
    fn default() -> Self {
        Self { percentile: 0.7 }
    }
}

impl Component for Dice {
    const NAME: &str = "dice";
    const SUMMARY: &str = "Energy from the head's most contributing weights";
    const CITATION: &str = "Sun and Li 2022, arXiv:2111.09805";

    fn check(&self) -> Result<()> {
        check_percentile(self.percentile)
    }
}

impl Detector for Dice {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Embedding, Need::Head]
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let train = known.train.outputs;
        let mut weight = train.head()?.weight.clone();
        let contributions = weight.mapv(f64::from) * mean(train.embedding()?);
        let cut = quantile(&mut contributions.flatten().to_vec(), self.percentile);
        weight.zip_mut_with(&contributions, |weight, &contribution| *weight *= f32::from(contribution > cut));
        Ok(Fitted { weight })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    /// `[families, width]`.
    #[serde(with = "crate::packed")]
    weight: Array2<f32>,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let head = Head { weight: self.weight.clone(), bias: outputs.head()?.bias.clone() };
        reshaped_energy(outputs.embedding()?, &head, |_| ())
    }
}
