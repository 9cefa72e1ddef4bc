//! NNGuide: trust the classifier's confidence only near training rows that it was confident about.
//!
//! With `c = ln Σ exp(logit)`, `novelty = -c(x) · mean(c(row) · cos(x, row))` over the `k` training rows for which
//! that term is largest, or over all if there are fewer.
//!
//! Park, Jung and Teoh 2023, arXiv:2309.14888.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::{map_rows, unit_rows};
use crate::logits::energy;
use crate::neighbours::check_k;
use crate::{Metric, Neighbours};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NnGuide {
    /// How many training rows guide a score, from 1 to 10,000.
    k: usize,
}

impl Default for NnGuide {
    fn default() -> Self {
        Self { k: 10 }
    }
}

impl Component for NnGuide {
    const NAME: &str = "nnguide";
    const SUMMARY: &str = "Energy, weighted by the similarity to confident training rows";
    const CITATION: &str = "Park, Jung and Teoh 2023, arXiv:2309.14888";

    fn check(&self) -> Result<()> {
        check_k(self.k)
    }
}

impl Detector for NnGuide {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Embedding]
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let train = known.train.outputs;
        let mut bank = unit_rows(train.embedding()?);
        for (mut row, logits) in bank.rows_mut().into_iter().zip(train.logits.rows()) {
            row *= -energy(logits, 1.0) as f32;
        }
        Ok(Fitted { k: self.k, bank: Neighbours::new(bank.view(), Metric::InnerProduct).on(known.context) })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    k: usize,
    bank: Neighbours,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let guidance = self.bank.map_nearest(unit_rows(outputs.embedding()?).view(), self.k, |found| {
            -found.iter().map(|neighbour| neighbour.distance).sum::<f64>() / found.len() as f64
        })?;
        Ok(map_rows(outputs.logits.view(), |row, logits| guidance[row] * energy(logits, 1.0)))
    }
}
