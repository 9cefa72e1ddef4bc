//! From the trials' records to a whole run, its results.csv and its report.

use std::fs;
use std::path::{Path, PathBuf};

use kinless_core::record::{Detection, Run, Trial};
use kinless_core::{Error, Result};
use rayon::prelude::*;

use super::folder::RunFolder;
use super::layout::{self, DRIFT, PAGE, RESOLVED, RESULTS};
use super::records::{self, TrialRecord};
use super::tables::{self, Files};

/// A run that is over.
pub struct Finished {
    /// Its results. [`Run::failures`] lists what failed; everything else was carried out.
    pub run: Run,
    /// Its folder.
    pub folder: PathBuf,
}

/// Reads a run's folder, finished or not.
pub fn read_run(folder: impl AsRef<Path>) -> Result<Run> {
    Ok(read(folder.as_ref())?.0)
}

/// Writes results.csv, report.html and, for a split by time, drift.csv.
pub(super) fn gather(folder: &RunFolder) -> Result<Finished> {
    let (run, files) = read(folder.path())?;
    let (table, page) =
        rayon::join(|| tables::results(&run, &files), || kinless_report::html(std::slice::from_ref(&run)));
    let table = table.map_err(Error::failed)?;
    if fs::read(folder.path().join(RESULTS)).is_ok_and(|earlier| earlier != table) {
        folder.remove_exports()?;
    }
    folder.files.write_file(RESULTS, &table)?;
    if run.draws.iter().any(|draw| !draw.windows.is_empty()) {
        folder.files.write_file(DRIFT, &tables::drift(&run).map_err(Error::failed)?)?;
    }
    folder.files.write_file(PAGE, page?.as_bytes())?;
    Ok(Finished { run, folder: folder.path().into() })
}

/// The run, and one [`Files`] per detection in it.
fn read(folder: &Path) -> Result<(Run, Vec<Files>)> {
    let index = records::read_index(folder)?;
    let path = folder.join(RESOLVED);
    let experiment = fs::read_to_string(&path).map_err(Error::io(&path))?;
    let mut run = Run { name: index.name, experiment, data: index.data, draws: index.draws, ..Run::default() };
    let imported = index.imported.iter().filter(|file| folder.join(layout::record(file)).exists());
    let trials: Vec<_> =
        index.trials.iter().map(|(file, title)| (file, title)).chain(imported.map(|it| (it, it))).collect();
    let records = trials.par_iter().map(|(file, title)| read_trial(folder, file, title)).collect::<Result<Vec<_>>>()?;
    run.failures = records.iter().flat_map(|record| record.failures.clone()).collect();

    let mut files = Vec::new();
    let mut records: Vec<TrialRecord> = records.into_iter().filter(|record| !record.extras.is_empty()).collect();
    records.sort_by_cached_key(|record| run.draws.iter().position(|draw| draw.name == record.trial.draw));
    for draw in records.chunk_by(|a, b| a.trial.draw == b.trial.draw) {
        for record in draw {
            let of = |extra: &records::DetectionRecord| Files {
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

fn read_trial(folder: &Path, file: &str, title: &str) -> Result<TrialRecord> {
    if !folder.join(layout::record(file)).exists() {
        return Ok(TrialRecord {
            failures: vec![format!("{title}: not finished; run the same command again")],
            ..TrialRecord::default()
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

/// The variant and detector with the best validation score, as a method of its own. A tie goes to the first.
fn choose(variants: &[TrialRecord]) -> Option<(Trial, Files)> {
    let candidates = variants.iter().flat_map(|record| {
        let extras = record.extras.iter().enumerate();
        extras.filter_map(move |(index, extra)| Some((extra.validation_score?, record, index)))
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
