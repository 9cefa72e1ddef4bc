//! CADE's contrastive autoencoder. The embedding must rebuild the input, keep a family's rows close and
//! keep other families a margin away. Over pairs at distance `d`:
//! `MSE + weight · mean(same · d² + (1 - same) · max(0, margin - d)²)`. The head learns from the embedding without shaping it.
//!
//! Yang et al., "CADE: Detecting and Explaining Concept Drift Samples for Security Applications", USENIX Security 2021.

use kinless_core::{Component, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::{Kind, Reduction};

use super::{Batch, Loss, Objective, Setup, Step, check_positive, check_weight, classification, same_family};
use crate::networks::Mlp;
use crate::{Net, Noise, Pass};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ContrastiveAutoencoder {
    /// The distance to keep between families.
    margin: f64,
    /// The weight of the contrastive term.
    weight: f64,
}

impl Default for ContrastiveAutoencoder {
    fn default() -> Self {
        Self { margin: 10.0, weight: 0.1 }
    }
}

impl Component for ContrastiveAutoencoder {
    const NAME: &str = "contrastive-autoencoder";
    const SUMMARY: &str = "CADE: an embedding that rebuilds the input and keeps families apart";
    const CITATION: &str = "Yang et al., USENIX Security 2021";

    fn check(&self) -> Result<()> {
        check_positive("margin", self.margin)?;
        check_weight("weight", self.weight)
    }
}

kinless_core::builds_itself!(ContrastiveAutoencoder as dyn Objective);

impl Objective for ContrastiveAutoencoder {
    fn makes_rows(&self) -> bool {
        true
    }

    fn start(&self, setup: &mut Setup) -> Box<dyn Loss> {
        let layers = Mlp { hidden: vec![512], dropout: 0.0, batch_norm: false };
        let decoder = Net::new(&layers, setup.weights, "decoder", setup.embedding, setup.inputs.size()[1]);
        Box::new(Autoencoder { settings: self.clone(), decoder })
    }
}

struct Autoencoder {
    settings: ContrastiveAutoencoder,
    decoder: Net,
}

impl Loss for Autoencoder {
    fn step(&self, net: &Net, batch: &Batch, noise: &mut Noise) -> Step {
        let mut pass = Pass::Train(noise);
        let embedding = net.body.embed(&batch.inputs, &mut pass);
        let logits = net.head.forward(&embedding.detach()).to_kind(Kind::Float);
        let (_, rebuilt) = self.decoder.forward(&embedding, &mut pass);
        let error = rebuilt.mse_loss(&batch.inputs.to_kind(Kind::Float), Reduction::Mean);

        let points = embedding.to_kind(Kind::Float);
        let lengths = points.square().sum_dim_intlist(1, true, Kind::Float);
        let squared = (&lengths + lengths.tr() - points.matmul(&points.tr()) * 2.0).clamp_min(1e-6);
        let intrusion = (-squared.sqrt() + self.settings.margin).relu().square();
        let contrast = intrusion.lerp_tensor(&squared, &same_family(&batch.labels)).mean(Kind::Float);
        Step::sum([
            classification(&logits, &batch.labels),
            ("reconstruction", 1.0, error),
            ("contrastive", self.settings.weight, contrast),
        ])
    }
}
