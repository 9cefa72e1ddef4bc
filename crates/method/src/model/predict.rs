//! A saved model at work on new samples.

use std::path::{Path, PathBuf};

use kinless_core::{Error, Family, Inputs, Result, Verdict, contained, softmax};
use kinless_data::{Decimal, LoadOptions};
use ndarray::{Array2, Axis};
use serde::Serialize;

use super::{SavedModel, grouping};

/// What a model says about one sample.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    /// A file's SHA-256, or a row's id.
    pub id: String,
    /// The best known family, even when the sample is rejected.
    pub predicted: String,
    /// Higher is more novel.
    pub novelty: f64,
    /// Whether it is accepted as a member of that family.
    pub verdict: Verdict,
    /// The classifier's probability of that family, from 0 to 1.
    pub confidence: f64,
    /// The highest novelty that would have been accepted.
    pub threshold: f64,
    /// Where the sample is, if it is a file.
    pub path: Option<String>,
    /// What was missing or broken in the file.
    pub flags: Vec<String>,
    /// The nearest training samples, nearest first.
    pub nearest: Vec<Neighbour>,
    /// For a rejected sample, the feature groups that most set it apart from `predicted`,
    /// each with its distance as a multiple of that family's own spread.
    pub differs_in: Vec<(String, f32)>,
    /// For a rejected sample under [`PredictOptions::group`], its candidate new family, numbered from 1 by falling size.
    pub candidate: Option<usize>,
}

impl Finding {
    /// The family, or `None` for a sample of none that the model knows.
    pub fn family(&self) -> Option<&str> {
        (self.verdict == Verdict::Known).then_some(&self.predicted)
    }
}

/// A training sample near a new one.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Neighbour {
    /// Its id.
    pub id: String,
    /// Its family.
    pub family: String,
    /// The distance between the two at unit length, from 0 to 2.
    pub distance: f64,
}

/// How to predict.
#[derive(Clone)]
pub struct PredictOptions {
    /// How many nearest training samples to list.
    pub nearest: usize,
    /// Group the rejected samples into candidate new families. Findings are then held back until all are in.
    pub group: bool,
    /// A table's decimal mark, where its numbers leave doubt.
    pub decimal: Option<Decimal>,
    /// How to read the samples.
    pub load: LoadOptions,
}

impl Default for PredictOptions {
    fn default() -> Self {
        Self { nearest: 3, group: false, decimal: None, load: LoadOptions::default() }
    }
}

impl SavedModel {
    /// The findings for PE files, folders or tables. Any input that cannot be read is an error.
    pub fn predict(&self, paths: &[impl AsRef<Path>]) -> Result<Vec<Finding>> {
        let mut all = Vec::new();
        self.predict_each(paths, &PredictOptions::default(), |findings, failures| {
            all.extend(findings);
            failures.first().map_or(Ok(()), |failure| Err(Error::failed(failure)))
        })?;
        Ok(all)
    }

    /// Streams the findings in batches, in input order, each with the messages of the inputs that could not be read.
    pub fn predict_each(
        &self,
        paths: &[impl AsRef<Path>],
        options: &PredictOptions,
        mut take: impl FnMut(Vec<Finding>, Vec<String>) -> Result<()>,
    ) -> Result<()> {
        if options.group && self.reference.rows.is_none() {
            return Err(Error::settings(
                "this model has neither an embedding nor features, so it cannot group samples",
            ));
        }
        let reading = self.manifest.reading.clone().with_decimal(options.decimal);
        let paths: Vec<PathBuf> = paths.iter().map(|path| path.as_ref().into()).collect();
        // For grouping: every finding, and the rejected ones' points and distances to a known sample.
        let (mut held, mut points, mut to_known) = (Vec::new(), Vec::new(), Vec::new());
        kinless_data::stream(&paths, &self.manifest.views, &reading, &options.load, |batch| {
            let (mut findings, places) = contained(|| self.judge(&batch.inputs, options.nearest.max(1)))?;
            let sources = batch.ids.into_iter().zip(batch.paths).zip(batch.flags);
            for (row, (finding, ((id, path), flags))) in findings.iter_mut().zip(sources).enumerate() {
                (finding.id, finding.path, finding.flags) = (id, path.map(|path| path.display().to_string()), flags);
                if options.group && finding.verdict == Verdict::Unknown {
                    points.extend(places.index_axis(Axis(0), row));
                    to_known.push(finding.nearest[0].distance);
                }
                finding.nearest.truncate(options.nearest);
            }
            if options.group {
                held.append(&mut findings);
            }
            let left_out = batch.left_out.iter().map(|(reason, count)| format!("{count} records left out: {reason}"));
            take(findings, batch.failures.iter().map(ToString::to_string).chain(left_out).collect())
        })?;
        if !to_known.is_empty() {
            let points = Array2::from_shape_vec((to_known.len(), points.len() / to_known.len()), points)
                .map_err(Error::failed)?;
            let rejected = held.iter_mut().filter(|finding| finding.verdict == Verdict::Unknown);
            rejected
                .zip(grouping::candidates(points.view(), &to_known)?)
                .for_each(|(finding, candidate)| finding.candidate = candidate);
        }
        take(held, Vec::new())
    }

    /// Findings that still lack their id and path, and each row's point among the known samples.
    fn judge(&self, inputs: &Inputs, nearest: usize) -> Result<(Vec<Finding>, Array2<f32>)> {
        if inputs.is_empty() {
            return Ok(Default::default());
        }
        let (reference, name) = (&self.reference, |family: Family| self.manifest.families[family as usize].clone());
        let outputs = self.model.outputs(&self.classifier.view_of(inputs)?, &self.needs)?;
        let novelty = self.scorer.checked_novelty(&outputs)?;
        let places = reference.places(inputs, &outputs)?;
        let neighbours = reference.nearest(&places, inputs.len(), nearest)?;
        let finding = |(row, (family, neighbours)): (usize, (Family, Vec<kinless_detect::Neighbour>))| {
            let verdict = self.manifest.threshold.verdict(novelty[row], family);
            let neighbour = |near: kinless_detect::Neighbour| Neighbour {
                id: reference.ids[near.row].clone(),
                family: name(reference.labels[near.row]),
                distance: near.distance,
            };
            Finding {
                id: String::new(),
                predicted: name(family),
                novelty: novelty[row],
                verdict,
                confidence: softmax(outputs.logits.row(row))[family as usize],
                threshold: self.manifest.threshold.of(family),
                path: None,
                flags: Vec::new(),
                nearest: neighbours.into_iter().map(neighbour).collect(),
                differs_in: match verdict {
                    Verdict::Unknown => reference.differences(&places, row, family),
                    Verdict::Known => Vec::new(),
                },
                candidate: None,
            }
        };
        let findings = outputs.predicted().into_iter().zip(neighbours).enumerate().map(finding).collect();
        Ok((findings, places.points.unwrap_or_default()))
    }
}
