//! CNS-Net's generator: Gaussian noise to a synthetic row.

use kinless_features::square_side;
use tch::Tensor;

use crate::{Conv, Linear, Noise, Weights};

/// The width of the noise.
const NOISE: i64 = 100;
/// The hidden units for plain vectors.
const HIDDEN: i64 = 256;

pub(super) struct Generator {
    first: Linear,
    rest: Layers,
    /// Each column's least value and range in training. Output stays inside, so padding and constant columns
    /// cannot give a synthetic row away.
    low: Tensor,
    span: Tensor,
}

enum Layers {
    /// From a quarter of the side, doubled twice.
    Image { side: i64, channels: i64, doublings: [Conv; 2] },
    Vector([Linear; 2]),
}

impl Generator {
    /// `inputs` are the training rows, `[rows, width]`. `channels` is `Some` for a network that reads images.
    pub(super) fn new(weights: &mut Weights, inputs: &Tensor, channels: Option<i64>) -> Self {
        let width = inputs.size()[1];
        let (units, rest) = match channels {
            Some(channels) => {
                let full = square_side(width as usize) as i64;
                let (half, side) = (Conv::halved(full), Conv::halved(Conv::halved(full)));
                let doublings = [
                    Conv::doubling(weights, "generator.conv0", channels, channels / 2, half),
                    Conv::doubling(weights, "generator.conv1", channels / 2, 1, full),
                ];
                (side * side * channels, Layers::Image { side, channels, doublings })
            }
            None => {
                let hidden = Linear::new(weights, "generator.linear1", HIDDEN, HIDDEN);
                (HIDDEN, Layers::Vector([hidden, Linear::new(weights, "generator.linear2", HIDDEN, width)]))
            }
        };
        let low = inputs.amin(0, false);
        Self { first: Linear::new(weights, "generator.linear0", NOISE, units), rest, span: inputs.amax(0, false) - &low, low }
    }

    /// `[count, width]`.
    pub(super) fn generate(&self, count: i64, noise: &mut Noise) -> Tensor {
        let hidden = self.first.forward(&noise.normal(&[count, NOISE])).relu_();
        let raw = match &self.rest {
            Layers::Image { side, channels, doublings: [first, second] } => {
                let image = second.forward(&first.forward(&hidden.view([count, *side, *side, *channels])).relu());
                image.flatten(1, -1).narrow(1, 0, self.low.size()[0])
            }
            Layers::Vector([first, second]) => second.forward(&first.forward(&hidden).relu_()),
        };
        self.low.addcmul(&raw.sigmoid(), &self.span)
    }
}
