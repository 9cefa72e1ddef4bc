//! Class anchor clustering gathers each family's logits at a fixed point, `magnitude` along that family's axis.
//! With `d` the distances to the anchors: `CE(-d, family) + weight · d[family]`. The nearest anchor is the largest logit.
//!
//! Miller et al., "Class Anchor Clustering: a Loss for Distance-based Open Set Recognition", arXiv:2004.02434.

use kinless_core::{Component, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::Kind;

use super::{Batch, Loss, Objective, Setup, Step, check_positive, check_weight, classification};
use crate::{Net, Noise, Pass};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AnchorClustering {
    /// Each anchor's distance from the origin.
    magnitude: f64,
    /// The weight of the distance to a sample's own anchor.
    weight: f64,
}

impl Default for AnchorClustering {
    fn default() -> Self {
        Self { magnitude: 10.0, weight: 0.1 }
    }
}

impl Component for AnchorClustering {
    const NAME: &str = "anchor-clustering";
    const SUMMARY: &str = "Gathers each family's logits at a fixed anchor";
    const CITATION: &str = "Miller et al. 2021, arXiv:2004.02434";

    fn check(&self) -> Result<()> {
        check_positive("magnitude", self.magnitude)?;
        check_weight("weight", self.weight)
    }
}

kinless_core::builds_itself!(AnchorClustering as dyn Objective);

impl Objective for AnchorClustering {
    fn start(&self, _: &mut Setup) -> Box<dyn Loss> {
        Box::new(self.clone())
    }
}

impl Loss for AnchorClustering {
    fn step(&self, net: &Net, batch: &Batch, noise: &mut Noise) -> Step {
        let (_, logits) = net.forward(&batch.inputs, &mut Pass::Train(noise));
        // ‖z - a·eₖ‖² = ‖z‖² - 2a·zₖ + a²
        let squared = logits.square().sum_dim_intlist(1, true, Kind::Float) - &logits * (2.0 * self.magnitude);
        let distances = (squared + self.magnitude.powi(2)).clamp_min(1e-6).sqrt();
        let own = distances.gather(1, &batch.labels.unsqueeze(1), false).mean(Kind::Float);
        Step::sum([classification(&-distances, &batch.labels), ("anchor", self.weight, own)])
    }
}
