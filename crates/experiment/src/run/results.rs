//! From the trials' records to a whole run, its results.csv and its report.

use std::fs;
use std::path::{Path, PathBuf};

use kinless_core::record::{Detection, Run, Trial};
use kinless_core::{Error, Result, Threshold};
use kinless_data::escape_cell;
use kinless_eval::{Drift, Metrics};
use rayon::prelude::*;

use super::folder::{DRIFT, REPORT, RESOLVED, RESULTS, RESUME};
use super::records::{self, Record};
use super::{drift, write_file};

/// Reads a run's folder, finished or not.
///
/// ```no_run
/// for trial in kinless::read_run("runs/demo")?.trials {
///     let metrics = kinless::eval::Metrics::of(&trial.detections[0].predictions);
///     println!("{} on {}: D_Acc {:?}", trial.method, trial.draw, metrics.d_acc);
/// }
/// # Ok::<(), kinless::Error>(())
/// ```
pub fn read_run(folder: impl AsRef<Path>) -> Result<Run> {
    Ok(read(folder.as_ref())?.0)
}

/// Writes results.csv, report.html and, for a split by time, drift.csv.
pub(super) fn gather(folder: &Path) -> Result<Run> {
    let (run, files) = read(folder)?;
    let (table, page) = rayon::join(|| table(&run, &files), || kinless_report::html(std::slice::from_ref(&run)));
    write_file(&folder.join(RESULTS), &table.map_err(Error::failed)?)?;
    if run.draws.iter().any(|draw| !draw.windows.is_empty()) {
        write_file(&folder.join(DRIFT), &drift::table(&run).map_err(Error::failed)?)?;
    }
    write_file(&folder.join(REPORT), page?.as_bytes())?;
    // It stays only while it holds an unfinished trial's checkpoints.
    let _ = fs::remove_dir(folder.join(RESUME));
    Ok(run)
}

/// What results.csv says of a detection beyond its figures.
struct Files {
    predictions: PathBuf,
    model: Option<PathBuf>,
    chosen: Option<String>,
}

/// The run, and one [`Files`] per detection in it.
fn read(folder: &Path) -> Result<(Run, Vec<Files>)> {
    let index = records::read_index(folder)?;
    let path = folder.join(RESOLVED);
    let experiment = fs::read_to_string(&path).map_err(Error::io(&path))?;
    let mut run = Run { name: index.name, experiment, data: index.data, draws: index.draws, ..Run::default() };
    let records =
        index.trials.par_iter().map(|(file, title)| read_trial(folder, file, title)).collect::<Result<Vec<_>>>()?;
    run.failures = records.iter().flat_map(|record| record.failures.clone()).collect();

    let mut files = Vec::new();
    let records: Vec<Record> = records.into_iter().filter(|record| !record.extras.is_empty()).collect();
    for draw in records.chunk_by(|a, b| a.trial.draw == b.trial.draw) {
        for record in draw {
            let of = |extra: &records::Extra| Files {
                predictions: extra.predictions.clone(),
                model: record.model.clone(),
                chosen: None,
            };
            files.extend(record.extras.iter().map(of));
            run.trials.push(record.trial.clone());
        }
        for (trial, chosen) in draw.chunk_by(|a, b| a.variant_of == b.variant_of).filter_map(choose) {
            run.trials.push(trial);
            files.push(chosen);
        }
    }
    Ok((run, files))
}

fn read_trial(folder: &Path, file: &str, title: &str) -> Result<Record> {
    if !records::record_path(folder, file).exists() {
        return Ok(Record {
            failures: vec![format!("{title}: not finished; run the same command again")],
            ..Record::default()
        });
    }
    let mut record = records::read_record(folder, file)?;
    let mut first_ids = None;
    for (detection, extra) in record.trial.detections.iter_mut().zip(&record.extras) {
        let mut predictions = kinless_data::read_predictions(&folder.join(&extra.predictions))?;
        // A trial's detectors score the same samples, so one list of ids serves all.
        predictions.ids = Some(first_ids.get_or_insert(predictions.ids.clone()).clone())
            .filter(|ids| *ids == predictions.ids)
            .unwrap_or(predictions.ids);
        detection.predictions = predictions;
    }
    Ok(record)
}

/// The variant and detector with the highest merit, as a method of its own. A tie goes to the first.
fn choose(variants: &[Record]) -> Option<(Trial, Files)> {
    let candidates = variants.iter().flat_map(|record| {
        let merits = record.extras.iter().enumerate();
        merits.filter_map(move |(index, extra)| Some((extra.merit?, record, index)))
    });
    let (_, record, index) = candidates.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    let detection = &record.trial.detections[index];
    let trial = Trial {
        method: format!("{}(chosen)", record.variant_of.as_ref()?),
        detections: vec![Detection { detector: "chosen".into(), ..detection.clone() }],
        ..record.trial.clone()
    };
    let files = Files {
        predictions: record.extras[index].predictions.clone(),
        model: record.model.clone().filter(|_| index == 0),
        chosen: Some(format!("{} with {}", record.trial.method, detection.detector)),
    };
    Some((trial, files))
}

/// A cell that is empty where the figure is undefined.
pub(super) fn figure(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn table(run: &Run, files: &[Files]) -> csv::Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    let rest = [
        "threshold",
        "twins",
        "abstained",
        "train_s",
        "detect_s",
        "predict_us",
        "model_mb",
        "peak_mb",
        "chosen",
        "predictions",
        "model",
    ];
    table.write_record(
        ["draw", "method", "detector"].into_iter().chain(Metrics::COLUMNS).chain(Drift::COLUMNS).chain(rest),
    )?;
    let detections =
        run.trials.iter().flat_map(|trial| trial.detections.iter().map(move |detection| (trial, detection)));
    for ((trial, detection), files) in detections.zip(files) {
        let text = |text: &str| escape_cell(text).into_owned();
        let path = |path: &PathBuf| text(&path.to_string_lossy());
        let rounded = |value: Option<f64>| figure(value.map(|value| (value * 1e3).round() / 1e3));
        let cost = trial.cost;
        let threshold = (detection.threshold != Threshold::NONE).then_some(detection.threshold.global);
        let row = [&trial.draw, &trial.method, &detection.detector].map(|name| text(name)).into_iter();
        let row = row
            .chain(Metrics::of(&detection.predictions).values().map(figure))
            .chain(Drift::of(&detection.predictions, drift::windows(run, trial)).values().map(figure))
            .chain([threshold, trial.twins, Some(trial.abstained)].map(figure))
            .chain(
                [Some(cost.train_s), Some(detection.detect_s), Some(cost.predict_us), cost.model_mb, cost.peak_mb]
                    .map(rounded),
            )
            .chain(
                [files.chosen.as_deref().map(text), Some(path(&files.predictions)), files.model.as_ref().map(path)]
                    .map(Option::unwrap_or_default),
            );
        table.write_record(row)?;
    }
    table.into_inner().map_err(|error| error.into_error().into())
}
