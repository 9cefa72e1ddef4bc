//! Judging samples one by one. A sample's finding does not depend on the others.

use kinless_core::{
    Clue, Error, Family, FeatureSet, Inputs, Outputs, Result, Threshold, Values, Verdict, View, ViewSchema, contained,
    softmax,
};
use ndarray::{Array2, ArrayView1, Axis};
use rayon::prelude::*;

use super::reference::Places;
use super::{Finding, Recogniser};
use crate::Samples;
use crate::fitting::Scores;

/// The most rows that are judged at once, which bounds the memory of their scaled copies.
const BLOCK: usize = 8192;

/// How to judge.
#[derive(Debug, Clone)]
pub struct JudgeOptions {
    /// The share of known samples to accept, in place of the model's own.
    pub accept: Option<f64>,
    /// How many nearest training samples to list.
    pub nearest: usize,
    /// How many clues of each sort to give as evidence.
    pub clues: usize,
}

impl Default for JudgeOptions {
    fn default() -> Self {
        Self { accept: None, nearest: 3, clues: 2 }
    }
}

impl Recogniser {
    /// A finding for each sample, such as each row of an `Array2<f32>`.
    pub fn judge(&self, samples: impl Into<Samples>) -> Result<Vec<Finding>> {
        self.judge_with(&samples.into(), &JudgeOptions::default())
    }

    /// The same, with as much evidence as a report on one sample has room for.
    pub fn explain(&self, samples: impl Into<Samples>) -> Result<Vec<Finding>> {
        self.judge_with(&samples.into(), &JudgeOptions { clues: JudgeOptions::MANY_CLUES, ..JudgeOptions::default() })
    }

    /// The same, with options.
    pub fn judge_with(&self, samples: &Samples, options: &JudgeOptions) -> Result<Vec<Finding>> {
        let (threshold, mut findings) = (self.threshold(options.accept)?, Vec::with_capacity(samples.len()));
        self.in_blocks(samples, |samples, outputs| {
            self.findings(samples, outputs, &threshold, options).map(|(found, _)| findings.extend(found))
        })?;
        Ok(findings)
    }

    /// `[rows, families]`: the classifier's probabilities.
    pub fn probabilities(&self, samples: &Samples) -> Result<Array2<f64>> {
        let mut all = Array2::zeros((0, self.families().len()));
        self.in_blocks(samples, |_, outputs| {
            let mut rows = outputs.logits.rows().into_iter();
            rows.try_for_each(|logits| all.push_row(softmax(logits).view())).map_err(Error::failed)
        })?;
        Ok(all)
    }

    /// The model's own threshold, or the one that accepts this share of known samples.
    pub fn threshold(&self, accept: Option<f64>) -> Result<Threshold> {
        accept.map_or(Ok(self.manifest.threshold.clone()), |accept| self.held_out.threshold(accept, &self.manifest))
    }

    pub(super) fn in_blocks(
        &self,
        samples: &Samples,
        mut take: impl FnMut(&Samples, &Outputs) -> Result<()>,
    ) -> Result<()> {
        if samples.is_empty() {
            return Ok(());
        }
        samples.check()?;
        let samples = Samples { inputs: self.own_views(&samples.inputs)?, ..samples.clone() };
        let blocks = self.predictor.blocks(samples.len());
        blocks.iter().flat_map(|rows| rows.chunks(BLOCK)).try_for_each(|rows| {
            let block = samples.select(rows);
            contained(|| take(&block, &self.predictor.outputs(&block.inputs)?))
        })
    }

    /// The views that it reads, in its own order. Columns without names are taken to be its own.
    fn own_views(&self, inputs: &Inputs) -> Result<Inputs> {
        let unnamed = |set: &FeatureSet| set.columns.iter().enumerate().all(|(at, it)| *it == FeatureSet::unnamed(at));
        let own = |wanted: &ViewSchema, view: &View| match (&view.values, &wanted.features) {
            _ if wanted.admits(&view.schema()) => Some(view.values.clone()),
            (Values::Matrix(given), Some(own)) if given.width() == own.columns.len() && unnamed(&given.features) => {
                let mut named = given.clone();
                named.features = own.clone();
                Some(Values::Matrix(named))
            }
            _ => None,
        };
        let find = |wanted: &ViewSchema| {
            let values = inputs.views().iter().find_map(|view| own(wanted, view)).ok_or_else(|| {
                let given = inputs.schemas().iter().map(ViewSchema::to_string).collect::<Vec<_>>().join(" and ");
                Error::failed(format!("the input gives {given}, but the model reads {wanted}, by name and in order"))
            })?;
            Ok(View { version: wanted.version.clone(), values })
        };
        Ok(Inputs::new(self.manifest.views.iter().map(find).collect::<Result<_>>()?))
    }

