//! Neural collapse: training lines a family's centred embeddings up with its row of the head.
//!
//! `novelty = -w · (x - μ) / ‖x - μ‖ - α · ‖x‖₁`, where `w` is the predicted family's weights and `μ` the training mean.
//!
//! Liu and Qin 2025, arXiv:2311.01479.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer, argmax, ensure};
use ndarray::Array1;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::{absolute_sum, map_rows, mean, same_size};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Nci {
    /// The weight of the embedding's L1 norm.
    alpha: f64,
}

impl Component for Nci {
    const NAME: &str = "nci";
    const SUMMARY: &str = "How poorly the embedding lines up with the predicted family's weights";
    const CITATION: &str = "Liu and Qin 2025, arXiv:2311.01479";

    fn check(&self) -> Result<()> {
        ensure((0.0..=1e3).contains(&self.alpha), "alpha", "from 0 to 1000")
    }
}

impl Detector for Nci {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Embedding, Need::Head]
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        Ok(Fitted { alpha: self.alpha, centre: mean(known.train.outputs.embedding()?) })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    alpha: f64,
    #[serde(with = "crate::packed")]
    centre: Array1<f64>,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let (rows, head) = (outputs.embedding()?, outputs.head()?);
        same_size("columns", self.centre.len(), rows.ncols())?;
        Ok(map_rows(rows, |index, row| {
            let centred = row.mapv(f64::from) - &self.centre;
            let weights = head.weight.row(argmax(outputs.logits.row(index))).mapv(f64::from);
            -centred.dot(&weights) / centred.dot(&centred).sqrt().max(f64::MIN_POSITIVE)
                - self.alpha * absolute_sum(row)
        }))
    }
}
