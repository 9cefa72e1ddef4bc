//! Forest neighbours: a novel sample is far even from the training rows that a forest sorts with it.
//!
//! A forest with `neighbours` finds the rows that share the most leaves with a sample. `nearest` is the distance to
//! the closest of them, with every row scaled to length 1. `patchwork` lets each column pick its own closest
//! neighbour: `√Σ min |value - neighbour's value|`. It forgives a sample that mixes the traits of its relatives, and
//! counts only what none of them has. That score is ours.

use kinless_core::{Component, Detector, Distances, Known, Need, Outputs, Result, Scorer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ForestNeighbours {
    /// `nearest` or `patchwork`.
    distance: Distance,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Distance {
    #[default]
    Nearest,
    Patchwork,
}

impl Component for ForestNeighbours {
    const NAME: &str = "forest-neighbours";
    const SUMMARY: &str = "The distance from the training rows that share the most leaves with a sample";
}

impl Detector for ForestNeighbours {
    type Fitted = Self;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Distances]
    }

    fn uses_training(&self) -> bool {
        false
    }

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Scorer for ForestNeighbours {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let score = |distances: &Distances| match self.distance {
            Distance::Nearest => distances.nearest.into(),
            Distance::Patchwork => distances.patchwork.into(),
        };
        Ok(outputs.distances()?.iter().map(score).collect())
    }
}
