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
            Self::Sample(rng) if rate > 0.0 => Tensor::from_slice(&dropout_mask(rng, x.size()[1], rate)).to_device(x.device()) * x,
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
        x.batch_norm(Some(&self.scale), Some(&self.shift), Some(&self.mean), Some(&self.variance), training, 0.1, 1e-5, false)
    }
}

/// A 3x3 convolution of stride 2 over `[batch, side, side, channels]`. Channels come last because that layout is faster.
pub struct Conv {
    weight: Tensor,
    bias: Tensor,
    /// A transposed convolution's output side.
    grows_to: Option<i64>,
}

impl Conv {
    /// The side that [`Conv::halving`] makes of `side`.
    pub fn halved(side: i64) -> i64 {
        (side + 1) / 2
    }

    /// Halves the side, rounding up.
    pub fn halving(weights: &mut Weights, name: &str, inputs: i64, outputs: i64) -> Self {
        Self::new(weights, name, [outputs, 3, 3, inputs], outputs, None)
    }

    /// Undoes a halving of `side`.
    pub fn doubling(weights: &mut Weights, name: &str, inputs: i64, outputs: i64, side: i64) -> Self {
        Self::new(weights, name, [inputs, 3, 3, outputs], outputs, Some(side))
    }

    fn new(weights: &mut Weights, name: &str, shape: [i64; 4], outputs: i64, grows_to: Option<i64>) -> Self {
        let init = Init::FanIn(9 * shape[3]);
        Self {
            weight: weights.weight(&format!("{name}.weight"), &shape, init),
            bias: weights.weight(&format!("{name}.bias"), &[outputs], init),
            grows_to,
        }
    }

    /// `[batch, side, side, inputs]` to `[batch, new side, new side, outputs]`.
    pub fn forward(&self, x: &Tensor) -> Tensor {
        let (x, weight) = (x.permute([0, 3, 1, 2]), self.weight.permute([0, 3, 1, 2]));
        let y = match self.grows_to {
            None => x.conv2d(&weight, Some(&self.bias), 2, 1, 1, 1),
            Some(side) => x.conv_transpose2d(&weight, Some(&self.bias), 2, 1, 1 - side % 2, 1, 1),
        };
        y.permute([0, 2, 3, 1])
    }
}
