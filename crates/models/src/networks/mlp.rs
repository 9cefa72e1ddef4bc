//! A multilayer perceptron: linear, batch normalisation and ReLU per layer, with dropout between layers.

use kinless_core::{Component, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::Tensor;

use super::{Body, Network, check_dropout, check_sizes};
use crate::{BatchNorm, Init, Linear, Pass, Weights};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mlp {
    /// Units per hidden layer. The last layer is the embedding.
    pub(crate) hidden: Vec<i64>,
    /// The share of units dropped between hidden layers.
    pub(crate) dropout: f64,
    /// Whether each layer has batch normalisation.
    pub(crate) batch_norm: bool,
}

impl Default for Mlp {
    fn default() -> Self {
        Self { hidden: vec![512, 256], dropout: 0.2, batch_norm: true }
    }
}

impl Component for Mlp {
    const NAME: &str = "mlp";
    const SUMMARY: &str = "Fully connected layers";

    fn check(&self) -> Result<()> {
        check_sizes("hidden", &self.hidden, 16_384)?;
        check_dropout(self.dropout)
    }
}

kinless_core::builds_itself!(Mlp as dyn Network);

impl Network for Mlp {
    fn body(&self, weights: &mut Weights, name: &str, mut width: i64) -> Box<dyn Body> {
        let mut layers = Vec::new();
        for (index, &units) in self.hidden.iter().enumerate() {
            let linear = format!("{name}.linear{index}");
            layers.push(if self.batch_norm {
                let weight = weights.weight(&format!("{linear}.weight"), &[units, width], Init::FanIn(width));
                Layer::Normalised(weight, BatchNorm::new(weights, &format!("{name}.norm{index}"), units))
            } else {
                Layer::Plain(Linear::new(weights, &linear, width, units))
            });
            width = units;
        }
        Box::new(Layers { layers, dropout: self.dropout as f32, width })
    }

    fn has_dropout(&self) -> bool {
        self.dropout > 0.0 && self.hidden.len() > 1
    }
}

enum Layer {
    Plain(Linear),
    /// It has no bias, which normalising would cancel.
    Normalised(Tensor, BatchNorm),
}

struct Layers {
    layers: Vec<Layer>,
    dropout: f32,
    width: i64,
}

impl Body for Layers {
    fn width(&self) -> i64 {
        self.width
    }

    fn embed(&self, x: &Tensor, pass: &mut Pass) -> Tensor {
        let mut x = x.shallow_clone();
        for (index, layer) in self.layers.iter().enumerate() {
            if index > 0 {
                x = pass.dropout(x, self.dropout);
            }
            x = match layer {
                Layer::Plain(linear) => linear.forward(&x).relu_(),
                Layer::Normalised(weight, norm) => norm.forward(&x.mm(&weight.tr()), pass).relu_(),
            };
        }
        x
    }
}
