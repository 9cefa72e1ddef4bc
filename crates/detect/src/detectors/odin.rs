//! ODIN: a small step toward more confidence helps known samples more than novel ones.
//!
//! `x' = x - ε · sign ∇(-ln p)`, and `novelty = ln((1 - p) / p)` at `x'`, for the top `p` of `softmax(logits / T)`.
//!
//! Liang, Li and Srikant 2018, arXiv:1706.02690.

use kinless_core::{Component, Detector, Known, Need, Outputs, Result, Scorer, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::map_rows;
use crate::logits::{check_temperature, odds_against_top};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Odin {
    /// The size of the step, in scaled inputs.
    epsilon: f32,
    /// What the logits are divided by.
    temperature: f64,
}

impl Default for Odin {
    fn default() -> Self {
        Self { epsilon: 0.0014, temperature: 1000.0 }
    }
}

impl Component for Odin {
    const NAME: &str = "odin";
    const SUMMARY: &str = "Maximum softmax at a high temperature, after a step toward confidence";
    const CITATION: &str = "Liang, Li and Srikant 2018, arXiv:1706.02690";

    fn check(&self) -> Result<()> {
        ensure((0.0..=10.0).contains(&self.epsilon), "epsilon", "from 0 to 10")?;
        check_temperature(self.temperature)
    }
}

impl Detector for Odin {
    type Fitted = Self;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Inputs, Need::Probe]
    }

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Scorer for Odin {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let (inputs, probe) = (outputs.inputs()?, outputs.probe()?);
        let mut moved = probe.gradient(inputs, self.temperature)?;
        moved.zip_mut_with(&inputs, |slope, &x| {
            *slope = if *slope == 0.0 { x } else { x - self.epsilon.copysign(*slope) }
        });
        let logits = probe.logits(moved.view(), None)?;
        Ok(map_rows(logits.view(), |_, logits| odds_against_top(logits, self.temperature)))
    }
}
