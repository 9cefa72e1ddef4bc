//! Mahalanobis distance: model the families as Gaussians with one covariance, and measure the way to the nearest.
//!
//! `novelty = min √((x - μ)ᵀ Σ⁻¹ (x - μ))` over the families' means `μ`.
//!
//! Lee et al. 2018, arXiv:1807.03888.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer};
use ndarray::{CowArray, Ix2};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gaussians::{SHRINKAGE, check_shrinkage, ridge};
use crate::linear::unit_rows;
use crate::{Gaussians, Space, Spread};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mahalanobis {
    /// `embedding` or `inputs`.
    space: Space,
    /// Scale every row to length 1 first.
    normalise: bool,
    /// The share of the mean variance that is added to every variance.
    shrinkage: f64,
}

impl Default for Mahalanobis {
    fn default() -> Self {
        Self { space: Space::Embedding, normalise: false, shrinkage: SHRINKAGE }
    }
}

impl Component for Mahalanobis {
    const NAME: &str = "mahalanobis";
    const SUMMARY: &str = "The Mahalanobis distance to the nearest family's mean";
    const CITATION: &str = "Lee et al. 2018, arXiv:1807.03888";

    fn check(&self) -> Result<()> {
        check_shrinkage(self.shrinkage)
    }
}

impl Detector for Mahalanobis {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        self.space.needs()
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let train = known.train;
        let spread = Spread::within(self.rows(train.outputs)?.view(), train.labels, train.outputs.families())?;
        let families = spread.gaussians(ridge(self.shrinkage, spread.variance())).on(known.context);
        Ok(Fitted { settings: self.clone(), families })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    settings: Mahalanobis,
    families: Gaussians,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        Ok(self.families.nearest(self.settings.rows(outputs)?.view())?.into_iter().map(f64::sqrt).collect())
    }
}

impl Mahalanobis {
    fn rows<'a>(&self, outputs: &'a Outputs) -> Result<CowArray<'a, f32, Ix2>> {
        let rows = self.space.of(outputs)?;
        Ok(if self.normalise { unit_rows(rows).into() } else { rows.into() })
    }
}
