//! LogitNorm keeps training from buying confidence with long logit vectors: `CE(logits / (temperature · ‖logits‖))`.
//!
//! Wei et al., "Mitigating Neural Network Overconfidence with Logit Normalization", arXiv:2205.09310.

use kinless_core::{Component, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Batch, Loss, Objective, Setup, Step, check_positive, classification, unit_rows};
use crate::{Net, Noise, Pass};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LogitNorm {
    /// Divides the normalised logits.
    temperature: f64,
}

impl Default for LogitNorm {
    fn default() -> Self {
        Self { temperature: 0.04 }
    }
}

impl Component for LogitNorm {
    const NAME: &str = "logit-norm";
    const SUMMARY: &str = "Cross-entropy on logits of fixed length";
    const CITATION: &str = "Wei et al. 2022, arXiv:2205.09310";

    fn check(&self) -> Result<()> {
        check_positive("temperature", self.temperature)
    }
}

kinless_core::builds_itself!(LogitNorm as dyn Objective);

impl Objective for LogitNorm {
    fn start(&self, _: &mut Setup) -> Box<dyn Loss> {
        Box::new(self.clone())
    }
}

impl Loss for LogitNorm {
    fn step(&self, net: &Net, batch: &Batch, noise: &mut Noise) -> Step {
        let (_, logits) = net.forward(&batch.inputs, &mut Pass::Train(noise));
        Step::sum([classification(&(unit_rows(&logits) / self.temperature), &batch.labels)])
    }
}
