//! From settings to a dataset: read, label, join, filter.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use kinless_core::{Dataset, Error, Family, Label, Reads, Result};

use crate::collect::Table;
use crate::columns::require_chosen;
use crate::labels::Labels;
use crate::readers::{self, Request};
use crate::rows::{BENIGN, Rows, Sample, losses};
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
    /// Once this is set, reading ends with an error.
    pub stop: Option<Arc<AtomicBool>>,
}

/// Reads a dataset's main view, on the ambient rayon pool.
pub fn load(settings: &DataSettings, options: &LoadOptions) -> Result<Dataset> {
    load_views(settings, &[], options)
}

/// The same with every view that is among `wishes` and that the data can give, all made in one read of each file.
/// The rows do not depend on the wishes.
pub fn load_views(settings: &DataSettings, wishes: &[Reads], options: &LoadOptions) -> Result<Dataset> {
    settings.check()?;
    let path = &settings.path;
    require("path", path)?;
    let mut joined = settings.join.iter().map(|named| settings.locate("join", named)).collect::<Result<Vec<_>>>()?;
    let first = if path.is_dir() && !joined.is_empty() { joined.remove(0) } else { path.clone() };
    let labels = Labels::read(settings)?;
    let needs_family = labels.is_none() && joined.is_empty();
    let mut request = Request { labels: labels.as_ref(), needs_family, wishes, ..Request::new(settings, options) };

    // Rows without a label are most of EMBER, so they go before they take up memory, unless a join may label them.
    let mut table = Table::default();
    readers::read(std::slice::from_ref(&first), &request, &mut |mut rows| {
        if joined.is_empty() {
            let keep = filter::label(&mut rows.samples, settings, &mut rows.intake);
            rows.retain(&keep);
            filter::drop_short(&mut rows, settings);
        }
        table.append(&first, rows)
    })?;
    request.labels = None;
    for path in &joined {
        let mut other = Table::default();
        readers::read(std::slice::from_ref(path), &request, &mut |rows| other.append(path, rows))?;
        table.join(path, other)?;
    }
    if !joined.is_empty() {
        let keep = filter::label(&mut table.samples, settings, &mut table.intake);
        table.retain(&keep);
    }
    let mut columns = request.columns.into_inner().expect("no thread fails while it holds the list");
    columns.extend(labels.into_iter().flat_map(|labels| labels.header));
    require_chosen(&columns, settings)?;

    table.intake.failures = table.failures.iter().map(ToString::to_string).collect();
    normalise_dates(&mut table.samples, settings)?;
    if !table.samples.is_empty() {
        let keep = filter::choose(&mut table.samples, settings, &mut table.intake)?;
        table.retain(&keep);
    }
    if table.samples.is_empty() {
        let hint = "; families come from a `family` column, from one subfolder each, or from a `labels` file";
        let hint = if table.intake.left_out.contains_key(filter::NO_FAMILY) { hint } else { "" };
        return Err(Error::file(path, format!("holds no labelled samples{}{hint}", losses(&table.intake))));
    }
    Ok(dataset(table.finish()))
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

fn dataset(Rows { samples, inputs, mut intake, .. }: Rows) -> Dataset {
    samples.iter().for_each(|sample| sample.count_flags(&mut intake));
    let names: BTreeSet<&str> = samples.iter().filter_map(|sample| sample.family.as_deref()).collect();
    let families: Vec<String> = names.into_iter().filter(|&name| name != BENIGN).map(String::from).collect();
    let label = |sample: &Sample| {
        let place = sample.family.as_ref().and_then(|name| families.binary_search(name).ok());
        place.map_or(Label::Benign, |place| Label::Family(place as Family))
    };
    let labels = samples.iter().map(label).collect();
    let first_seen = samples.iter().map(|sample| sample.first_seen.as_ref()?.parse().ok()).collect();
    let later = samples.iter().map(|sample| sample.later).collect();
    let programs = samples.iter().map(|sample| sample.program).collect();
    let (ids, aliases, paths, groups) = samples.into_iter().map(|it| (it.id, it.aliases, it.path, it.group)).collect();
    Dataset { ids, aliases, paths, programs, families, labels, inputs, first_seen, groups, later, intake }
}
