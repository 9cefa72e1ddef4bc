//! Several classifiers, trained apart, whose probabilities are averaged.
//!
//! With weights `w` that sum to 1, the logits are `ln Σ w · p`.

use kinless_core::{
    Archive, Build, Choice, Classifier, Component, Outputs, Registry, Result, Training, ensure, softmax,
};
use ndarray::{Array1, Array2};
use rayon::prelude::*;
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
    /// The members, by index, to do without where the data lacks their view. A `fusion` then leaves out their parts.
    #[serde(default)]
    optional: Vec<usize>,
}

impl Default for Ensemble {
    fn default() -> Self {
        Self { members: vec!["forest".into(), "forest".into()], weights: Vec::new(), optional: Vec::new() }
    }
}

impl Component for Ensemble {
    const NAME: &str = "ensemble";
    const SUMMARY: &str = "The weighted mean of several classifiers";

    fn check(&self) -> Result<()> {
        let count = self.members.len();
        let counts = |member| !self.optional.contains(&member) && self.weights.get(member) != Some(&0.0);
        let sound = self.optional.is_empty() || (self.optional.iter().all(|&it| it < count) && (0..count).any(counts));
        ensure(sound, "optional", "indices of members, and leave one with a weight")?;
        if self.weights.is_empty() {
            return Ok(());
        }
        ensure(self.weights.len() == count, "weights", format!("one number for each of the {count} members"))?;
        let usable = self.weights.iter().all(|&weight| weight >= 0.0) && self.weights.iter().sum::<f64>().is_normal();
        ensure(usable, "weights", "finite, not negative and not all 0")
    }
}

impl Build<dyn Classifier> for Ensemble {
    fn build(&mut self, registry: &Registry) -> Result<Box<dyn Classifier>> {
        let weights = if self.weights.is_empty() { vec![1.0; self.members.len()] } else { self.weights.clone() };
        members::build(&mut self.members, Shares { weights, optional: self.optional.clone() }, registry)
    }
}

#[derive(Clone)]
struct Shares {
    weights: Vec<f64>,
    optional: Vec<usize>,
}

impl Joining for Shares {
    fn is_optional(&self, member: usize) -> bool {
        self.optional.contains(&member)
    }

    fn fit(&self, _: &Models, _: Training) -> Result<Box<dyn Joint>> {
        Ok(Box::new(self.clone()))
    }

    fn load(&self, _: &Archive) -> Result<Box<dyn Joint>> {
        Ok(Box::new(self.clone()))
    }
}

impl Joint for Shares {
    fn logits(&self, members: &[Outputs]) -> Result<Array2<f32>> {
        let present: Vec<_> = members.iter().zip(&self.weights).filter(|(member, _)| !member.is_absent()).collect();
        let total: f64 = present.iter().map(|(_, weight)| *weight).sum();
        let mut logits = Array2::zeros(present[0].0.logits.dim());
        let families = logits.ncols();
        let rows = logits.as_slice_mut().expect("new arrays are row-major").par_chunks_mut(families);
        rows.enumerate().for_each(|(row, logits)| {
            let mut mean = Array1::<f64>::zeros(families);
            for &(member, weight) in present.iter().filter(|(_, weight)| **weight > 0.0) {
                mean.scaled_add(weight / total, &softmax(member.logits.row(row)));
            }
            logits.iter_mut().zip(mean).for_each(|(logit, mean)| *logit = mean.max(f64::MIN_POSITIVE).ln() as f32);
        });
        Ok(logits)
    }
}
