//! New samples for a saved model, a batch at a time.

use std::collections::BTreeMap;
use std::path::PathBuf;

use kinless_core::{Error, Inputs, Reads, Result, SampleFile, ViewKind, ViewSchema};
use serde::{Deserialize, Serialize};

use crate::collect::{Table, in_batches, list};
use crate::readers::{self, Request};
use crate::rows::Rows;
use crate::target::Target;
use crate::{DataSettings, Decimal, Failure, LoadOptions, Missing};

/// The settings of a model's training data that hold for new samples too.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reading {
    max_opcodes: usize,
    id_column: Option<String>,
    missing: Missing,
    /// It belongs to a file, not to a model: the next table may come from another locale.
    #[serde(skip)]
    decimal: Option<Decimal>,
    /// A model is passed around, so it holds none.
    #[serde(skip)]
    password: Option<String>,
}

impl From<&DataSettings> for Reading {
    fn from(settings: &DataSettings) -> Self {
        let DataSettings { max_opcodes, missing, .. } = *settings;
        Self { max_opcodes, id_column: settings.id_column.clone(), missing, decimal: None, password: None }
    }
}

impl Reading {
    /// The same, for tables with this decimal mark.
    pub fn with_decimal(self, decimal: Option<Decimal>) -> Self {
        Self { decimal, ..self }
    }

    /// The same, for zip archives with this password in place of `infected`.
    pub fn with_password(self, password: Option<String>) -> Self {
        Self { password, ..self }
    }
}

/// Consecutive samples. Each list but `failures` and `left_out` has one entry per row of `inputs`.
#[derive(Debug, Clone)]
pub struct Batch {
    /// A PE file's SHA-256, or a table's id or row number.
    pub ids: Vec<String>,
    /// The file that a sample is, where that is known.
    pub paths: Vec<Option<PathBuf>>,
    /// The way to the bytes of each sample that is a file or a member of an archive.
    pub files: Vec<Option<SampleFile>>,
    /// Whether each sample parses as a PE file, if it was read as one. A table's rows do not say.
    pub programs: Vec<Option<bool>>,
    /// What the model reads. A batch that has only failures has no rows, of no particular kind.
    pub inputs: Inputs,
    /// What was missing or broken in each sample.
    pub flags: Vec<Vec<String>>,
    /// The files and rows that gave no sample, in order, each with its place among the rows.
    pub failures: Vec<Failure>,
    /// Records that are no samples, such as those of EMBER2024 that describe no PE file, by reason.
    pub left_out: BTreeMap<String, usize>,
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
    let Reading { max_opcodes, id_column, missing, decimal, password } = reading.clone();
    let mut settings = DataSettings { max_opcodes, id_column, missing, decimal, ..DataSettings::default() };
    settings.password = password.unwrap_or(settings.password);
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
                _ => "give it the sort of input that it was trained on, or train it again on these",
            };
            let place =
                sample.path.as_ref().map_or_else(|| format!("sample {}", sample.id), |path| path.display().to_string());
            Err(Error::failed(format!("{place}: the input gives {given}, but the model reads {needed}; {advice}")))
        })
    };
    let mut before = 0;
    in_batches(read, &mut |mut rows| {
        rows.failures.iter_mut().for_each(|failure| failure.row -= before);
        before += rows.samples.len();
        take(Batch::of(rows))
    })
}

/// Reads PE files that have no labels into one batch, in order, with every view among `wishes` that they give.
pub fn read_files(paths: &[PathBuf], wishes: &[Reads], options: &LoadOptions) -> Result<Batch> {
    let settings = DataSettings { format: Some("pe".into()), ..DataSettings::default() };
    let request = Request { lenient: true, wishes, ..Request::new(&settings, options) };
    let mut table = Table::default();
    readers::read(paths, &request, &mut |rows| table.append("the input".as_ref(), rows))?;
    Ok(Batch::of(table.finish()))
}

impl Batch {
    fn of(Rows { samples, inputs, failures, intake }: Rows) -> Self {
        let lists = samples.into_iter().map(|it| (it.id, it.path, it.file, it.program, it.flags));
        let (ids, paths, files, programs, flags) = lists.collect();
        Self { ids, paths, files, programs, inputs, flags, failures, left_out: intake.left_out }
    }
}
