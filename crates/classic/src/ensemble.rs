//! Several classifiers, trained apart, whose probabilities are averaged.
//!
//! With weights `w` that sum to 1, the logits are `ln Σ w · p`.

use kinless_core::{
    Archive, Build, Choice, Classifier, Component, Outputs, Registry, Result, Training, ensure, softmax,
};
use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::members::{self, Joining, Joint, Models};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ensemble {
    /// The classifiers. Each has its own random stream. A `fusion` detector reaches them by index, from 0.
    members: Vec<Choice>,
    /// One weight per member, or none for equal weights. A member with weight 0 only serves detectors.
    weights: Vec<f64>,
}

impl Default for Ensemble {
    fn default() -> Self {
        Self { members: vec!["forest".into(), "forest".into()], weights: Vec::new() }
    }
}

impl Component for Ensemble {
    const NAME: &str = "ensemble";
    const SUMMARY: &str = "The weighted mean of several classifiers";

    fn check(&self) -> Result<()> {
        if self.weights.is_empty() {
            return Ok(());
        }
        let count = self.members.len();
        ensure(self.weights.len() == count, "weights", format!("one number for each of the {count} members"))?;
        let usable = self.weights.iter().all(|&weight| weight >= 0.0) && self.weights.iter().sum::<f64>().is_normal();
        ensure(usable, "weights", "finite, not negative and not all 0")
    }
}

impl Build<dyn Classifier> for Ensemble {
    fn build(&mut self, registry: &Registry) -> Result<Box<dyn Classifier>> {
        let weights = if self.weights.is_empty() { vec![1.0; self.members.len()] } else { self.weights.clone() };
        let total: f64 = weights.iter().sum();
        members::build(&mut self.members, Shares(weights.iter().map(|weight| weight / total).collect()), registry)
    }
}

/// The members' weights, which sum to 1.
#[derive(Clone)]
struct Shares(Vec<f64>);

impl Joining for Shares {
    fn fit(&self, _: &Models, _: Training) -> Result<Box<dyn Joint>> {
        Ok(Box::new(self.clone()))
    }

    fn load(&self, _: &Archive) -> Result<Box<dyn Joint>> {
        Ok(Box::new(self.clone()))
    }
}

impl Joint for Shares {
    fn logits(&self, members: &[Outputs]) -> Result<Array2<f32>> {
        let mut mean = Array2::zeros(members[0].logits.dim());
        for (member, &share) in members.iter().zip(&self.0) {
            for (mut mean, logits) in mean.rows_mut().into_iter().zip(member.logits.rows()) {
                mean.scaled_add(share, &softmax(logits));
            }
        }
        Ok(mean.mapv(|probability: f64| probability.max(f64::MIN_POSITIVE).ln() as f32))
    }
}