    /// The findings of one block, and where its samples stand.
    pub(super) fn findings(
        &self,
        samples: &Samples,
        outputs: &Outputs,
        threshold: &Threshold,
        options: &JudgeOptions,
    ) -> Result<(Vec<Finding>, Places)> {
        let Scores { parts, predicted } = Scores::of(outputs, &*self.scorer)?;
        let (novelty, recalled) = (self.scorer.total(parts.view()), self.memory.recall(samples));
        let objections = self.guard.objections(samples, &predicted);
        let judge = |row: usize| match (recalled[row], &objections[row]) {
            (Some(label), _) => (label, Verdict::Known),
            (None, Some(_)) => (predicted[row], Verdict::Unknown),
            (None, None) => (predicted[row], threshold.verdict(novelty[row], predicted[row])),
        };
        let judged: Vec<(Family, Verdict)> = (0..samples.len()).map(judge).collect();
        let rank_by = |row: usize| match (recalled[row], &objections[row]) {
            (Some(_), _) => f64::NEG_INFINITY,
            (None, Some(_)) => f64::INFINITY,
            (None, None) => novelty[row],
        };
        let p_values = self.held_out.p_values(&(0..samples.len()).map(rank_by).collect::<Vec<_>>());

        let places = self.reference.places(&samples.inputs, outputs)?;
        let neighbours =
            self.reference.nearest(&self.predictor, (&samples.inputs, outputs), &places, options.nearest)?;
        let (clues, part_names) = (self.clues(&samples.inputs, &judged, options.clues)?, self.scorer.part_names());
        let finding = |(row, (clues, nearest)): (usize, (Vec<Clue>, kinless_core::Nearest))| {
            let (family, verdict) = judged[row];
            let overruled = recalled[row].map(|_| Clue::TrainedOn).or(objections[row].clone());
            let rejected = verdict == Verdict::Unknown;
            let scores = (rejected && novelty[row] > threshold.of(family))
                .then(|| self.rejecting_scores(&part_names, parts.index_axis(Axis(0), row), options.clues));
            Finding {
                id: samples.ids[row].clone(),
                predicted: self.families()[family as usize].clone(),
                novelty: novelty[row],
                verdict,
                confidence: softmax(outputs.logits.row(row))[family as usize],
                threshold: threshold.of(family),
                p_value: p_values.as_ref().map(|all| all[row]),
                trained_on: recalled[row].is_some(),
                path: samples.paths[row].clone(),
                flags: samples.flags[row].clone(),
                nearest: nearest.into_iter().map(|near| self.reference.neighbour(near, self.families())).collect(),
                differs_in: if rejected { self.reference.differences(&places, row, family) } else { Vec::new() },
                evidence: overruled.into_iter().chain(clues).chain(scores.into_iter().flatten()).collect(),
                candidate: None,
                alone: None,
            }
        };
        let findings = clues.into_par_iter().zip(neighbours).enumerate().map(finding).collect();
        Ok((findings, places))
    }

    /// The classifier's own clues, or else those of the numeric columns.
    fn clues(&self, inputs: &Inputs, judged: &[(Family, Verdict)], most: usize) -> Result<Vec<Vec<Clue>>> {
        let view = self.predictor.classifier.view_of(inputs)?;
        let own = if most > 0 { self.predictor.model.explain(&view, judged, most)? } else { None };
        let mut clues = own.unwrap_or_else(|| vec![Vec::new(); judged.len()]);
        let wanting = clues.par_iter_mut().enumerate().filter(|(_, clues)| most > 0 && clues.is_empty());
        wanting.for_each(|(row, clues)| *clues = self.reference.column_clues(inputs, row, judged[row], most));
        Ok(clues)
    }

    /// The parts of the novelty that added most to it.
    fn rejecting_scores(&self, names: &[String], parts: ArrayView1<f64>, most: usize) -> Vec<Clue> {
        let mut added: Vec<_> = names.iter().zip(self.scorer.added(parts)).filter(|&(_, added)| added > 0.0).collect();
        added.sort_by(|a, b| b.1.total_cmp(&a.1));
        added.into_iter().take(most).map(|(name, added)| Clue::Score { name: name.clone(), added }).collect()
    }
}

impl JudgeOptions {
    /// The `clues` of [`Recogniser::explain`].
    pub const MANY_CLUES: usize = 8;
}
