//! The JSON files of a run's folder: its plan, and one record per finished trial.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use kinless_core::record::{DataSummary, DrawSummary, Trial};
use kinless_core::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::write_file;

/// The version of the folder's layout and JSON files.
pub(super) const FORMAT: u32 = 1;
pub(super) const INDEX: &str = "run.json";
pub(super) const TRIALS: &str = "trials";

/// `run.json`: written before any trial.
#[derive(Serialize, Deserialize)]
pub(super) struct Index {
    pub(super) format: u32,
    pub(super) name: String,
    pub(super) identity: BTreeMap<String, String>,
    /// The models' folder, relative to the run's.
    pub(super) models: PathBuf,
    pub(super) data: DataSummary,
    pub(super) draws: Vec<DrawSummary>,
    /// Each trial's file name and title.
    pub(super) trials: Vec<(String, String)>,
}

/// `trials/NAME.json`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) trial: Trial,
    /// One per detection.
    pub(super) extras: Vec<Extra>,
    /// Relative to the run's folder.
    pub(super) model: Option<PathBuf>,
    /// The method that this one competes under, when variants are chosen among.
    pub(super) variant_of: Option<String>,
    pub(super) failures: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Extra {
    /// Relative to the run's folder.
    pub(super) predictions: PathBuf,
    /// The figure by which variants are chosen.
    pub(super) merit: Option<f64>,
}

pub(super) fn read_index(folder: &Path) -> Result<Index> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let path = folder.join(INDEX);
    if !path.is_file() {
        return Err(Error::file(folder, format!("not the folder of a kinless run: it has no {INDEX}")));
    }
    match read_json(&path)? {
        Version { format: FORMAT } => read_json(&path),
        Version { format } => {
            Err(Error::file(folder, format!("a newer kinless wrote this run (format {format}); upgrade to read it")))
        }
    }
}

pub(super) fn record_path(folder: &Path, file: &str) -> PathBuf {
    folder.join(TRIALS).join(format!("{file}.json"))
}

pub(super) fn read_record(folder: &Path, file: &str) -> Result<Record> {
    read_json(&record_path(folder, file))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path).map_err(Error::io(path))?)
        .map_err(|cause| Error::file(path, format!("damaged ({cause})")))
}

pub(super) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_file(path, &serde_json::to_vec(value).map_err(Error::failed)?)
}
