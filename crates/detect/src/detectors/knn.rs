//! Nearest neighbours: a novel sample is far from the training rows, whatever shape the families have.
//!
//! `novelty` is the distance to the `k`-th nearest training row, or to the furthest if there are fewer.
//! With `relative`, that distance is taken within each family, and `novelty = nearest / second-nearest`:
//! from 0 inside one family to 1 halfway between two (Mendes Júnior et al. 2017).
//!
//! Sun et al. 2022, arXiv:2204.06507.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer};
use ndarray::Axis;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::rows_by_family;
use crate::neighbours::check_k;
use crate::{Metric, Neighbours, Space};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Knn {
    /// `embedding` or `inputs`.
    space: Space,
    /// Which neighbour counts, from 1 to 10,000.
    k: usize,
    /// Scale every row to length 1 first.
    normalise: bool,
    /// Divide the distance to the nearest family by that to the second-nearest. It suits a small `k`.
    relative: bool,
}

impl Default for Knn {
    fn default() -> Self {
        Self { space: Space::Embedding, k: 50, normalise: true, relative: false }
    }
}

impl Component for Knn {
    const NAME: &str = "knn";
    const SUMMARY: &str = "The distance to the k-th nearest training row";
    const CITATION: &str = "Sun et al. 2022, arXiv:2204.06507";

    fn check(&self) -> Result<()> {
        check_k(self.k)
    }
}

impl Detector for Knn {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        self.space.needs()
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let rows = self.space.of(known.train.outputs)?;
        let metric = if self.normalise { Metric::Normalised } else { Metric::Euclidean };
        let stores = if self.relative {
            let groups = rows_by_family(known.train.labels, known.train.outputs.families());
            groups
                .iter()
                .map(|group| Neighbours::new(rows.select(Axis(0), group).view(), metric).on(known.context))
                .collect()
        } else {
            vec![Neighbours::new(rows, metric).on(known.context)]
        };
        Ok(Fitted { settings: self.clone(), stores })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    settings: Knn,
    /// All training rows, or with `relative` those of each family.
    stores: Vec<Neighbours>,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let Knn { space, k, relative, .. } = self.settings;
        let rows = space.of(outputs)?;
        let mut two_nearest = vec![(f64::INFINITY, f64::INFINITY); rows.nrows()];
        for store in &self.stores {
            let distances = store.map_nearest(rows, k, |found| found.last().map_or(f64::INFINITY, |it| it.distance))?;
            for ((first, second), distance) in two_nearest.iter_mut().zip(distances) {
                (*first, *second) = (first.min(distance), second.min(first.max(distance)));
            }
        }
        // A copy of rows in two families is as near to one as to the other.
        let ratio = |first: f64, second: f64| if second > 0.0 { first / second } else { 1.0 };
        Ok(two_nearest.into_iter().map(|(first, second)| if relative { ratio(first, second) } else { first }).collect())
    }
}
