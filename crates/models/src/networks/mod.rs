//! Architectures. Each maps scaled inputs to an embedding; a linear head on top is common to all.

mod cnn;
mod dgcnn;
mod malconv;
mod mlp;
mod vision;

use std::path::Path;

use cnn::Cnn;
use kinless_core::{Kind, Registry, Result, ensure};
pub(crate) use mlp::Mlp;
use tch::Tensor;

use crate::{Linear, Pass, Weights};

pub(crate) fn register(registry: Registry) -> Registry {
    let registry = vision::register(registry.with::<dyn Network, Mlp>().with::<dyn Network, Cnn>());
    registry.with::<dyn Network, malconv::MalConv>().with::<dyn Network, dgcnn::Dgcnn>()
}

/// An architecture's checked settings.
pub trait Network: Send + Sync {
    /// The layers for rows of `width` values, with weights named under `name`.
    fn body(&self, weights: &mut Weights, name: &str, width: i64) -> Box<dyn Body>;

    /// Whether it has dropout.
    fn has_dropout(&self) -> bool;

    /// Whether it lays each row out as a square image.
    fn reads_images(&self) -> bool {
        false
    }

    /// The coded view that it is made for, if it reads no other rows.
    fn view(&self) -> Option<&'static str> {
        None
    }

    /// How many rows it scores at once. A row's result must not depend on the others among them.
    fn block(&self) -> usize {
        128
    }

    /// A safetensors file that holds its first weights.
    fn pretrained(&self) -> Option<&Path> {
        None
    }
}

impl Kind for dyn Network {
    const NAME: &str = "network";
}

/// The layers below the head.
pub trait Body: Send {
    /// The embedding's width.
    fn width(&self) -> i64;

    /// `[batch, input width]` to `[batch, width]`.
    fn embed(&self, x: &Tensor, pass: &mut Pass) -> Tensor;
}

/// A body with its head.
pub struct Net {
    /// Inputs to embedding.
    pub body: Box<dyn Body>,
    /// Embedding to logits.
    pub head: Linear,
}

impl Net {
    /// A `network` from `width` inputs to `outputs` logits.
    pub fn new(network: &dyn Network, weights: &mut Weights, name: &str, width: i64, outputs: i64) -> Self {
        let body = network.body(weights, name, width);
        Self { head: Linear::new(weights, &format!("{name}.head"), body.width(), outputs), body }
    }

    /// The embedding, `[batch, body width]`, and the logits in f32, `[batch, outputs]`.
    pub fn forward(&self, x: &Tensor, pass: &mut Pass) -> (Tensor, Tensor) {
        let embedding = self.body.embed(x, pass);
        let logits = self.head.forward(&embedding).to_kind(tch::Kind::Float);
        (embedding, logits)
    }
}

pub(crate) fn check_sizes(key: &str, sizes: &[i64], largest: i64) -> Result<()> {
    let fits = (1..=16).contains(&sizes.len()) && sizes.iter().all(|size| (1..=largest).contains(size));
    ensure(fits, key, format!("1 to 16 sizes, each from 1 to {largest}"))
}

fn check_dropout(rate: f64) -> Result<()> {
    ensure((0.0..1.0).contains(&rate), "dropout", "at least 0 and below 1")
}
