//! The part of a model that people can read, and its earlier formats.

use std::path::Path;

use kinless_core::{Archive, Choice, Error, Result, Threshold, ViewSchema};
use kinless_data::Reading;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Expectation;

/// The version of the file's layout. A later kinless opens every earlier one.
pub(super) const FORMAT: u64 = 2;
const ENTRY: &str = "manifest.json";

/// What a model is, and what it reads.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of the layout that it was saved in.
    pub format: u64,
    /// The version of kinless that trained it.
    pub kinless: String,
    /// The method's name.
    pub method: String,
    /// The known families, sorted.
    pub families: Vec<String>,
    /// The number of training rows of each. Format 1 has none.
    pub rows: Vec<usize>,
    /// The classifier, with every setting.
    pub classifier: Choice,
    /// The detector, with every setting.
    pub detector: Choice,
    /// The highest novelty that is accepted.
    pub threshold: Threshold,
    /// The share of known samples that the threshold promises to accept.
    pub accept: Option<f64>,
    /// How it did on rows that were held out.
    pub expectation: Option<Expectation>,
    /// The views that it reads.
    pub views: Vec<ViewSchema>,
    /// How new samples are read.
    pub reading: Reading,
}

impl Manifest {
    pub(super) fn archive(&self) -> Result<Archive> {
        let current = Self { format: FORMAT, ..self.clone() };
        Ok(Archive::default().with_bytes(ENTRY, serde_json::to_vec_pretty(&current).map_err(Error::failed)?))
    }

    /// The manifest of the file at `path`, if that is a model. Nothing else of it is read.
    pub fn of_file(path: &Path) -> Result<Option<Self>> {
        let ours = |text: &Vec<u8>| serde_json::from_slice::<Value>(text).is_ok_and(|json| json["kinless"].is_string());
        let text = kinless_store::archive_file::entry(path, ENTRY).filter(ours);
        text.map(|text| Self::parse(&text).map_err(|error| Error::file(path, error))).transpose()
    }

    pub(super) fn from_archive(archive: &Archive) -> Result<Self> {
        Self::parse(archive.bytes(ENTRY).map_err(|_| Error::failed(format!("not a kinless model: it has no {ENTRY}")))?)
    }

    fn parse(text: &[u8]) -> Result<Self> {
        let mut json: Value = serde_json::from_slice(text).map_err(damaged)?;
        match json["format"].as_u64().ok_or_else(|| damaged("it has no format"))? {
            1 => upgrade_format_1(&mut json),
            FORMAT => {}
            format => {
                return Err(Error::failed(format!(
                    "a newer kinless saved this model (format {format}; this one reads up to {FORMAT}); upgrade to use it"
                )));
            }
        }
        let manifest: Self = serde_json::from_value(json).map_err(damaged)?;
        let by_family = [manifest.rows.len(), manifest.threshold.per_family.len()];
        if manifest.views.is_empty() || by_family.iter().any(|&count| count != 0 && count != manifest.families.len()) {
            return Err(damaged("its families or views do not match the rest of it"));
        }
        Ok(manifest)
    }
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("its {ENTRY} is damaged ({cause})"))
}

/// Format 1 had one kind of input, and a version only for numeric features.
fn upgrade_format_1(json: &mut Value) {
    let version = match json["input"].as_str() {
        Some("opcodes") => json!("opcodes/1"),
        Some("files") => json!("files/1"),
        _ => json["features"]["version"].clone(),
    };
    json["views"] = json!([{ "kind": json["input"], "version": version, "features": json["features"] }]);
    json["rows"] = json!([]);
}
