//! drift.csv: the metrics of each window of a split by time.

use kinless_core::record::{Run, Trial, Window};
use kinless_data::escape_cell;
use kinless_eval::{Metrics, Outcome, during};

/// The windows of the trial's draw; none unless it is a split by time.
pub(super) fn windows<'a>(run: &'a Run, trial: &Trial) -> &'a [Window] {
    run.draws.iter().find(|draw| draw.name == trial.draw).map_or(&[], |draw| &draw.windows)
}

/// One row per draw, method, detector and window.
pub(super) fn table(run: &Run) -> csv::Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    let head = ["draw", "method", "detector", "window", "step", "known", "unknown"];
    table.write_record(head.into_iter().chain(Metrics::COLUMNS))?;
    for trial in &run.trials {
        for detection in &trial.detections {
            for window in windows(run, trial) {
                let predictions = during(&detection.predictions, std::slice::from_ref(window));
                let total = Outcome::of(&predictions).total;
                let names = [&trial.draw, &trial.method, &detection.detector, &window.name];
                let row = names.map(|name| escape_cell(name).into_owned()).into_iter();
                let row = row.chain([window.step, total.known, total.unknown].map(|count| count.to_string()));
                table.write_record(row.chain(Metrics::of(&predictions).values().map(super::results::figure)))?;
            }
        }
    }
    table.into_inner().map_err(|error| error.into_error().into())
}
