//! A small network in ndarray, so that every detector can be tried without LibTorch.

use std::sync::Arc;

use kinless_core::{Head, Outputs, Probe, Result, Seed, argmax, softmax};
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::RngExt;

/// `embedding = relu(hidden(inputs))`, then dropout, then the head.
#[derive(Debug, Clone)]
pub struct Network {
    /// The first layer; its weights are `[width, inputs]`.
    pub hidden: Head,
    /// The last layer.
    pub head: Head,
    /// The chance that dropout zeroes a unit.
    pub dropout: f64,
}

fn apply(layer: &Head, rows: ArrayView2<f32>) -> Array2<f32> {
    rows.dot(&layer.weight.t()) + &layer.bias
}

impl Network {
    fn embed(&self, inputs: ArrayView2<f32>) -> Array2<f32> {
        apply(&self.hidden, inputs).mapv_into(|value| value.max(0.0))
    }

    /// All that a network offers about `inputs`.
    pub fn outputs(&self, inputs: Array2<f32>) -> Outputs {
        let embedding = self.embed(inputs.view());
        Outputs {
            logits: apply(&self.head, embedding.view()),
            inputs: Some(inputs),
            embedding: Some(embedding),
            head: Some(Arc::new(self.head.clone())),
            probe: Some(Arc::new(self.clone())),
            ..Outputs::default()
        }
    }
}

impl Probe for Network {
    fn logits(&self, inputs: ArrayView2<f32>, dropout: Option<Seed>) -> Result<Array2<f32>> {
        let mut embedding = self.embed(inputs);
        if let Some(mut rng) = dropout.map(Seed::rng) {
            let unit = |_| f32::from(!rng.random_bool(self.dropout)) / (1.0 - self.dropout as f32);
            embedding *= &Array1::from_shape_fn(embedding.ncols(), unit);
        }
        Ok(apply(&self.head, embedding.view()))
    }

    fn gradient(&self, inputs: ArrayView2<f32>, temperature: f64) -> Result<Array2<f32>> {
        let embedding = self.embed(inputs);
        let mut slopes = apply(&self.head, embedding.view()) / temperature as f32;
        for mut row in slopes.axis_iter_mut(Axis(0)) {
            let mut p = softmax(row.view());
            p[argmax(row.view())] -= 1.0;
            row.zip_mut_with(&p, |slope, p| *slope = (p / temperature) as f32);
        }
        let active = embedding.mapv(|value| f32::from(value > 0.0));
        Ok((slopes.dot(&self.head.weight) * active).dot(&self.hidden.weight))
    }
}
