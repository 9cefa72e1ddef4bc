//! Layers whose weights have explicit names and whose randomness is the trial's own.

use kinless_core::Rng;
use tch::Tensor;

use crate::noise::{Noise, dropout_mask};
use crate::weights::{Init, Weights};

/// What a forward pass is for.
pub enum Pass<'a> {
    /// Dropout and batch statistics.
    Train(&'a mut Noise),
    /// Neither.
    Score,
    /// Dropout with one mask for all rows, so that a row's result does not depend on its place.
    Sample(Rng),
}

impl Pass<'_> {
    /// Drops a share `rate` of `x`, which is `[batch, width]`.
    pub fn dropout(&mut self, x: Tensor, rate: f32) -> Tensor {
        match self {
            Self::Train(noise) if rate > 0.0 => noise.dropout(&x.size(), rate) * x,
            Self::Sample(rng) if rate > 0.0 => {
                Tensor::from_slice(&dropout_mask(rng, x.size()[1], rate)).to_device(x.device()) * x
            }
            _ => x,
        }
    }
}

/// `x · weightᵀ + bias`.
pub struct Linear {
    pub(crate) weight: Tensor,
    pub(crate) bias: Tensor,
}

impl Linear {
    /// A layer from `inputs` to `outputs` units.
    pub fn new(weights: &mut Weights, name: &str, inputs: i64, outputs: i64) -> Self {
        Self {
            weight: weights.weight(&format!("{name}.weight"), &[outputs, inputs], Init::FanIn(inputs)),
            bias: weights.weight(&format!("{name}.bias"), &[outputs], Init::FanIn(inputs)),
        }
    }

    /// `[batch, inputs]` to `[batch, outputs]`.
    pub fn forward(&self, x: &Tensor) -> Tensor {
        x.linear(&self.weight, Some(&self.bias))
    }

    /// The same layer, which passes gradients on but takes none itself.
    pub fn detached(&self) -> Self {
        Self { weight: self.weight.detach(), bias: self.bias.detach() }
    }
}

/// Batch normalisation of `[batch, width]`, with PyTorch's momentum and epsilon.
pub struct BatchNorm {
    scale: Tensor,
    shift: Tensor,
    mean: Tensor,
    variance: Tensor,
}

impl BatchNorm {
    /// A layer over `width` units.
    pub fn new(weights: &mut Weights, name: &str, width: i64) -> Self {
        Self {
            scale: weights.exact(&format!("{name}.weight"), &[width], Init::Constant(1.0)),
            shift: weights.exact(&format!("{name}.bias"), &[width], Init::Constant(0.0)),
            mean: weights.buffer(&format!("{name}.running_mean"), &[width], 0.0),
            variance: weights.buffer(&format!("{name}.running_var"), &[width], 1.0),
        }
    }

    /// Normalises by the batch while training, and by the running statistics otherwise.
    pub fn forward(&self, x: &Tensor, pass: &Pass) -> Tensor {
        let training = matches!(pass, Pass::Train(_));
        x.batch_norm(
            Some(&self.scale),
            Some(&self.shift),
            Some(&self.mean),
            Some(&self.variance),
            training,
            0.1,
            1e-5,
            false,
        )
    }
}
