//! Simplified Hopfield energy: a known sample resembles the stored pattern of the family that it is given.
//!
//! `novelty = -embedding · pattern`. A pattern is the mean of a family's rightly classified training rows,
//! or of all its rows if none is.
//!
//! Zhang et al. 2023, ICLR.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer, argmax};
use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::{map_rows, means, same_size};
use crate::logits::rightly_classified;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct She {}

impl Component for She {
    const NAME: &str = "she";
    const SUMMARY: &str = "The negated product with the predicted family's mean embedding";
    const CITATION: &str = "Zhang et al. 2023, ICLR";
}

impl Detector for She {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Embedding]
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        Ok(Fitted { patterns: means(known.train.outputs.embedding()?, &rightly_classified(known.train)) })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    /// `[families, width]`.
    #[serde(with = "crate::packed")]
    patterns: Array2<f64>,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let rows = outputs.embedding()?;
        same_size("families", self.patterns.nrows(), outputs.families())?;
        same_size("columns", self.patterns.ncols(), rows.ncols())?;
        Ok(map_rows(rows, |index, row| -row.mapv(f64::from).dot(&self.patterns.row(argmax(outputs.logits.row(index))))))
    }
}
