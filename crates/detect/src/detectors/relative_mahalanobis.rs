//! Relative Mahalanobis distance: directions that tell no families apart only add noise, so cancel them.
//!
//! `novelty = min d²(x, family) - d²(x, background)`, where the background is one Gaussian over all training rows.
//!
//! Ren et al. 2021, arXiv:2106.09022.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gaussians::{SHRINKAGE, check_shrinkage, ridge};
use crate::{Gaussians, Space, Spread};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RelativeMahalanobis {
    /// `embedding` or `inputs`.
    space: Space,
    /// The share of the mean variance that is added to every variance.
    shrinkage: f64,
}

impl Default for RelativeMahalanobis {
    fn default() -> Self {
        Self { space: Space::Embedding, shrinkage: SHRINKAGE }
    }
}

impl Component for RelativeMahalanobis {
    const NAME: &str = "relative-mahalanobis";
    const SUMMARY: &str = "The Mahalanobis distance to the nearest family, less that to all of them";
    const CITATION: &str = "Ren et al. 2021, arXiv:2106.09022";

    fn check(&self) -> Result<()> {
        check_shrinkage(self.shrinkage)
    }
}

impl Detector for RelativeMahalanobis {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        self.space.needs()
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let rows = self.space.of(known.train.outputs)?;
        let within = Spread::within(rows, known.train.labels, known.train.outputs.families())?;
        // With one ridge for both, a direction in which nothing varies cancels exactly.
        let ridge = ridge(self.shrinkage, within.variance());
        let background = Spread::overall(rows)?.gaussians(ridge).on(known.context);
        Ok(Fitted { space: self.space, families: within.gaussians(ridge).on(known.context), background })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    space: Space,
    families: Gaussians,
    background: Gaussians,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let rows = self.space.of(outputs)?;
        let (families, background) = (self.families.nearest(rows)?, self.background.nearest(rows)?);
        Ok(families.iter().zip(background).map(|(family, background)| family - background).collect())
    }
}
