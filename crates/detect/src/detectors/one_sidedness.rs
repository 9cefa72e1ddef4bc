//! One-sidedness: a known sample has training rows all around it, and a novel one has them all to one side.
//!
//! `novelty = ‖mean direction to the k nearest training rows‖²`, from 0 to 1. It has no unit, so it judges a tight
//! family and a loose one alike, and it fails on other samples than distances do.
//!
//! The idea of reading angles is from Kriegel, Schubert and Zimek 2008 (KDD); this score is ours.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::squared_distance;
use crate::{Metric, Neighbour, Neighbours, Space};

/// Added to a step's length before dividing by it, so that a near copy points nowhere.
const NEAR: f64 = 0.003;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OneSidedness {
    /// `embedding` or `inputs`. Every row is scaled to length 1 first.
    space: Space,
    /// How many neighbours count, from 2 to 200.
    k: usize,
}

impl Default for OneSidedness {
    fn default() -> Self {
        Self { space: Space::Inputs, k: 8 }
    }
}

impl Component for OneSidedness {
    const NAME: &str = "one-sidedness";
    const SUMMARY: &str = "How far a sample's nearest training rows all lie in one direction";

    fn check(&self) -> Result<()> {
        ensure((2..=200).contains(&self.k), "k", "from 2 to 200")
    }
}

impl Detector for OneSidedness {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        self.space.needs()
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let rows = Neighbours::new(self.space.of(known.train.outputs)?, Metric::Normalised).on(known.context);
        Ok(Fitted { settings: self.clone(), rows })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    settings: OneSidedness,
    rows: Neighbours,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        // The product of two directions, by the law of cosines.
        let product = |a: &Neighbour, b: &Neighbour| {
            let apart = squared_distance(self.rows.row(a.row), self.rows.row(b.row));
            (a.distance.powi(2) + b.distance.powi(2) - apart) / (2.0 * (a.distance + NEAR) * (b.distance + NEAR))
        };
        self.rows.map_nearest(self.settings.space.of(outputs)?, self.settings.k, |nearest| {
            let with_earlier =
                |(index, a)| nearest[..index].iter().map(|b| 2.0 * product(a, b)).sum::<f64>() + product(a, a);
            nearest.iter().enumerate().map(with_earlier).sum::<f64>() / nearest.len().pow(2) as f64
        })
    }
}
