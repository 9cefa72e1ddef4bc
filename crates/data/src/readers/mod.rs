//! The table of readers, and the one way in which they are all driven.

mod csv;

use std::path::Path;
use std::sync::Arc;

use kinless_core::{Error, FeatureSet, InputKind, Result, settings::not_one_of};

use crate::DataSettings;
use crate::labels::Labels;
use crate::ordered::Sink;
use crate::rows::Rows;
use crate::walk::{Found, walk};

/// A format that kinless reads.
pub struct Reader {
    /// Its value for the key `format`.
    pub name: &'static str,
    /// One line on what it reads.
    pub summary: &'static str,
    /// Whether it was tested only on files that we made, never on a published dataset.
    pub own_files_only: bool,
    claims: fn(&Found) -> bool,
    read: fn(&Path, &Request, Sink<Rows>) -> Result<()>,
}

/// Every reader.
pub static READERS: &[Reader] = &[Reader {
    name: "csv",
    summary: "A CSV or TSV table, gzipped or not",
    own_files_only: false,
    claims: |file| file.named || file.name().ends_with(".csv"),
    read: csv::read,
}];

/// What a reader is asked for.
pub(crate) struct Request<'a> {
    pub settings: &'a DataSettings,
    /// Whether the rows must come with families.
    pub labelled: bool,
    /// The kind of input that a saved model needs.
    pub kind: Option<InputKind>,
}

impl Request<'_> {
    pub fn choose_columns(&self, offered: &[&str]) -> Result<(Arc<FeatureSet>, Vec<usize>), String> {
        if offered.is_empty() {
            return Err("has no feature columns".into());
        }
        let columns = offered.iter().map(|&name| name.into()).collect();
        Ok((Arc::new(FeatureSet { columns, ..FeatureSet::default() }), (0..offered.len()).collect()))
    }
}

/// The reader called `name`.
pub(crate) fn named(name: &str) -> Result<&'static Reader> {
    let refusal = || Error::settings(not_one_of("format", name, READERS.iter().map(|it| it.name))).under("format");
    READERS.iter().find(|reader| reader.name == name).ok_or_else(refusal)
}

/// Reads the file or folder at `root`.
pub(crate) fn read(root: &Path, request: &Request, labels: Option<&Labels>, sink: Sink<Rows>) -> Result<()> {
    let mut count = 0;
    let reader = &READERS[0];
    for file in walk(root) {
        let file = file?;
        if (reader.claims)(&file) {
            (reader.read)(&file.path, request, &mut |mut rows| {
                for sample in &mut rows.samples {
                    if let Some(fault) = sample.fault.take() {
                        return Err(*fault);
                    }
                    labels.inspect(|labels| _ = labels.apply(sample, count));
                    count += 1;
                    if sample.id.is_empty() {
                        sample.id = count.to_string();
                    }
                }
                sink(rows)
            })?;
        }
    }
    Ok(())
}
