//! Plain cross-entropy: `-log softmax(logits)[family]`.

use kinless_core::Component;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Batch, Loss, Objective, Setup, Step, classification};
use crate::{Net, Noise, Pass};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CrossEntropy {}

impl Component for CrossEntropy {
    const NAME: &str = "cross-entropy";
    const SUMMARY: &str = "The usual classification loss";
}

kinless_core::builds_itself!(CrossEntropy as dyn Objective);

impl Objective for CrossEntropy {
    fn start(&self, _: &mut Setup) -> Box<dyn Loss> {
        Box::new(self.clone())
    }
}

impl Loss for CrossEntropy {
    fn step(&self, net: &Net, batch: &Batch, noise: &mut Noise) -> Step {
        let (_, logits) = net.forward(&batch.inputs, &mut Pass::Train(noise));
        Step::sum([classification(&logits, &batch.labels)])
    }
}
