//! Saved models: one versioned, self-contained file per method and draw.
//!
//! The file is a zip of `manifest.json`, and of the state of the classifier, the detector and the [`Reference`].

mod grouping;
mod predict;
mod profiles;
mod reference;

use std::path::Path;

use kinless_core::{
    AnyDetector, AnyScorer, Archive, Choice, Classifier, Context, Error, FeatureSet, Model, Need, Outputs, Part,
    Registry, Result, Threshold, VERSION, ViewKind, ViewSchema, contained,
};
use kinless_data::Reading;
use ndarray::ArrayView2;
pub use predict::{Finding, Neighbour, PredictOptions};
use reference::Reference;
use serde::{Deserialize, Serialize};

use crate::Method;
use crate::pipeline::{Fitted, KnownRows};
use kinless_store::archive_file;

/// The version of the file's layout. A later kinless opens every earlier one.
const FORMAT: u32 = 1;
const MANIFEST: &str = "manifest.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    kinless: String,
    method: String,
    families: Vec<String>,
    classifier: Choice,
    detector: Choice,
    threshold: Threshold,
    input: ViewKind,
    features: Option<FeatureSet>,
    reading: Reading,
    #[serde(default)]
    views: Vec<ViewSchema>,
}

/// A trained classifier with its main detector and threshold.
pub struct SavedModel {
    manifest: Manifest,
    classifier: Part<dyn Classifier>,
    model: Box<dyn Model>,
    scorer: Box<dyn AnyScorer>,
    needs: Vec<Need>,
    reference: Reference,
}

/// What a trial hands over to be saved.
pub struct Parts<'a> {
    pub method: &'a Method,
    pub known: &'a KnownRows,
    /// Of the training rows.
    pub ids: Vec<&'a str>,
    pub fitted: &'a Fitted<'a>,
    pub scorer: &'a dyn AnyScorer,
    pub threshold: &'a Threshold,
    pub reading: Reading,
}

/// Writes a model atomically, and returns its size in bytes.
pub fn save(path: &Path, Parts { method, known, ids, fitted, scorer, threshold, reading }: Parts) -> Result<usize> {
    let manifest = Manifest {
        format: FORMAT,
        kinless: VERSION.into(),
        method: method.name.clone(),
        families: known.families.clone(),
        classifier: method.classifier_settings.clone(),
        detector: method.detectors[0].settings.clone(),
        threshold: threshold.clone(),
        input: known.train.inputs.kind(),
        features: known.train.inputs.features().cloned(),
        reading,
        views: known.train.inputs.schemas(),
    };
    let archive = Archive::default()
        .with_bytes(MANIFEST, serde_json::to_vec_pretty(&manifest).map_err(Error::failed)?)
        .with_folder("classifier", fitted.model.save()?)
        .with_folder("detector", scorer.save()?)
        .with("reference", &Reference::fit(known, &ids, &fitted.train)?)?;
    archive_file::write(path, &archive)?;
    Ok(archive.size())
}

/// The classifier's embedding, or that of its first member with one.
pub fn embedding(outputs: &Outputs) -> Option<ArrayView2<'_, f32>> {
    outputs.embedding().ok().or_else(|| outputs.members.iter().find_map(embedding))
}

impl SavedModel {
    pub fn load_with(path: impl AsRef<Path>, registry: &Registry, context: &dyn Context) -> Result<Self> {
        let (path, registry) = (path.as_ref(), &registry.for_saved());
        let archive = archive_file::read(path)?;
        contained(|| Self::unpack(&archive, registry, context)).map_err(|error| Error::file(path, error))
    }

    fn unpack(archive: &Archive, registry: &Registry, context: &dyn Context) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let text =
            archive.bytes(MANIFEST).map_err(|_| Error::failed(format!("not a kinless model: it has no {MANIFEST}")))?;
        let damaged = |cause| Error::failed(format!("its {MANIFEST} is damaged ({cause})"));
        let Version { format } = serde_json::from_slice(text).map_err(damaged)?;
        if format > FORMAT {
            return Err(Error::failed(format!(
                "a newer kinless saved this model (format {format}; this one reads up to {FORMAT}); upgrade to use it"
            )));
        }
        let mut manifest: Manifest = serde_json::from_slice(text).map_err(damaged)?;
        if manifest.views.is_empty() {
            manifest.views.push(ViewSchema {
                kind: manifest.input,
                version: manifest.features.as_ref().and_then(|it| it.version.clone()),
                features: manifest.features.clone().map(Into::into),
            });
        }
        let foreign =
            |error| Error::failed(format!("it needs the program that trained it, with its plug-ins: {error}"));
        let classifier: Part<dyn Classifier> = registry.build(&mut manifest.classifier).map_err(foreign)?;
        let detector: Part<dyn AnyDetector> = registry.build(&mut manifest.detector).map_err(foreign)?;
        if !detector.can_be_saved() {
            return Err(Error::failed("its detector would start a program, which a saved model may never do"));
        }
        Ok(Self {
            model: classifier.load(&archive.folder("classifier"), context)?,
            scorer: detector.load(&archive.folder("detector"))?,
            needs: detector.needs(),
            reference: archive.get("reference")?,
            manifest,
            classifier,
        })
    }

    /// The families that it knows.
    pub fn families(&self) -> &[String] {
        &self.manifest.families
    }
}
