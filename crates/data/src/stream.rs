//! New samples for a saved model, a batch at a time.

use std::path::PathBuf;

use kinless_core::{Error, Inputs, Reads, Result, ViewKind, ViewSchema};
use serde::{Deserialize, Serialize};

use crate::collect::{in_batches, list};
use crate::readers::{self, Request};
use crate::target::Target;
use crate::{DataSettings, Decimal, LoadOptions, Missing};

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

/// Reads PE files, folders or tables as the input of a model that was trained on `views`.
///
/// Every sample comes out, in order, whether or not it has a label or repeats an id. A table's columns are
/// matched by name, and those that the model does not read are ignored. Memory does not grow with the input.
pub fn stream(
    paths: &[PathBuf],
    views: &[ViewSchema],
    reading: &Reading,
    options: &LoadOptions,
    mut take: impl FnMut(Batch) -> Result<()>,
) -> Result<()> {
    let Reading { max_opcodes, id_column, missing, decimal } = reading.clone();
    let mut settings = DataSettings { max_opcodes, id_column, missing, decimal, ..DataSettings::default() };
    let asked: Vec<_> = views.iter().map(|view| Target::ask_for(view, &mut settings)).collect();
    settings.features = asked[0];
    let kinds = &[ViewKind::Matrix, ViewKind::Opcodes, ViewKind::Text, ViewKind::Files, ViewKind::Tokens];
    let wishes: Vec<Reads> = asked.iter().flatten().map(|it| Reads { view: Some(it.name().into()), kinds }).collect();
    let request = Request { lenient: true, model: views.first(), wishes: &wishes, ..Request::new(&settings, options) };
    let mut checked = Vec::new();
    let read = |batch: crate::ordered::Sink<_>| {
        readers::read(paths, &request, &mut |mut rows| {
            let Some(sample) = rows.samples.first() else { return batch(rows) };
            // Equal pointers compare at once, so the columns' names are compared once for each table or folder.
            let given = rows.inputs.schemas();
            let known = if checked.is_empty() { views } else { &checked };
            let places = known.iter().map(|view| given.iter().position(|it| view.admits(it)));
            if let Some(places) = places.collect::<Option<Vec<usize>>>() {
                let with_columns = |(view, &at): (&ViewSchema, &usize)| ViewSchema {
                    features: given[at].features.clone(),
                    ..view.clone()
                };
                checked = views.iter().zip(&places).map(with_columns).collect();
                rows.inputs = Inputs::new(places.iter().map(|&at| rows.inputs.views()[at].clone()).collect());
                return batch(rows);
            }
            let (given, needed) = (list(&given), list(views));
            let advice = match views {
                [own] if own.version.is_none() => "give it a table with the columns that it was trained on",
                [_] => "train it again on these",
                _ => "give it the files themselves, or train it again on these",
            };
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
