//! Losses. Each works with any network, and may bring weights and networks of its own.

mod anchor_clustering;
mod centre_loss;
mod contrastive_autoencoder;
mod cross_entropy;
mod crossover;
mod logit_norm;
mod outlier_exposure;
mod supervised_contrastive;
mod synthesis;
mod virtual_outliers;

use kinless_core::{Registry, Result, ensure};
use tch::{Kind, Tensor};

use crate::{AdamSettings, Net, Noise, Weights};

pub(crate) fn register(registry: Registry) -> Registry {
    registry
        .with::<dyn Objective, cross_entropy::CrossEntropy>()
        .with::<dyn Objective, synthesis::Synthesis>()
        .with::<dyn Objective, crossover::Crossover>()
        .with::<dyn Objective, centre_loss::CentreLoss>()
        .with::<dyn Objective, anchor_clustering::AnchorClustering>()
        .with::<dyn Objective, logit_norm::LogitNorm>()
        .with::<dyn Objective, supervised_contrastive::SupervisedContrastive>()
        .with::<dyn Objective, contrastive_autoencoder::ContrastiveAutoencoder>()
        .with::<dyn Objective, virtual_outliers::VirtualOutliers>()
        .with::<dyn Objective, outlier_exposure::OutlierExposure>()
}

/// An objective's checked settings.
pub trait Objective: Send + Sync {
    /// Whether it trains on rows with the `outlier` role.
    fn needs_outliers(&self) -> bool {
        false
    }

    /// Whether it generates or rebuilds input rows, which makes no sense of symbols and graphs.
    fn makes_rows(&self) -> bool {
        false
    }

    /// Creates its weights. All state that changes in training must live in [`Weights`], so that checkpoints hold it.
    fn start(&self, setup: &mut Setup) -> Box<dyn Loss>;
}

impl kinless_core::Kind for dyn Objective {
    const NAME: &str = "objective";
}

/// A training about to start.
pub struct Setup<'a> {
    /// The scaled training rows, `[rows, width]`; an even sample of them if they stream from disk.
    pub inputs: &'a Tensor,
    /// The number of known families.
    pub families: i64,
    /// The embedding's width.
    pub embedding: i64,
    /// The classifier's weights. What is added here is trained with them.
    pub weights: &'a mut Weights,
    /// Further weights, under an optimiser of their own.
    pub apart: Option<(Weights, AdamSettings)>,
}

/// The rows of one step.
pub struct Batch {
    /// `[batch, width]`.
    pub inputs: Tensor,
    /// `[batch]` family indices.
    pub labels: Tensor,
    /// `[batch, width]`, if the objective needs outliers.
    pub outliers: Option<Tensor>,
    /// How much of the training is over, from 0 to 1.
    pub progress: f64,
}

/// An objective at work.
pub trait Loss {
    /// The losses of one batch. It must not read a tensor's value: on a GPU that would stall every step.
    fn step(&self, net: &Net, batch: &Batch, noise: &mut Noise) -> Step;

    /// `[count, width]` synthetic rows, if it makes any.
    fn synthesise(&self, _count: i64, _noise: &mut Noise) -> Option<Tensor> {
        None
    }
}

/// The outcome of a batch.
pub struct Step {
    /// Minimised by all weights. A term that must not move some of them detaches them.
    pub loss: Tensor,
    /// Named scalars for the training curves; the same names at every step.
    pub terms: Vec<(&'static str, Tensor)>,
}

impl Step {
    /// A loss that is the weighted sum of named terms.
    pub fn sum<const N: usize>(terms: [(&'static str, f64, Tensor); N]) -> Self {
        let weighted =
            terms.iter().map(|(_, weight, term)| if *weight == 1.0 { term.shallow_clone() } else { term * *weight });
        let loss = weighted.reduce(|sum, term| sum + term).expect("a loss has a term");
        Self { loss, terms: terms.into_iter().map(|(name, _, term)| (name, term)).collect() }
    }
}

/// The usual first term of [`Step::sum`].
fn classification(logits: &Tensor, labels: &Tensor) -> (&'static str, f64, Tensor) {
    ("classification", 1.0, logits.cross_entropy_for_logits(labels))
}

/// The mean over rows of `KL(uniform ‖ softmax(logits))`.
fn distance_from_uniform(logits: &Tensor) -> Tensor {
    -logits.log_softmax(1, Kind::Float).mean(Kind::Float) - (logits.size()[1] as f64).ln()
}

/// `[batch, batch]`: 1 where two rows share a family, else 0.
fn same_family(labels: &Tensor) -> Tensor {
    labels.unsqueeze(0).eq_tensor(&labels.unsqueeze(1)).to_kind(Kind::Float)
}

/// Each row at unit length, in f32.
fn unit_rows(rows: &Tensor) -> Tensor {
    let rows = rows.to_kind(Kind::Float);
    &rows * (rows.square().sum_dim_intlist(1, true, Kind::Float) + 1e-12).rsqrt()
}

fn check_weight(key: &str, weight: f64) -> Result<()> {
    ensure(weight >= 0.0 && weight.is_finite(), key, "0 or more")
}

pub(crate) fn check_positive(key: &str, value: f64) -> Result<()> {
    ensure(value > 0.0 && value.is_finite(), key, "above 0")
}
