//! From settings to a dataset: read, label, join, filter.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kinless_core::{Dataset, Error, Family, Intake, Label, Result};

use crate::collect::Table;
use crate::labels::Labels;
use crate::readers::{self, Request};
use crate::rows::{BENIGN, Sample};
use crate::settings::require;
use crate::text::dates::Dates;
use crate::text::quote;
use crate::{DataSettings, filter};

/// Is told how many samples have been read, and how many there are if that is known.
pub type Progress = Arc<dyn Fn(u64, Option<u64>) + Send + Sync>;

/// How to read, as opposed to what. None of it changes the result.
#[derive(Clone, Default)]
pub struct LoadOptions {
    /// The folder in which extracted features are kept between runs.
    pub cache: Option<PathBuf>,
    /// Called after each batch.
    pub progress: Option<Progress>,
}

/// Reads a dataset, on the ambient rayon pool.
pub fn load(settings: &DataSettings, options: &LoadOptions) -> Result<Dataset> {
    settings.check()?;
    let path = &settings.path;
    require("path", path)?;
    let mut joined = settings.join.iter().map(|named| settings.locate("join", named)).collect::<Result<Vec<_>>>()?;
    let first = if path.is_dir() && !joined.is_empty() { joined.remove(0) } else { path.clone() };
    let labels = Labels::read(settings)?;
    let read = |path: &Path, labels, labelled| {
        let mut table = Table::default();
        let request = Request { settings, labelled, kind: None };
        readers::read(path, &request, labels, &mut |rows| {
            options.progress.iter().for_each(|it| it(table.samples.len() as u64, None));
            table.append(path, rows)
        })?;
        Ok::<_, Error>(table)
    };

    let mut intake = Intake::default();
    let mut table = read(&first, labels.as_ref(), joined.is_empty())?;
    for path in &joined {
        match table.join(path, read(path, None, false)?)? {
            0 => {}
            dropped => *intake.left_out.entry("not in every joined table".into()).or_default() += dropped,
        }
    }
    intake.failures = std::mem::take(&mut table.failures);
    normalise_dates(&mut table.samples, settings)?;
    filter::rename(&mut table.samples, &settings.classes);
    let keep = filter::choose(&mut table.samples, settings, &mut intake)?;
    table.retain(&keep);
    if table.samples.is_empty() {
        return Err(Error::file(path, why_empty(&intake)));
    }
    Ok(dataset(table, intake))
}

fn normalise_dates(samples: &mut [Sample], settings: &DataSettings) -> Result<()> {
    let dates = Dates::new(settings.date_format.as_deref(), samples.iter().filter_map(|it| it.first_seen.as_deref()));
    for sample in samples {
        if let Some(text) = &mut sample.first_seen {
            let refusal = |why| Error::file(&settings.path, format!("sample {}: {why}", quote(&sample.id)));
            *text = dates.parse(text).map_err(refusal)?.to_string();
        }
    }
    Ok(())
}

fn why_empty(intake: &Intake) -> String {
    let mut message = "holds no labelled samples".to_owned();
    for (reason, rows) in &intake.left_out {
        message += &format!("; {rows} left out ({reason})");
    }
    if intake.left_out.contains_key("no family") {
        message += "; families come from a `family` column, from one subfolder each, or from a `labels` file";
    }
    if let Some(first) = intake.failures.first() {
        message += &format!("; {} failed, first {first}", intake.failures.len());
    }
    message
}

fn dataset(table: Table, intake: Intake) -> Dataset {
    let (samples, inputs) = table.finish();
    let names: BTreeSet<&str> = samples.iter().filter_map(|sample| sample.family.as_deref()).collect();
    let families: Vec<String> = names.into_iter().filter(|&name| name != BENIGN).map(String::from).collect();
    let label = |sample: &Sample| {
        let place = sample.family.as_ref().and_then(|name| families.binary_search(name).ok());
        place.map_or(Label::Benign, |place| Label::Family(place as Family))
    };
    let labels = samples.iter().map(label).collect();
    let first_seen = samples.iter().map(|sample| sample.first_seen.as_ref()?.parse().ok()).collect();
    let later = samples.iter().map(|sample| sample.later).collect();
    let (ids, groups) = samples.into_iter().map(|sample| (sample.id, sample.group)).unzip();
    Dataset { ids, families, labels, inputs, first_seen, groups, later, intake }
}
