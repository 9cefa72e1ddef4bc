//! The JSON files of a run's folder: its plan, and one record per finished trial.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use kinless_core::record::{DataSummary, DrawSummary, Trial};
use kinless_core::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::identity::{DATA, Identity};
use super::layout::{self, INDEX};

/// The version of the folder's layout and JSON files. A later kinless reads every earlier one.
pub(super) const FORMAT: u32 = 2;

/// `run.json`: written before any trial.
#[derive(Serialize, Deserialize)]
pub(super) struct RunIndex {
    pub(super) format: u32,
    pub(super) name: String,
    /// Hashes of the whole plan, by which the tasks of a job array know that they have the same one.
    pub(super) identity: BTreeMap<String, String>,
    /// The models' folder, relative to the run's.
    pub(super) models: PathBuf,
    pub(super) data: DataSummary,
    pub(super) draws: Vec<DrawSummary>,
    /// Each draw's dataset, which numbers its file of splits.
    #[serde(default)]
    pub(super) datasets: Vec<usize>,
    /// Each trial's file name and title.
    pub(super) trials: Vec<(String, String)>,
    /// The file names of the trials that other tools made.
    #[serde(default)]
    pub(super) imported: Vec<String>,
}

impl RunIndex {
    /// What the files of each trial are called, imported ones included.
    pub(super) fn files(&self) -> impl Iterator<Item = &String> {
        self.trials.iter().map(|(file, _)| file).chain(&self.imported)
    }

    /// The number of a draw's file of splits.
    pub(super) fn dataset_of(&self, draw: usize) -> usize {
        // Format 1 has only the checksums of its datasets, which a sweep takes in turn.
        let datasets = self.identity.get(DATA).map_or(1, |checksums| checksums.split(' ').count());
        self.datasets.get(draw).copied().unwrap_or(draw % datasets)
    }
}

/// `trials/NAME.json`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct TrialRecord {
    pub(super) trial: Trial,
    #[serde(default)]
    pub(super) identity: Identity,
    /// One per detection.
    pub(super) extras: Vec<DetectionRecord>,
    /// Relative to the run's folder.
    pub(super) model: Option<PathBuf>,
    /// The method that this one competes under, when variants are chosen among.
    pub(super) variant_of: Option<String>,
    pub(super) failures: Vec<String>,
}

impl TrialRecord {
    /// Whether it holds all that a trial with `identity` gives.
    pub(super) fn is_finished(&self, identity: &Identity) -> bool {
        self.identity == *identity && self.failures.is_empty()
    }
}

/// What the folder keeps of a detection, beside what reports read.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct DetectionRecord {
    /// Relative to the run's folder.
    pub(super) predictions: PathBuf,
    /// What variants are chosen by. Format 1 has it under the other key.
    #[serde(alias = "merit")]
    pub(super) validation_score: Option<f64>,
}

pub(super) fn read_index(folder: &Path) -> Result<RunIndex> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let path = folder.join(INDEX);
    if !path.is_file() {
        return Err(Error::file(folder, format!("not the folder of a kinless run: it has no {INDEX}")));
    }
    let advice = |error| Error::failed(format!("{error}; running the experiment again repairs it"));
    match read_json(&path).map_err(advice)? {
        Version { format: ..=FORMAT } => read_json(&path).map_err(advice),
        Version { format } => Err(Error::settings(format!(
            "a newer kinless wrote the run in {} (format {format}; this one reads up to {FORMAT}); upgrade to use it",
            folder.display()
        ))),
    }
}

pub(super) fn read_record(folder: &Path, trial: &str) -> Result<TrialRecord> {
    read_json(&folder.join(layout::record(trial)))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path).map_err(Error::io(path))?)
        .map_err(|cause| Error::file(path, format!("damaged ({cause})")))
}
