//! Supervised contrastive learning draws a family's unit embeddings together and pushes the others away.
//! For row `i`, the mean over its family mates `p` of `-log softmax over j≠i of (zᵢ·zⱼ / temperature) at p`.
//! Cross-entropy is added, so that one training also yields the head.
//!
//! Khosla et al., "Supervised Contrastive Learning", arXiv:2004.11362.

use kinless_core::{Component, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use super::{
    Batch, Loss, Objective, Setup, Step, check_positive, check_weight, classification, same_family, unit_rows,
};
use crate::{Net, Noise, Pass};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SupervisedContrastive {
    /// Divides the cosine similarities.
    temperature: f64,
    /// The weight of the contrastive term.
    weight: f64,
}

impl Default for SupervisedContrastive {
    fn default() -> Self {
        Self { temperature: 0.1, weight: 1.0 }
    }
}

impl Component for SupervisedContrastive {
    const NAME: &str = "supervised-contrastive";
    const SUMMARY: &str = "Draws a family's embeddings together and pushes the others away";
    const CITATION: &str = "Khosla et al. 2020, arXiv:2004.11362";

    fn check(&self) -> Result<()> {
        check_positive("temperature", self.temperature)?;
        check_weight("weight", self.weight)
    }
}

kinless_core::builds_itself!(SupervisedContrastive as dyn Objective);

impl Objective for SupervisedContrastive {
    fn start(&self, _: &mut Setup) -> Box<dyn Loss> {
        Box::new(self.clone())
    }
}

impl Loss for SupervisedContrastive {
    fn step(&self, net: &Net, batch: &Batch, noise: &mut Noise) -> Step {
        let (embedding, logits) = net.forward(&batch.inputs, &mut Pass::Train(noise));
        let term = contrast(&embedding, &batch.labels, self.temperature);
        Step::sum([classification(&logits, &batch.labels), ("contrastive", self.weight, term)])
    }
}

/// A row with no family mate in the batch adds nothing.
fn contrast(embedding: &Tensor, labels: &Tensor, temperature: f64) -> Tensor {
    let unit = unit_rows(embedding);
    let itself = Tensor::eye(unit.size()[0], (Kind::Float, unit.device()));
    let log_shares = (unit.matmul(&unit.tr()) / temperature - &itself * 1e9).log_softmax(1, Kind::Float);
    let mates = same_family(labels) - itself;
    let count = mates.sum_dim_intlist(1, false, Kind::Float).clamp_min(1.0);
    -((log_shares * mates).sum_dim_intlist(1, false, Kind::Float) / count).mean(Kind::Float)
}

#[test]
fn two_mates_and_a_stranger_by_hand() {
    let embedding = Tensor::from_slice2(&[[2f32, 0.], [1., 0.], [0., 3.]]);
    let loss = contrast(&embedding, &Tensor::from_slice(&[0i64, 0, 1]), 1.0).double_value(&[]);
    assert!((loss - 2.0 / 3.0 * (1.0 + (-1f64).exp()).ln()).abs() < 1e-6);
}
