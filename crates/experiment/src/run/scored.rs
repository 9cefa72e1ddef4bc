//! Scoring a trial's held-out rows, once all fitting of the classifier is over.

use std::sync::Arc;
use std::time::Instant;

use kinless_core::record::{Detection, MapPoint};
use kinless_core::{
    AnyScorer, Calibration, Family, Label, Outputs, Predictions, Rehearsal, Result, Role, Seed, Threshold, Truth,
};
use rand::seq::SliceRandom;

use super::plan::{Plan, PlannedTrial};
use kinless_method::model;
use kinless_method::pipeline::{Fitted, KnownRows};
use kinless_method::{Method, NamedDetector};

/// Samples on the report's map.
const MAP_POINTS: usize = 1200;

/// The classifier's outputs on the validation, test and unknown rows, shuffled so that a row's place tells a detector nothing.
pub(super) struct Scored {
    outputs: Outputs,
    predicted: Vec<Family>,
    /// Where each validation row stands in `outputs`.
    validation: Vec<usize>,
    /// Where each row of `predictions` stands in `outputs`.
    tested: Vec<usize>,
    /// All but the scores and verdicts.
    predictions: Predictions,
    pub(super) predict_us: f64,
}

impl Scored {
    pub(super) fn new(
        plan: &Plan,
        planned: &PlannedTrial,
        known: &KnownRows,
        fitted: &Fitted,
        seed: Seed,
    ) -> Result<Self> {
        let draw = &plan.draws[planned.draw];
        let (dataset, draw) = (&plan.data[draw.data].dataset, &draw.draw);
        let mut rows = draw.rows(&[Role::Validation, Role::Test, Role::Unknown]);
        rows.shuffle(&mut seed.with("scoring order").rng());
        let mut place = vec![0; dataset.ids.len()];
        rows.iter().enumerate().for_each(|(at, &row)| place[row] = at);

        let (inputs, started) = (dataset.inputs.select(&rows), Instant::now());
        let outputs = fitted.outputs(&inputs)?;
        let predict_us = started.elapsed().as_secs_f64() * 1e6 / rows.len() as f64;
        let predicted = outputs.predicted();

        let tested = draw.rows(&[Role::Test, Role::Unknown]);
        let benign = dataset.labels.iter().position(|&label| label == Label::Benign);
        let families: Arc<[String]> =
            dataset.families.iter().cloned().chain(benign.map(|row| dataset.label_name(row).into())).collect();
        let in_dataset: Vec<Family> = known
            .families
            .iter()
            .map(|name| dataset.families.partition_point(|other| other < name) as Family)
            .collect();
        let truth = |&row: &usize| match (dataset.labels[row], draw.roles[row]) {
            (Label::Family(family), Some(Role::Test)) => Truth::Known(family),
            (Label::Family(family), _) => Truth::Unknown(family),
            (Label::Benign, _) => Truth::Unknown(dataset.families.len() as Family),
        };
        let predictions = Predictions {
            families,
            ids: tested.iter().map(|&row| dataset.ids[row].clone()).collect(),
            truth: tested.iter().map(truth).collect(),
            predicted: tested.iter().map(|&row| in_dataset[predicted[place[row]] as usize]).collect(),
            ..Predictions::default()
        };
        let places = |rows: Vec<usize>| rows.into_iter().map(|row| place[row]).collect();
        Ok(Self {
            outputs,
            predicted,
            validation: places(draw.rows(&[Role::Validation])),
            tested: places(tested),
            predictions,
            predict_us,
        })
    }

    pub(super) fn detect(
        &self,
        method: &Method,
        named: &NamedDetector,
        known: &KnownRows,
        fitted: &Fitted,
        rehearsals: Option<&[Rehearsal]>,
    ) -> Result<(Detection, Box<dyn AnyScorer>)> {
        let started = Instant::now();
        let scorer = fitted.detector(named)?;
        let novelty = scorer.checked_novelty(&self.outputs)?;
        let detect_s = started.elapsed().as_secs_f64();

        let rows = fitted.calibration_rows(named);
        let calibration = Calibration {
            families: known.families.len(),
            novelty: &rows.iter().map(|&row| novelty[self.validation[row]]).collect::<Vec<_>>(),
            predicted: &rows.iter().map(|&row| self.predicted[self.validation[row]]).collect::<Vec<_>>(),
            labels: &rows.iter().map(|&row| known.validation.labels[row]).collect::<Vec<_>>(),
        };
        let threshold = match rows.is_empty() {
            true => Threshold::NONE,
            false => method.threshold.calibrate(rehearsals.unwrap_or_default(), calibration)?,
        };
        let predictions = Predictions {
            novelty: self.tested.iter().map(|&at| novelty[at]).collect(),
            verdicts: self.tested.iter().map(|&at| threshold.verdict(novelty[at], self.predicted[at])).collect(),
            ..self.predictions.clone()
        };
        Ok((Detection { detector: named.name.clone(), threshold, detect_s, together: None, predictions }, scorer))
    }

    pub(super) fn abstained(&self) -> f64 {
        let answers = self.outputs.answers();
        100.0 * self.tested.iter().filter(|&&at| answers[at].is_none()).count() as f64 / self.tested.len().max(1) as f64
    }

    pub(super) fn map(&self, seed: Seed) -> Vec<MapPoint> {
        let mut rows: Vec<usize> = (0..self.tested.len()).collect();
        rows.sort_by_key(|&row| self.tested[row]);
        rows.truncate(MAP_POINTS);
        let sample = self.outputs.select(&rows.iter().map(|&row| self.tested[row]).collect::<Vec<_>>());
        let places = kinless_report::project(model::embedding(&sample).unwrap_or(sample.logits.view()), seed);
        rows.into_iter().zip(places).map(|(row, at)| MapPoint { row, at }).collect()
    }
}
