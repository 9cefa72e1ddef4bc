//! A small convolutional network over a row laid out as a square image: 25x25 for up to 625 values, padded with zeros.

use kinless_core::{Component, Result, ensure};
use kinless_features::square_side;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::Tensor;

use super::{Body, Network, check_dropout, check_sizes};
use crate::{Conv, Linear, Pass, Weights};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cnn {
    /// Channels of each 3x3 convolution. Each halves the image's side.
    pub(crate) channels: Vec<i64>,
    /// Units of the fully connected layer, which is the embedding.
    pub(crate) hidden: i64,
    /// The share of values dropped before that layer.
    pub(crate) dropout: f64,
}

impl Default for Cnn {
    fn default() -> Self {
        Self { channels: vec![16, 32], hidden: 256, dropout: 0.0 }
    }
}

impl Component for Cnn {
    const NAME: &str = "cnn";
    const SUMMARY: &str = "Strided convolutions over the features as a square image";

    fn check(&self) -> Result<()> {
        check_sizes("channels", &self.channels, 2048)?;
        ensure((1..=16_384).contains(&self.hidden), "hidden", "from 1 to 16384")?;
        check_dropout(self.dropout)
    }
}

kinless_core::builds_itself!(Cnn as dyn Network);

impl Network for Cnn {
    fn body(&self, weights: &mut Weights, name: &str, width: i64) -> Box<dyn Body> {
        let side = square_side(width as usize) as i64;
        let (mut convolutions, mut shrunk, mut depth) = (Vec::new(), side, 1);
        for (index, &channels) in self.channels.iter().enumerate() {
            convolutions.push(Conv::new(weights, &format!("{name}.conv{index}"), depth, channels));
            (shrunk, depth) = ((shrunk + 1) / 2, channels);
        }
        let dense = Linear::new(weights, &format!("{name}.dense"), shrunk * shrunk * depth, self.hidden);
        Box::new(Layers { side, convolutions, dense, dropout: self.dropout as f32, width: self.hidden })
    }

    fn has_dropout(&self) -> bool {
        self.dropout > 0.0
    }

    fn reads_images(&self) -> bool {
        true
    }
}

struct Layers {
    side: i64,
    convolutions: Vec<Conv>,
    dense: Linear,
    dropout: f32,
    width: i64,
}

impl Body for Layers {
    fn width(&self) -> i64 {
        self.width
    }

    fn embed(&self, x: &Tensor, pass: &mut Pass) -> Tensor {
        let image = x.constant_pad_nd([0, self.side * self.side - x.size()[1]]).view([-1, self.side, self.side, 1]);
        let maps = self.convolutions.iter().fold(image, |x, convolution| convolution.forward(&x).relu());
        self.dense.forward(&pass.dropout(maps.flatten(1, -1), self.dropout)).relu_()
    }
}
