//! Scoring a trial's test and unknown rows, once all fitting of the classifier is over.

use std::sync::Arc;

use kinless_core::record::{Detection, MapPoint};
use kinless_core::{Dataset, Draw, Family, Label, Predictions, Result, Role, Seed, Truth};
use kinless_method::{Calibrated, Fitting, Judged, KnownRows, NamedDetector, Samples, Tested};

/// Samples on the report's map.
const MAP_POINTS: usize = 1200;

/// The classifier's outputs on a draw's test and unknown rows, with what each row really is.
pub(super) struct Scored {
    tested: Tested,
    /// Each known family's place among the dataset's.
    in_dataset: Vec<Family>,
    /// All but what the method says.
    predictions: Predictions,
}

impl Scored {
    pub(super) fn new(dataset: &Dataset, draw: &Draw, known: &KnownRows, fitting: &Fitting) -> Result<Self> {
        let rows = draw.rows(&[Role::Test, Role::Unknown]);
        let tested = fitting.test(&Samples::of(dataset, &[&draw.rows(&[Role::Validation]), &rows[..]].concat()))?;

        let benign = dataset.labels.iter().position(|&label| label == Label::Benign);
        let families: Arc<[String]> =
            dataset.families.iter().cloned().chain(benign.map(|row| dataset.label_name(row).into())).collect();
        let in_dataset = |name| dataset.families.partition_point(|other| other < name) as Family;
        let truth = |&row: &usize| match (dataset.labels[row], draw.roles[row]) {
            (Label::Family(family), Some(Role::Test)) => Truth::Known(family),
            (Label::Family(family), _) => Truth::Unknown(family),
            (Label::Benign, _) => Truth::Unknown(dataset.families.len() as Family),
        };
        let predictions = Predictions {
            families,
            ids: rows.iter().map(|&row| dataset.ids[row].clone()).collect(),
            truth: rows.iter().map(truth).collect(),
            ..Predictions::default()
        };
        let in_dataset = known.families().iter().map(in_dataset).collect();
        Ok(Self { tested, in_dataset, predictions })
    }

    /// `named` is the method's detector at `index`.
    pub(super) fn detect(
        &self,
        fitting: &Fitting,
        index: usize,
        named: &NamedDetector,
    ) -> Result<(Detection, Calibrated)> {
        let (calibrated, Judged { predicted, novelty, verdicts, seconds }) = fitting.detect(index, &self.tested)?;
        let predicted = predicted.into_iter().map(|family| self.in_dataset[family as usize]).collect();
        let detection = Detection {
            detector: named.name.clone(),
            threshold: calibrated.threshold.clone(),
            detect_s: seconds,
            together: None,
            predictions: Predictions { predicted, novelty, verdicts, ..self.predictions.clone() },
        };
        Ok((detection, calibrated))
    }

    /// Microseconds for each sample, from input to outputs.
    pub(super) fn predict_us(&self) -> f64 {
        self.tested.seconds * 1e6 / self.tested.outputs.rows().max(1) as f64
    }

    /// The rows whose outputs are at hand, each with its place among those, in random order.
    fn at_hand(&self) -> Vec<(usize, usize)> {
        let places = self.tested.places.iter().copied().enumerate();
        let mut rows: Vec<_> = places.filter(|&(_, at)| at < self.tested.outputs.rows()).collect();
        rows.sort_by_key(|&(_, at)| at);
        rows
    }

    pub(super) fn abstained(&self) -> f64 {
        let (answers, rows) = (self.tested.outputs.answers(), self.at_hand());
        100.0 * rows.iter().filter(|&&(_, at)| answers[at].is_none()).count() as f64 / rows.len().max(1) as f64
    }

    pub(super) fn map(&self, seed: Seed) -> Vec<MapPoint> {
        let (rows, places): (Vec<usize>, Vec<usize>) = self.at_hand().into_iter().take(MAP_POINTS).unzip();
        let sample = self.tested.outputs.select(&places);
        let places = kinless_report::project(kinless_method::embedding(&sample).unwrap_or(sample.logits.view()), seed);
        rows.into_iter().zip(places).map(|(row, at)| MapPoint { row, at }).collect()
    }
}
