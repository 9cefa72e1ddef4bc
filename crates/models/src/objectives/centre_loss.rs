//! Centre loss pulls each embedding toward a learned centre of its family: `CE + weight · ½‖z - c[family]‖²`.
//!
//! Wen et al., "A Discriminative Feature Learning Approach for Deep Face Recognition", ECCV 2016.

use kinless_core::{Component, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use super::{Batch, Loss, Objective, Setup, Step, check_weight, classification};
use crate::{Init, Net, Noise, Pass};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CentreLoss {
    /// The weight of the pull.
    weight: f64,
}

impl Default for CentreLoss {
    fn default() -> Self {
        Self { weight: 0.01 }
    }
}

impl Component for CentreLoss {
    const NAME: &str = "centre-loss";
    const SUMMARY: &str = "Pulls embeddings toward their family's centre";
    const CITATION: &str = "Wen et al., ECCV 2016";

    fn check(&self) -> Result<()> {
        check_weight("weight", self.weight)
    }
}

kinless_core::builds_itself!(CentreLoss as dyn Objective);

impl Objective for CentreLoss {
    fn start(&self, setup: &mut Setup) -> Box<dyn Loss> {
        let centres = setup.weights.exact("centres", &[setup.families, setup.embedding], Init::Constant(0.0));
        Box::new(Centres { weight: self.weight, centres })
    }
}

struct Centres {
    weight: f64,
    centres: Tensor,
}

impl Loss for Centres {
    fn step(&self, net: &Net, batch: &Batch, noise: &mut Noise) -> Step {
        let (embedding, logits) = net.forward(&batch.inputs, &mut Pass::Train(noise));
        let offsets = embedding.to_kind(Kind::Float) - self.centres.index_select(0, &batch.labels);
        let spread = offsets.square().sum_dim_intlist(1, false, Kind::Float).mean(Kind::Float) / 2.0;
        Step::sum([classification(&logits, &batch.labels), ("centre", self.weight, spread)])
    }
}
