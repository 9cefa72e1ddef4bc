//! Several classifiers, trained apart, whose probabilities are averaged.
//!
//! With weights `w` that sum to 1, the logits are `ln Σ w · p`, or `Σ w · ln p` for the mean of log-probabilities.

use kinless_core::record::Exhibits;
use kinless_core::{
    Archive, Build, Choice, Classifier, Component, InputKind, Inputs, Model, Need, Outputs, Registry, Result, Session,
    Training, ensure, log_sum_exp,
};
use ndarray::{Array2, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::members::{Members, Models};

/// What is averaged.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Mean {
    /// One sure member can carry a family.
    Probabilities,
    /// One sure member can veto a family.
    LogProbabilities,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ensemble {
    /// The classifiers. Each has its own random stream. A `fusion` detector reaches them by index, from 0.
    members: Vec<Choice>,
    /// One weight per member, or none for equal weights. A member with weight 0 only serves detectors.
    weights: Vec<f64>,
    /// `probabilities` or `log-probabilities`.
    mean: Mean,
}

impl Default for Ensemble {
    fn default() -> Self {
        Self { members: vec!["forest".into(), "forest".into()], weights: Vec::new(), mean: Mean::Probabilities }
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
        let members = Members::build(&mut self.members, registry)?;
        let weights = if self.weights.is_empty() { vec![1.0; self.members.len()] } else { self.weights.clone() };
        let total: f64 = weights.iter().sum();
        let weights = weights.iter().map(|weight| weight / total).collect();
        Ok(Box::new(Weighted { members, weights, mean: self.mean }))
    }
}

struct Weighted {
    members: Members,
    weights: Vec<f64>,
    mean: Mean,
}

impl Weighted {
    fn model(&self, models: Models) -> Box<dyn Model> {
        Box::new(Fitted { models, weights: self.weights.clone(), mean: self.mean })
    }
}

impl Classifier for Weighted {
    fn accepts(&self, kind: InputKind, outliers: bool) -> Result<()> {
        self.members.accepts(kind, outliers)
    }

    /// Embeddings, leaves and the like belong to the members.
    fn offers(&self) -> Vec<Need> {
        Vec::new()
    }

    fn members(&self) -> Vec<&dyn Classifier> {
        self.members.members()
    }

    fn uses_validation(&self) -> bool {
        self.members.uses_validation()
    }

    fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        self.members.fingerprints(inputs)
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        Ok(self.model(self.members.fit(training)?))
    }

    fn load(&self, archive: &Archive, session: &dyn Session) -> Result<Box<dyn Model>> {
        Ok(self.model(self.members.load(archive, session)?))
    }
}

struct Fitted {
    models: Models,
    weights: Vec<f64>,
    mean: Mean,
}

impl Model for Fitted {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        let members = self.models.outputs(inputs, needs)?;
        let shape = members[0].logits.dim();
        let normaliser =
            |member: &Outputs| member.logits.map_axis(Axis(1), |row| log_sum_exp(row.iter().map(|&x| x.into())));
        let normalisers: Vec<_> = members.iter().map(normaliser).collect();
        let logits = Array2::from_shape_fn(shape, |(row, family)| {
            let log_p =
                members.iter().zip(&normalisers).map(|(it, total)| f64::from(it.logits[[row, family]]) - total[row]);
            let weighted = log_p.zip(&self.weights);
            match self.mean {
                Mean::Probabilities => log_sum_exp(weighted.map(|(log_p, weight)| log_p + weight.ln())) as f32,
                Mean::LogProbabilities => weighted.map(|(log_p, weight)| log_p * weight).sum::<f64>() as f32,
            }
        });
        Ok(Outputs { logits, members, ..Outputs::default() })
    }

    fn save(&self) -> Result<Archive> {
        self.models.save()
    }

    fn exhibits(&self) -> Exhibits {
        self.models.exhibits()
    }
}
