//! results.csv and drift.csv.

use std::path::PathBuf;

use kinless_core::Threshold;
use kinless_core::record::{Detection, InboxMix, Run, Trial, Window};
use kinless_data::escape_cell;
use kinless_eval::{Drift, Metrics, Outcome, during};

/// What results.csv says of a detection beyond its figures.
pub(super) struct Files {
    pub(super) predictions: PathBuf,
    pub(super) model: Option<PathBuf>,
    pub(super) chosen: Option<String>,
}

/// One row per detection, each with its entry in `files`.
pub(super) fn results(run: &Run, files: &[Files]) -> csv::Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    let costs = ["train_s", "detect_s", "predict_us", "model_mb", "peak_mb"];
    let header = ["draw", "method", "detector"].into_iter().chain(Metrics::COLUMNS).chain(Drift::COLUMNS);
    let header =
        header.chain(["threshold", "twins", "abstained"]).chain(costs).chain(["chosen", "predictions", "model"]);
    table.write_record(header.chain(["gpu_peak_mb", "together", "unknown_share", "per_family"]))?;
    for ((trial, detection), files) in detections(run).zip(files) {
        let path = |path: &PathBuf| text(&path.to_string_lossy());
        let measured =
            |value: Option<f64>| figure(value.filter(|_| !trial.imported).map(|it| (it * 1e3).round() / 1e3));
        let (cost, mix) = (trial.cost, detection.together.unwrap_or_default());
        let threshold = (detection.threshold != Threshold::NONE).then_some(detection.threshold.global);
        let row = names(trial, detection)
            .into_iter()
            .chain(Metrics::of(&detection.predictions).values().map(figure))
            .chain(Drift::of(&detection.predictions, windows(run, trial, detection)).values().map(figure))
            .chain([threshold, trial.twins, Some(trial.abstained)].map(figure))
            .chain(
                [Some(cost.train_s), Some(detection.detect_s), Some(cost.predict_us), cost.model_mb, cost.peak_mb]
                    .map(measured),
            )
            .chain(
                [files.chosen.as_deref().map(text), Some(path(&files.predictions)), files.model.as_ref().map(path)]
                    .map(Option::unwrap_or_default),
            )
            .chain([measured(cost.gpu_peak_mb), detection.together.is_some().to_string()])
            .chain([mix.unknown_share, mix.per_family.map(|samples| samples as f64)].map(figure));
        table.write_record(row)?;
    }
    table.into_inner().map_err(|error| error.into_error().into())
}

/// One row per detection and window of a split by time.
pub(super) fn drift(run: &Run) -> csv::Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    let head = ["draw", "method", "detector", "window", "step", "known", "unknown"];
    table.write_record(head.into_iter().chain(Metrics::COLUMNS).chain(["together"]))?;
    for (trial, detection) in detections(run) {
        for window in windows(run, trial, detection) {
            let predictions = during(&detection.predictions, std::slice::from_ref(window));
            let total = Outcome::of(&predictions).total;
            let row = names(trial, detection).into_iter().chain([text(&window.name)]);
            let row = row.chain([window.step, total.known, total.unknown].map(|count| count.to_string()));
            let row = row.chain(Metrics::of(&predictions).values().map(figure));
            table.write_record(row.chain([detection.together.is_some().to_string()]))?;
        }
    }
    table.into_inner().map_err(|error| error.into_error().into())
}

fn detections(run: &Run) -> impl Iterator<Item = (&Trial, &Detection)> {
    run.trials.iter().flat_map(|trial| trial.detections.iter().map(move |detection| (trial, detection)))
}

/// The detector goes by its label, so that grouping by these three never pools an inbox with single rows.
fn names(trial: &Trial, detection: &Detection) -> [String; 3] {
    [&trial.draw, &trial.method, &detection.label()].map(|name| text(name))
}

/// The windows of a split by time. They count all of the draw's rows, so an inbox that holds a part has none.
fn windows<'a>(run: &'a Run, trial: &Trial, detection: &Detection) -> &'a [Window] {
    let whole = detection.together.is_none_or(|mix| mix == InboxMix::WHOLE);
    run.draws.iter().find(|draw| whole && draw.name == trial.draw).map_or(&[], |draw| &draw.windows)
}

fn text(text: &str) -> String {
    escape_cell(text).into_owned()
}

/// A cell that is empty where the figure is undefined.
fn figure(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
