//! Local hull: a known sample lies among its neighbours, and a novel one off to one side of them all.
//!
//! With `vᵢ` the steps from a sample to its `k` nearest training rows, the gap to the flat that they span is
//! `min √(‖Σ wᵢvᵢ‖² + penalty · Σ ‖wᵢvᵢ‖²)` over weights that sum to 1, which is `(1ᵀG⁻¹1)^-½` for the penalised
//! Gram matrix `G`. `novelty = gap / (mean ‖vᵢ‖)^relative`. Dividing judges a tight family more strictly than a loose one.
//!
//! The gap is the local hyperplane distance of Vincent and Bengio 2001; dividing it is our addition.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer, ensure};
use ndarray::{Array1, Array2};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::{squared_distance, whitening};
use crate::{Metric, Neighbours, Space};

/// Makes a far neighbour costly to lean on, and keeps `G` invertible.
const PENALTY: f64 = 0.02;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct LocalHull {
    /// `embedding` or `inputs`. Every row is scaled to length 1 first.
    space: Space,
    /// How many neighbours span the flat, from 2 to 200.
    k: usize,
    /// From 0, for the gap itself, to 1, for its share of the mean distance to the neighbours.
    relative: f64,
}

impl Default for LocalHull {
    fn default() -> Self {
        Self { space: Space::Inputs, k: 16, relative: 0.5 }
    }
}

impl Component for LocalHull {
    const NAME: &str = "local-hull";
    const SUMMARY: &str = "How far a sample lies off the flat that its nearest training rows span";
    const CITATION: &str = "after Vincent and Bengio, NIPS 2001";

    fn check(&self) -> Result<()> {
        ensure((2..=200).contains(&self.k), "k", "from 2 to 200")?;
        ensure((0.0..=1.0).contains(&self.relative), "relative", "from 0 to 1")
    }
}

impl Detector for LocalHull {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        self.space.needs()
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let rows = Neighbours::new(self.space.of(known.train.outputs)?, Metric::Normalised);
        Ok(Fitted { settings: self.clone(), rows })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    settings: LocalHull,
    rows: Neighbours,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let LocalHull { space, k, relative } = self.settings;
        self.rows.map_nearest(space.of(outputs)?, k, |nearest| {
            // A copy of a training row lies on the flat.
            if nearest.first().is_none_or(|it| it.distance == 0.0) {
                return 0.0;
            }
            let rows: Vec<&[f32]> = nearest.iter().map(|it| self.rows.row(it.row)).collect();
            let distances: Array1<f64> = nearest.iter().map(|it| it.distance).collect();
            gap(&rows, &distances) / (distances.sum() / rows.len() as f64).powf(relative)
        })
    }
}

/// `distances` are those from the sample to `rows`, and above 0.
fn gap(rows: &[&[f32]], distances: &Array1<f64>) -> f64 {
    let mut cosines = Array2::eye(rows.len());
    for (i, j) in (0..rows.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
        // The law of cosines gives the angle between two steps.
        let (a, b) = (distances[i], distances[j]);
        let cosine = (a * a + b * b - squared_distance(rows[i], rows[j])) / (2.0 * a * b);
        (cosines[[i, j]], cosines[[j, i]]) = (cosine, cosine);
    }
    let white = whitening(cosines.view(), PENALTY).dot(&distances.recip());
    white.dot(&white).sqrt().recip()
}

#[test]
fn the_gap_to_two_neighbours_by_hand() {
    // From the origin to (1, 1) and (-1, 1), the best weights are a half each: the step (0, 1), penalised by 1.
    let gap = gap(&[&[1.0, 1.0], &[-1.0, 1.0]], &Array1::from_elem(2, 2f64.sqrt()));
    assert!((gap - (1.0 + PENALTY).sqrt()).abs() < 1e-12);
}
