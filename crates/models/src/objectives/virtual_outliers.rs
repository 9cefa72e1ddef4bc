//! Virtual outlier synthesis fits a Gaussian to each family's embeddings, with one covariance for all, and draws
//! outliers from its rim. A logistic loss then separates their `logsumexp(logits)` from that of real rows.
//! Ours keeps running moments instead of a queue, and draws directly on the shell that holds all but 1 in 10,000 samples.
//!
//! Du et al., "VOS: Learning What You Don't Know by Virtual Outlier Synthesis", arXiv:2202.01197.

use kinless_core::{Component, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use super::{Batch, Loss, Objective, Setup, Step, check_weight, classification, unit_rows};
use crate::{Init, Net, Noise, Pass};

/// The standard normal quantile of 1 - 1/10,000.
const RIM: f64 = 3.719;
/// The weight of each batch in the running moments.
const MOMENTUM: f64 = 0.05;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct VirtualOutliers {
    /// The weight of the logistic term.
    weight: f64,
    /// The share of the training that passes before outliers are drawn.
    warm_up: f64,
}

impl Default for VirtualOutliers {
    fn default() -> Self {
        Self { weight: 0.1, warm_up: 0.4 }
    }
}

impl Component for VirtualOutliers {
    const NAME: &str = "virtual-outliers";
    const SUMMARY: &str = "VOS: draws outliers from the rim of each family's embeddings";
    const CITATION: &str = "Du et al. 2022, arXiv:2202.01197";

    fn check(&self) -> Result<()> {
        check_weight("weight", self.weight)?;
        ensure((0.0..1.0).contains(&self.warm_up), "warm_up", "at least 0 and below 1")
    }
}

kinless_core::builds_itself!(VirtualOutliers as dyn Objective);

impl Objective for VirtualOutliers {
    fn start(&self, setup: &mut Setup) -> Box<dyn Loss> {
        crate::device::load_linear_algebra(setup.inputs.device());
        let (families, width) = (setup.families, setup.embedding);
        Box::new(Gaussians {
            settings: self.clone(),
            sums: setup.weights.buffer("gaussians.sums", &[families, width], 0.0),
            counts: setup.weights.buffer("gaussians.counts", &[families, 1], 0.0),
            covariance: setup.weights.buffer("gaussians.covariance", &[width, width], 0.0),
            slope: setup.weights.exact("logistic.slope", &[1], Init::Constant(1.0)),
            offset: setup.weights.exact("logistic.offset", &[1], Init::Constant(0.0)),
        })
    }
}

struct Gaussians {
    settings: VirtualOutliers,
    sums: Tensor,
    counts: Tensor,
    covariance: Tensor,
    slope: Tensor,
    offset: Tensor,
}

impl Gaussians {
    /// Updates the moments, and returns the mean of each row's family, `[batch, width]`.
    fn observe(&self, embedding: &Tensor, labels: &Tensor) -> Tensor {
        let blend = |running: &Tensor, batch: Tensor| running.shallow_clone().lerp_(&batch, MOMENTUM);
        let sums = blend(&self.sums, self.sums.zeros_like().index_add(0, labels, embedding));
        let counts =
            blend(&self.counts, self.counts.zeros_like().index_add(0, labels, &embedding.narrow(1, 0, 1).ones_like()));
        let means = sums.index_select(0, labels) / counts.index_select(0, labels);
        let offsets = embedding - &means;
        let _ = blend(&self.covariance, offsets.tr().matmul(&offsets) / embedding.size()[0] as f64);
        means
    }

    fn rim(&self, means: &Tensor, noise: &mut Noise) -> Tensor {
        let width = means.size()[1];
        // Wilson and Hilferty's approximation of the chi-squared quantile.
        let variance = 2.0 / (9.0 * width as f64);
        let radius = (width as f64 * (1.0 - variance + RIM * variance.sqrt()).powi(3)).sqrt();
        let ridge = Tensor::eye(width, (Kind::Float, means.device())) * (self.covariance.trace() * 1e-5 + 1e-4);
        let (root, _) = (&self.covariance + ridge).linalg_cholesky_ex(false, false);
        means + unit_rows(&noise.normal(&means.size())).matmul(&root.tr()) * radius
    }
}

impl Loss for Gaussians {
    fn step(&self, net: &Net, batch: &Batch, noise: &mut Noise) -> Step {
        let (embedding, logits) = net.forward(&batch.inputs, &mut Pass::Train(noise));
        let means = self.observe(&embedding.detach().to_kind(Kind::Float), &batch.labels);
        let term = if batch.progress < self.settings.warm_up {
            logits.new_zeros([], (Kind::Float, logits.device()))
        } else {
            let outliers = net.head.forward(&self.rim(&means, noise).to_kind(embedding.kind())).to_kind(Kind::Float);
            let known = |logits: &Tensor| logits.logsumexp(1, false) * &self.slope + &self.offset;
            (-known(&logits)).softplus().mean(Kind::Float) + known(&outliers).softplus().mean(Kind::Float)
        };
        Step::sum([classification(&logits, &batch.labels), ("virtual outliers", self.settings.weight, term)])
    }
}
