//! A novel sample is far from every family's mean: `novelty = min ‖embedding - mean‖`, in the `power` norm.

use kinless::core::{Component, Detector, Known, Need, Outputs, Result, Scorer, ensure};
use kinless::detect::linear::{map_rows, means, rows_by_family};
use kinless::ndarray::{Array2, ArrayView1};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct NearestMean {
    /// 1 is the Manhattan distance and 2 the Euclidean one.
    power: f64,
}

impl Default for NearestMean {
    fn default() -> Self {
        Self { power: 2.0 }
    }
}

impl Component for NearestMean {
    const NAME: &str = "nearest-mean";
    const SUMMARY: &str = "The distance to the nearest family's mean embedding";

    fn check(&self) -> Result<()> {
        ensure((1.0..=8.0).contains(&self.power), "power", "from 1 to 8")
    }
}

impl Detector for NearestMean {
    type Fitted = Means;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Embedding]
    }

    fn fit(&self, Known { train, .. }: Known) -> Result<Means> {
        let families = rows_by_family(train.labels, train.outputs.families());
        Ok(Means { means: means(train.outputs.embedding()?, &families), power: self.power })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Means {
    means: Array2<f64>,
    power: f64,
}

impl Scorer for Means {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        Ok(map_rows(outputs.embedding()?, |_, row| {
            let gap = |(&value, mean): (&f32, &f64)| (f64::from(value) - mean).abs().powf(self.power);
            let distance = |mean: ArrayView1<f64>| row.iter().zip(mean).map(gap).sum::<f64>().powf(1.0 / self.power);
            self.means.outer_iter().map(distance).fold(f64::INFINITY, f64::min)
        }))
    }
}
