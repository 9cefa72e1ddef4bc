//! Broken bounds: a family keeps some values fixed, such as a linker's version, and a stranger does not.
//!
//! Each family has a least and a greatest training value in each column. A sample that passes such a bound of its
//! predicted family counts the training rows that stood exactly on it: one, if the column varies freely, and all,
//! if it never varies. `novelty = ln(1 + √Σ count²)`.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer, argmax};
use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::{map_rows, same_size};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BrokenBounds {}

impl Component for BrokenBounds {
    const NAME: &str = "broken-bounds";
    const SUMMARY: &str = "How firm the bounds of the predicted family are that a sample passes";
}

impl Detector for BrokenBounds {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Inputs]
    }

    fn fit(&self, Known { train, .. }: Known) -> Result<Fitted> {
        let rows = train.outputs.inputs()?;
        let mut bounds = Array2::from_elem((train.outputs.families(), rows.ncols()), [[f32::MIN, 0.0]; 2]);
        for (row, &family) in rows.rows().into_iter().zip(train.labels) {
            for (&value, sides) in row.iter().zip(bounds.row_mut(family as usize)) {
                for (value, [bound, count]) in [value, -value].into_iter().zip(sides) {
                    if value > *bound {
                        (*bound, *count) = (value, 0.0);
                    }
                    *count += f32::from(value == *bound);
                }
            }
        }
        Ok(Fitted { bounds })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    /// `[families, width]`: the greatest value with its count of rows, and the same for the negated values.
    #[serde(with = "crate::packed")]
    bounds: Array2<[[f32; 2]; 2]>,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let rows = outputs.inputs()?;
        same_size("families", self.bounds.nrows(), outputs.families())?;
        same_size("columns", self.bounds.ncols(), rows.ncols())?;
        Ok(map_rows(rows, |index, row| {
            let bounds = self.bounds.row(argmax(outputs.logits.row(index)));
            let sides = row.iter().zip(bounds).flat_map(|(&value, &sides)| [value, -value].into_iter().zip(sides));
            let broken = sides.filter(|&(value, [bound, _])| value > bound);
            broken.map(|(_, [_, count])| f64::from(count).powi(2)).sum::<f64>().sqrt().ln_1p()
        }))
    }
}
