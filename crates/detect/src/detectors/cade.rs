//! CADE's drift score: families differ in tightness, so judge a distance by the family's own deviations.
//!
//! `novelty = min |d - median| / MAD` over the families. `d` is the distance to a family's mean; the median and the
//! median absolute deviation (times 1.4826) are those of its training rows. A family whose MAD is 0 takes that of all
//! families together.
//!
//! Yang et al. 2021, USENIX Security.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer};
use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Space;
use crate::linear::{distance, distances_to_means, map_rows, quantile, rows_by_family, same_size};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cade {
    /// `embedding` or `inputs`.
    space: Space,
}

impl Component for Cade {
    const NAME: &str = "cade";
    const SUMMARY: &str = "The distance to the nearest family's mean, in its median deviations";
    const CITATION: &str = "Yang et al. 2021, USENIX Security";
}

impl Detector for Cade {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        self.space.needs()
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let (rows, families) = (self.space.of(known.train.outputs)?, known.train.outputs.families());
        let (centres, distances) = distances_to_means(rows, &rows_by_family(known.train.labels, families));
        let pooled = median_and_deviation(distances.concat()).1.unwrap_or(1.0);
        let spreads = distances.into_iter().map(median_and_deviation);
        let spreads = spreads.map(|(median, deviation)| (median, deviation.unwrap_or(pooled))).collect();
        Ok(Fitted { space: self.space, centres, spreads })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    space: Space,
    /// `[families, width]`.
    #[serde(with = "crate::packed")]
    centres: Array2<f64>,
    /// Each family's median and MAD.
    spreads: Vec<(f64, f64)>,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let rows = self.space.of(outputs)?;
        same_size("columns", self.centres.ncols(), rows.ncols())?;
        Ok(map_rows(rows, |_, row| {
            let families = self.centres.rows().into_iter().zip(&self.spreads);
            let scores =
                families.map(|(centre, (median, deviation))| (distance(row, centre) - median).abs() / deviation);
            scores.fold(f64::INFINITY, f64::min)
        }))
    }
}

/// The deviation is `None` when it is no more than rounding, as with two rows, which are equally far from their mean.
fn median_and_deviation(mut distances: Vec<f64>) -> (f64, Option<f64>) {
    let median = quantile(&mut distances, 0.5);
    distances.iter_mut().for_each(|distance| *distance = (*distance - median).abs());
    (median, Some(1.4826 * quantile(&mut distances, 0.5)).filter(|&deviation| deviation > 1e-9 * median))
}
