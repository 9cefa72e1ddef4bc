//! New samples for a saved model, a batch at a time.

use std::path::PathBuf;

use kinless_core::{Error, FeatureSet, InputKind, Inputs, Result};
use kinless_features::VectorKind;
use serde::{Deserialize, Serialize};

use crate::collect::in_batches;
use crate::readers::{self, Request};
use crate::target::{Target, describe};
use crate::{DataSettings, Decimal, Features, LoadOptions, Missing};

/// The settings of a model's training data that hold for new samples too.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reading {
    max_opcodes: usize,
    id_column: Option<String>,
    missing: Missing,
    /// It belongs to a file, not to a model: the next table may come from another locale.
    #[serde(skip)]
    decimal: Option<Decimal>,
}

impl From<&DataSettings> for Reading {
    fn from(settings: &DataSettings) -> Self {
        let DataSettings { max_opcodes, missing, .. } = *settings;
        Self { max_opcodes, id_column: settings.id_column.clone(), missing, decimal: None }
    }
}

impl Reading {
    /// The same, for tables with this decimal mark.
    pub fn with_decimal(self, decimal: Option<Decimal>) -> Self {
        Self { decimal, ..self }
    }
}

/// Consecutive samples. Each list but `failures` has one entry per row of `inputs`.
#[derive(Debug, Clone)]
pub struct Batch {
    /// A PE file's SHA-256, or a table's id or row number.
    pub ids: Vec<String>,
    /// The file that a sample is, where that is known.
    pub paths: Vec<Option<PathBuf>>,
    /// What the model reads. A batch that has only failures has no rows, of no particular kind.
    pub inputs: Inputs,
    /// What was missing or broken in each sample.
    pub flags: Vec<Vec<String>>,
    /// The files and rows that gave no sample, each with the reason.
    pub failures: Vec<String>,
}

/// Reads PE files, folders or tables as the input of a model that was trained on `kind` with `features`.
///
/// Every sample comes out, in order, whether or not it has a label or repeats an id. A table's columns are
/// matched by name, and those that the model does not read are ignored. Memory does not grow with the input.
pub fn stream(
    paths: &[PathBuf],
    kind: InputKind,
    features: Option<&FeatureSet>,
    reading: &Reading,
    options: &LoadOptions,
    mut take: impl FnMut(Batch) -> Result<()>,
) -> Result<()> {
    let Reading { max_opcodes, id_column, missing, decimal } = reading.clone();
    let mut settings = DataSettings { max_opcodes, id_column, missing, decimal, ..DataSettings::default() };
    let same = |features: &FeatureSet| Target::of_width(features.columns.len()).find(|it| *it.features() == *features);
    settings.features = match (kind, features.and_then(same)) {
        (InputKind::Opcodes, _) => Some(Features::Opcodes),
        (InputKind::Files, _) => Some(Features::Files),
        (_, Some(Target::Vector(VectorKind::Ember))) => Some(Features::Ember),
        (_, Some(Target::Vector(_))) => Some(Features::Pe622),
        (_, Some(Target::BytePlot(side))) => {
            settings.side = side;
            Some(Features::BytePlot)
        }
        _ => None,
    };
    let request = Request { lenient: true, model: Some((kind, features)), ..Request::new(&settings, options) };
    let needed = features.map_or_else(|| kind.to_string(), describe);
    let mut checked = None;
    let read = |batch: crate::ordered::Sink<_>| {
        readers::read(paths, &request, &mut |rows| {
            // Comparing the columns' names once for each table or folder is enough.
            let fits = match &rows.inputs {
                Inputs::Matrix(matrix)
                    if checked.as_ref().is_some_and(|it| std::sync::Arc::ptr_eq(it, &matrix.features)) =>
                {
                    true
                }
                Inputs::Matrix(matrix) => Some(&**checked.insert(matrix.features.clone())) == features,
                other => other.kind() == kind,
            };
            let Some(sample) = rows.samples.first().filter(|_| !fits) else { return batch(rows) };
            let given = rows.inputs.features().map_or_else(|| rows.inputs.kind().to_string(), describe);
            let own = features.is_some_and(|features| features.version.is_none());
            let advice =
                if own { "give it a table with the columns that it was trained on" } else { "train it again on these" };
            let place =
                sample.path.as_ref().map_or_else(|| format!("sample {}", sample.id), |path| path.display().to_string());
            Err(Error::failed(format!("{place}: the input gives {given}, but the model reads {needed}; {advice}")))
        })
    };
    in_batches(read, &mut |rows| {
        let mut batch =
            Batch { ids: vec![], paths: vec![], flags: vec![], inputs: rows.inputs, failures: rows.intake.failures };
        batch
            .failures
            .extend(rows.intake.left_out.iter().map(|(reason, count)| format!("{count} records left out: {reason}")));
        for sample in rows.samples {
            batch.ids.push(sample.id);
            batch.paths.push(sample.path);
            batch.flags.push(sample.flags);
        }
        take(batch)
    })
}
