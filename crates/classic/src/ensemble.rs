//! Several classifiers, trained apart, whose probabilities are averaged.
//!
//! With weights `w` that sum to 1, the logits are `ln Σ w · p`, or `Σ w · ln p` for the mean of log-probabilities.

use std::sync::Mutex;

use kinless_core::record::Exhibits;
use kinless_core::{
    Archive, Build, Choice, Classifier, Component, Error, InputKind, Inputs, Model, Need, Outputs, Part, Registry,
    Result, Seed, Session, Training, ensure, log_sum_exp,
};
use ndarray::{Array2, Axis};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
        ensure(!self.members.is_empty(), "members", "a list of at least one classifier")?;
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
        let members = registry.build_all("members", &mut self.members)?;
        let weights = if self.weights.is_empty() { vec![1.0; members.len()] } else { self.weights.clone() };
        let total: f64 = weights.iter().sum();
        let weights = weights.iter().map(|weight| weight / total).collect();
        Ok(Box::new(Members { members, weights, mean: self.mean }))
    }
}

struct Members {
    members: Vec<Part<dyn Classifier>>,
    weights: Vec<f64>,
    mean: Mean,
}

impl Members {
    fn model(&self, models: impl IntoIterator<Item = Result<Box<dyn Model>>>) -> Result<Box<dyn Model>> {
        let models = models.into_iter().collect::<Result<_>>()?;
        Ok(Box::new(Fitted { models, weights: self.weights.clone(), mean: self.mean }))
    }
}

impl Classifier for Members {
    fn accepts(&self, kind: InputKind, outliers: bool) -> Result<()> {
        self.members.iter().enumerate().try_for_each(|(index, member)| {
            member.accepts(kind, outliers).map_err(|error| error.under(index).under("members"))
        })
    }

    /// Embeddings, leaves and the like belong to the members.
    fn offers(&self) -> Vec<Need> {
        Vec::new()
    }

    fn members(&self) -> Vec<&dyn Classifier> {
        self.members.iter().map(|member| &**member as &dyn Classifier).collect()
    }

    fn uses_validation(&self) -> bool {
        self.members.iter().any(|member| member.uses_validation())
    }

    /// Members see prefixes of a row, so the one that tells the fewest rows apart speaks for all.
    fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        let distinct = |hashes: &Vec<u128>| hashes.iter().collect::<std::collections::HashSet<_>>().len();
        self.members.iter().filter_map(|member| member.fingerprints(inputs)).min_by_key(distinct)
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        let percents = Mutex::new(vec![0; self.members.len()]);
        let fit = |(index, member): (usize, &Part<dyn Classifier>)| {
            member.fit(Training {
                tuning: training.tuning.filter(|_| member.uses_validation()),
                seed: training.seed.with(folder(index)),
                session: &MemberSession { outer: training.session, percents: &percents, index },
                ..training
            })
        };
        self.model(self.members.par_iter().with_max_len(1).enumerate().map(fit).collect::<Vec<_>>())
    }

    fn load(&self, archive: &Archive, session: &dyn Session) -> Result<Box<dyn Model>> {
        let members = self.members.iter().enumerate();
        self.model(members.map(|(index, member)| member.load(&archive.folder(&folder(index)), session)))
    }
}

fn folder(index: usize) -> String {
    format!("member{index}")
}

/// Shows the members' progress as one.
struct MemberSession<'a> {
    outer: &'a dyn Session,
    percents: &'a Mutex<Vec<usize>>,
    index: usize,
}

impl Session for MemberSession<'_> {
    fn cuda(&self) -> Option<usize> {
        self.outer.cuda()
    }

    fn progress(&self, done: usize, total: usize) {
        if let Ok(mut percents) = self.percents.lock() {
            percents[self.index] = 100 * done / total.max(1);
            self.outer.progress(percents.iter().sum(), 100 * percents.len());
        }
    }

    fn checkpoint(&self, seed: Seed, state: &dyn Fn() -> Result<Archive>) -> Result<()> {
        self.outer.checkpoint(seed, state)
    }

    fn resume(&self, seed: Seed) -> Option<Archive> {
        self.outer.resume(seed)
    }
}

struct Fitted {
    models: Vec<Box<dyn Model>>,
    weights: Vec<f64>,
    mean: Mean,
}

impl Model for Fitted {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        let members: Vec<Outputs> =
            self.models.iter().map(|model| model.outputs(inputs, needs)).collect::<Result<_>>()?;
        let shape = members[0].logits.dim();
        if members.iter().any(|member| member.logits.dim() != shape) {
            return Err(Error::failed("the ensemble's members disagree on the number of rows or families"));
        }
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
        let mut models = self.models.iter().enumerate();
        models.try_fold(Archive::default(), |all, (index, model)| Ok(all.with_folder(&folder(index), model.save()?)))
    }

    /// Those of the first member that has any.
    fn exhibits(&self) -> Exhibits {
        self.models.iter().map(|model| model.exhibits()).find(|it| *it != Exhibits::default()).unwrap_or_default()
    }
}
