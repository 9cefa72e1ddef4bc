//! A small convolutional network over a row laid out as a square image: 25x25 for up to 625 values, padded with zeros.
//!
//! Each convolution is 3x3 with stride 3. Windows that do not overlap need no copying: once the pixels stand in
//! window order, every layer is one matrix product.

use kinless_core::{Component, Result, ensure};
use kinless_features::square_side;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::Tensor;

use super::{Body, Network, check_dropout, check_sizes};
use crate::{BatchNorm, Linear, Pass, Weights};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cnn {
    /// Channels of each 3x3 convolution. Each divides the image's side by 3.
    pub(crate) channels: Vec<i64>,
    /// Units per dense layer. The last layer is the embedding.
    pub(crate) hidden: i64,
    /// The number of dense layers.
    #[serde(default = "one")]
    pub(crate) layers: usize,
    /// The share of values dropped before the last of them.
    pub(crate) dropout: f64,
    /// Whether each dense layer has batch normalisation.
    #[serde(default)]
    pub(crate) batch_norm: bool,
    /// Whether to cut off the image's last lines where they hold only padding, which saves time on narrow tables.
    #[serde(default)]
    pub(crate) crop: bool,
}

fn one() -> usize {
    1
}

impl Default for Cnn {
    fn default() -> Self {
        Self { channels: vec![16, 64], hidden: 256, layers: 1, dropout: 0.0, batch_norm: false, crop: false }
    }
}

impl Component for Cnn {
    const NAME: &str = "cnn";
    const SUMMARY: &str = "Strided convolutions over the features as a square image";

    fn check(&self) -> Result<()> {
        check_sizes("channels", &self.channels, 2048)?;
        ensure(self.channels.len() <= 4, "channels", "at most 4 sizes")?;
        ensure((1..=16_384).contains(&self.hidden), "hidden", "from 1 to 16384")?;
        ensure((1..=16).contains(&self.layers), "layers", "from 1 to 16")?;
        check_dropout(self.dropout)
    }
}

kinless_core::builds_itself!(Cnn as dyn Network);

impl Network for Cnn {
    fn body(&self, weights: &mut Weights, name: &str, width: i64) -> Box<dyn Body> {
        let side = square_side(width as usize) as i64;
        let sides = [if self.crop { (width + side - 1) / side } else { side }, side];
        let (mut convolutions, mut shrunk, mut depth) = (Vec::new(), sides, 1);
        for (index, &channels) in self.channels.iter().enumerate() {
            convolutions.push(Linear::new(weights, &format!("{name}.conv{index}"), 9 * depth, channels));
            (shrunk, depth) = (shrunk.map(|side| (side + 2) / 3), channels);
        }
        let dense = Vec::from_iter((0..self.layers).map(|index| {
            let (number, inputs) = match index {
                0 => (String::new(), shrunk[0] * shrunk[1] * depth),
                _ => (index.to_string(), self.hidden),
            };
            let linear = Linear::new(weights, &format!("{name}.dense{number}"), inputs, self.hidden);
            (linear, self.batch_norm.then(|| BatchNorm::new(weights, &format!("{name}.norm{number}"), self.hidden)))
        }));
        Box::new(Layers { sides, shrunk, convolutions, dense, dropout: self.dropout as f32, width: self.hidden })
    }

    fn has_dropout(&self) -> bool {
        self.dropout > 0.0
    }

    fn reads_images(&self) -> bool {
        true
    }
}

struct Layers {
    /// The image's height and width, and those after the last convolution.
    sides: [i64; 2],
    shrunk: [i64; 2],
    /// Each maps a window, `[3, 3, channels]`, to the next layer's channels.
    convolutions: Vec<Linear>,
    dense: Vec<(Linear, Option<BatchNorm>)>,
    dropout: f32,
    width: i64,
}

impl Body for Layers {
    fn width(&self) -> i64 {
        self.width
    }

    fn embed(&self, x: &Tensor, pass: &mut Pass) -> Tensor {
        let convolve = |x: Tensor, layer: &Linear| layer.forward(&x.view([-1, layer.weight.size()[1]])).relu_();
        let maps = self.convolutions.iter().fold(self.in_window_order(x), convolve);
        self.dense.iter().zip(1..).fold(maps.view([x.size()[0], -1]), |x, ((linear, norm), number)| {
            let units = linear.forward(&if number == self.dense.len() { pass.dropout(x, self.dropout) } else { x });
            norm.iter().fold(units, |units, norm| norm.forward(&units, pass)).relu_()
        })
    }
}

impl Layers {
    /// `[batch, width]` to `[batch, shrunk, shrunk, 3, 3, 3, 3, ...]`: a row and a column per layer, the first layer's last.
    fn in_window_order(&self, x: &Tensor) -> Tensor {
        let ([high, wide], layers) = (self.sides, self.convolutions.len());
        let [below, right] = [0, 1].map(|axis| self.shrunk[axis] * 3i64.pow(layers as u32) - self.sides[axis]);
        let image = x.constant_pad_nd([0, high * wide - x.size()[1]]).view([-1, high, wide]);
        let [down, across] = self.shrunk.map(|side| [vec![side], vec![3; layers]].concat());
        let digits = image.constant_pad_nd([0, right, 0, below]).view(&[&[-1], &down[..], &across[..]].concat()[..]);
        let interleaved = (1..=down.len() as i64).flat_map(|digit| [digit, digit + down.len() as i64]);
        digits.permute(std::iter::once(0).chain(interleaved).collect::<Vec<_>>()).contiguous()
    }
}

#[test]
fn the_products_equal_libtorchs_convolutions() {
    // The lines of the image, once it is padded to whole windows.
    for (width, crop, lines) in [(622, false, 27), (230, false, 27), (230, true, 18)] {
        let mut weights = Weights::new(crate::device::Placement::CPU, kinless_core::Seed(0));
        let body = Cnn { channels: vec![4, 5], hidden: 7, crop, ..Cnn::default() }.body(&mut weights, "n", width);
        let (named, rows) = (weights.named(), Tensor::arange(2 * width, tch::kind::FLOAT_CPU).sin().view([2, width]));
        let mut maps = rows.constant_pad_nd([0, 25 * lines - width]).view([2, 1, lines, 25]).constant_pad_nd([0, 2]);
        for (layer, channels) in [(0, 4), (1, 5)] {
            let kernel = named[&format!("n.conv{layer}.weight")].view([channels, 3, 3, -1]).permute([0, 3, 1, 2]);
            maps = maps.conv2d(&kernel, Some(&named[&format!("n.conv{layer}.bias")]), 3, 0, 1, 1).relu();
        }
        let flat = maps.permute([0, 2, 3, 1]).flatten(1, -1);
        let expected = flat.linear(&named["n.dense.weight"], Some(&named["n.dense.bias"])).relu();
        assert!(body.embed(&rows, &mut Pass::Score).allclose(&expected, 1e-5, 1e-6, false));
    }
}
