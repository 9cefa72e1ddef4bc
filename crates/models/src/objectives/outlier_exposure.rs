//! Outlier exposure trains on real samples of other families as examples of "not known":
//! `CE + weight · KL(uniform ‖ P(outlier))`. It is the control for synthesis, which has to invent such samples.
//!
//! Hendrycks et al., "Deep Anomaly Detection with Outlier Exposure", arXiv:1812.04606.

use kinless_core::{Component, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::Tensor;

use super::{Batch, Loss, Objective, Setup, Step, check_weight, classification, distance_from_uniform};
use crate::{Net, Noise, Pass};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OutlierExposure {
    /// The weight of the outliers' term.
    weight: f64,
}

impl Default for OutlierExposure {
    fn default() -> Self {
        Self { weight: 0.5 }
    }
}

impl Component for OutlierExposure {
    const NAME: &str = "outlier-exposure";
    const SUMMARY: &str = "Flattens the output on families with the outlier role";
    const CITATION: &str = "Hendrycks et al. 2019, arXiv:1812.04606";

    fn check(&self) -> Result<()> {
        check_weight("weight", self.weight)
    }
}

kinless_core::builds_itself!(OutlierExposure as dyn Objective);

impl Objective for OutlierExposure {
    fn needs_outliers(&self) -> bool {
        true
    }

    fn start(&self, _: &mut Setup) -> Box<dyn Loss> {
        Box::new(self.clone())
    }
}

impl Loss for OutlierExposure {
    fn step(&self, net: &Net, batch: &Batch, noise: &mut Noise) -> Step {
        let outliers = batch.outliers.as_ref().expect("the trainer supplies the outliers that an objective needs");
        // One pass, so that batch statistics cannot tell the two apart.
        let (_, logits) = net.forward(&Tensor::cat(&[&batch.inputs, outliers], 0), &mut Pass::Train(noise));
        let halves = logits.chunk(2, 0);
        Step::sum([
            classification(&halves[0], &batch.labels),
            ("outliers", self.weight, distance_from_uniform(&halves[1])),
        ])
    }
}
