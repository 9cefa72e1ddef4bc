//! A Gaussian mixture with one component per family, each with its own covariance.
//!
//! `novelty = -ln Σ π · N(x; μ, Σ)`, where `π` is a family's share of the training rows.
//! Every covariance gets the same ridge, so a family of one row is a narrow Gaussian.
//!
//! Mukhoti et al. 2023, arXiv:2102.11582.

use kinless_core::{Component, Detector, Error, Known, Need, Outputs, Result, Scorer, log_sum_exp};
use ndarray::Axis;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gaussians::{SHRINKAGE, check_shrinkage, ridge};
use crate::linear::rows_by_family;
use crate::{Gaussians, Space, Spread};

/// The most numbers in all covariances together: 2 GB of them.
const LARGEST: usize = 1 << 28;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Gmm {
    /// `embedding` or `inputs`.
    space: Space,
    /// The share of the mean variance that is added to every variance.
    shrinkage: f64,
}

impl Default for Gmm {
    fn default() -> Self {
        Self { space: Space::Embedding, shrinkage: SHRINKAGE }
    }
}

impl Component for Gmm {
    const NAME: &str = "gmm";
    const SUMMARY: &str = "The negated log-density under one Gaussian per family";
    const CITATION: &str = "Mukhoti et al. 2023, arXiv:2102.11582";

    fn check(&self) -> Result<()> {
        check_shrinkage(self.shrinkage)
    }
}

impl Detector for Gmm {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        self.space.needs()
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let (rows, families) = (self.space.of(known.train.outputs)?, known.train.outputs.families());
        if families * rows.ncols().pow(2) > LARGEST {
            let width = rows.ncols();
            return Err(Error::failed(format!(
                "{families} covariances of {width} columns pass 2 GB; try `mahalanobis`"
            )));
        }
        let groups = rows_by_family(known.train.labels, families);
        let measure = |group: &Vec<usize>| {
            Ok((group.len() as f64 / rows.nrows() as f64, Spread::overall(rows.select(Axis(0), group).view())?))
        };
        let spreads: Vec<(f64, Spread)> = groups.par_iter().map(measure).collect::<Result<_>>()?;
        let variance = spreads.iter().map(|(share, spread)| share * spread.variance()).sum();
        let ridge = ridge(self.shrinkage, variance);
        let components = spreads
            .into_par_iter()
            .map(|(share, spread)| (share.ln(), spread.gaussians(ridge).on(known.context)))
            .collect();
        Ok(Fitted { space: self.space, components })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    space: Space,
    /// Each family's `ln π` and Gaussian.
    components: Vec<(f64, Gaussians)>,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let rows = self.space.of(outputs)?;
        let mut log_density = vec![f64::NEG_INFINITY; rows.nrows()];
        for (log_share, gaussian) in &self.components {
            let peak = log_share + gaussian.log_peak();
            for (sum, squared) in log_density.iter_mut().zip(gaussian.nearest(rows)?) {
                *sum = log_sum_exp([*sum, peak - squared / 2.0].into_iter());
            }
        }
        Ok(log_density.into_iter().map(|sum| -sum).collect())
    }
}
