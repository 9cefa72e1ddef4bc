//! The ImageNet architectures, over a row laid out as a square grey image.
//!
//! `tch::vision` draws first weights and dropout from LibTorch's global generator and hides the embedding, so its
//! models are built here from a [`blueprint`], and the tests hold the two equal.

mod architectures;
mod blueprint;

use std::path::{Path, PathBuf};

use architectures::{ARCHITECTURES, Architecture};
use blueprint::{Builder, Layer, Shape};
use kinless_core::{Build, Component, Registry, Result, ensure};
use kinless_features::square_side;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use super::{Body, Network, check_dropout, check_sizes};
use crate::{Linear, Noise, Pass, Weights};

/// The deviation of each entry of a random affine map: 5% of zoom, and about 3 degrees of turn and shear.
const DISTORTION: f64 = 0.05;
/// Where red, green and blue peak in the jet colour map, in quarters of the grey scale.
const JET: [f32; 3] = [3.0, 2.0, 1.0];

pub(super) fn register(registry: Registry) -> Registry {
    registry.with::<dyn Network, Vision<0>>().with::<dyn Network, Vision<1>>().with::<dyn Network, Vision<2>>()
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Vision<const INDEX: usize> {
    /// A safetensors file of ImageNet weights with torchvision's names. Without one, training starts from scratch.
    pretrained: Option<PathBuf>,
    /// Divides every convolution's channels. At 4, the convolutions do a sixteenth of the work.
    thinning: i64,
    /// Units per dense layer after the convolutions. The last layer is the embedding.
    hidden: Vec<i64>,
    /// The share of units dropped after each dense layer, or before the head if there is none.
    dropout: f64,
    /// Whether grey levels go through the jet colour map.
    colour: bool,
    /// Whether each training image is shifted, zoomed, turned and sheared a little, at random.
    augment: bool,
}

impl<const INDEX: usize> Default for Vision<INDEX> {
    fn default() -> Self {
        let Architecture { hidden, dropout, .. } = ARCHITECTURES[INDEX];
        Self { pretrained: None, thinning: 1, hidden: hidden.into(), dropout, colour: false, augment: false }
    }
}

impl<const INDEX: usize> Component for Vision<INDEX> {
    const NAME: &str = ARCHITECTURES[INDEX].name;
    const SUMMARY: &str = ARCHITECTURES[INDEX].summary;
    const CITATION: &str = ARCHITECTURES[INDEX].citation;
    const PATHS: &[&str] = &["pretrained"];

    fn check(&self) -> Result<()> {
        ensure((1..=32).contains(&self.thinning), "thinning", "from 1 to 32")?;
        ensure(self.thinning == 1 || self.pretrained.is_none(), "thinning", "1 for `pretrained` weights to fit")?;
        if !self.hidden.is_empty() {
            check_sizes("hidden", &self.hidden, 16_384)?;
        }
        check_dropout(self.dropout)
    }
}

impl<const INDEX: usize> Build<dyn Network> for Vision<INDEX> {
    fn build(&mut self, _: &Registry) -> Result<Box<dyn Network>> {
        Ok(Box::new(self.clone()))
    }
}

impl<const INDEX: usize> Network for Vision<INDEX> {
    fn body(&self, weights: &mut Weights, name: &str, width: i64) -> Box<dyn Body> {
        let Architecture { blueprint, least_side, colours, .. } = ARCHITECTURES[INDEX];
        let side = square_side(width as usize) as i64;
        let mut shape = Shape { channels: 3, side: side.max(least_side) };
        let convolutions = Builder { weights, prefix: name, thinning: self.thinning }.build(&blueprint(), &mut shape);
        let (mut dense, mut width) = (Vec::new(), shape.channels * shape.side * shape.side);
        for (index, &units) in self.hidden.iter().enumerate() {
            dense.push(Linear::new(weights, &format!("{name}.classifier.{}", 3 * index), width, units));
            width = units;
        }
        let ([mean, deviation], peaks) =
            (colours.map(|it| weights.constant(&it)), self.colour.then(|| weights.constant(&JET)));
        let painter = Painter { side, least_side, mean, deviation, peaks, augment: self.augment };
        Box::new(Layers { painter, convolutions, dense, dropout: self.dropout as f32, width })
    }

    fn has_dropout(&self) -> bool {
        self.dropout > 0.0
    }

    fn reads_images(&self) -> bool {
        true
    }

    fn block(&self) -> usize {
        8
    }

    fn pretrained(&self) -> Option<&Path> {
        self.pretrained.as_deref()
    }
}

/// Turns rows into the images that ImageNet networks expect.
struct Painter {
    side: i64,
    least_side: i64,
    /// Of red, green and blue.
    mean: Tensor,
    deviation: Tensor,
    /// [`JET`], if the image is coloured.
    peaks: Option<Tensor>,
    augment: bool,
}

impl Painter {
    /// `[batch, width]` to `[batch, 3, side, side]`, with channels last in memory.
    fn paint(&self, rows: &Tensor, pass: &mut Pass) -> Tensor {
        let padding = self.side * self.side - rows.size()[1];
        let mut grey = rows.to_kind(Kind::Float).constant_pad_nd([0, padding]).view([-1, 1, self.side, self.side]);
        if self.side < self.least_side {
            grey = grey.upsample_bilinear2d([self.least_side; 2], false, None, None);
        }
        if let (true, Pass::Train(noise)) = (self.augment, pass) {
            grey = distort(&grey, noise);
        }
        let mut pixels = grey.squeeze_dim(1).unsqueeze(-1);
        if let Some(peaks) = &self.peaks {
            // Blue, green and red each rise, hold and fall in turn.
            pixels = (-(pixels * 4.0 - peaks).abs() + 1.5).clamp(0.0, 1.0);
        }
        ((pixels - &self.mean) / &self.deviation).to_kind(rows.kind()).contiguous().permute([0, 3, 1, 2])
    }
}

fn distort(images: &Tensor, noise: &mut Noise) -> Tensor {
    let (size, bilinear, reflection) = (images.size(), 0, 2);
    let identity = Tensor::eye_m(2, 3, (Kind::Float, images.device()));
    let maps = noise.normal(&[size[0], 2, 3]).to_kind(Kind::Float) * DISTORTION + identity;
    images.grid_sampler(&Tensor::affine_grid_generator(&maps, size, false), bilinear, reflection, false)
}

struct Layers {
    painter: Painter,
    convolutions: Layer,
    dense: Vec<Linear>,
    dropout: f32,
    width: i64,
}

impl Body for Layers {
    fn width(&self) -> i64 {
        self.width
    }

    fn embed(&self, x: &Tensor, pass: &mut Pass) -> Tensor {
        let maps = (self.convolutions)(&self.painter.paint(x, pass), matches!(pass, Pass::Train(_))).flatten(1, -1);
        if self.dense.is_empty() {
            return pass.dropout(maps, self.dropout);
        }
        self.dense.iter().fold(maps, |x, layer| pass.dropout(layer.forward(&x).relu_(), self.dropout))
    }
}

#[cfg(test)]
mod tests;
