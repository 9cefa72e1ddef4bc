//! Monte Carlo dropout: networks thinned at random agree on known samples and disagree on novel ones.
//!
//! `novelty` is the variance of a family's probability over the passes, averaged over the families.
//! Every row meets the same dropout masks, so its score does not depend on its batch.
//!
//! Gal and Ghahramani 2016, arXiv:1506.02142.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer, Seed, ensure, softmax};
use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct McDropout {
    /// Forward passes, from 2 to 10,000.
    samples: usize,
}

impl Default for McDropout {
    fn default() -> Self {
        Self { samples: 30 }
    }
}

impl Component for McDropout {
    const NAME: &str = "mc-dropout";
    const SUMMARY: &str = "The variance of the probabilities under dropout";
    const CITATION: &str = "Gal and Ghahramani 2016, arXiv:1506.02142";

    fn check(&self) -> Result<()> {
        ensure((2..=10_000).contains(&self.samples), "samples", "from 2 to 10,000")
    }
}

impl Detector for McDropout {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Inputs, Need::Probe, Need::Dropout]
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        Ok(Fitted { samples: self.samples, seed: known.seed.0 })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    samples: usize,
    seed: u64,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let (inputs, probe) = (outputs.inputs()?, outputs.probe()?);
        // Welford's running mean, and each row's summed squared deviations.
        let mut running = Array2::<f64>::zeros(outputs.logits.dim());
        let mut squares = vec![0.0; outputs.rows()];
        for pass in 1..=self.samples {
            let logits = probe.logits(inputs, Some(Seed(self.seed).with(pass)))?;
            for ((logits, running), squares) in logits.rows().into_iter().zip(running.rows_mut()).zip(&mut squares) {
                for (p, running) in softmax(logits).into_iter().zip(running) {
                    let step = p - *running;
                    *running += step / pass as f64;
                    *squares += step * (p - *running);
                }
            }
        }
        let count = (self.samples as f64 - 1.0) * outputs.families() as f64;
        Ok(squares.into_iter().map(|sum| sum / count).collect())
    }
}
