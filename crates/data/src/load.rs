//! From settings to a dataset: read, label, join, filter.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use kinless_core::{Dataset, Error, Family, Label, Reads, Result};

use crate::collect::Table;
use crate::columns::{canonical, require_chosen};
use crate::labels::Labels;
use crate::naming::{NO_FAMILY, Naming};
use crate::readers::{self, Request};
use crate::rows::{BENIGN, Rows, Sample, losses};
use crate::settings::require;
use crate::survey::Survey;
use crate::text::dates::Dates;
use crate::text::quote;
use crate::{DataSettings, filter, giveaways};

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
    let locate = |key, all: &[PathBuf]| all.iter().map(|it| settings.locate(key, it)).collect::<Result<Vec<_>>>();
    let (mut first, mut joined) = (locate("stack", &settings.stack)?, locate("join", &settings.join)?);
    if first.is_empty() {
        first.push(if path.is_dir() && !joined.is_empty() { joined.remove(0) } else { path.clone() });
    }
    let (labels, naming) = (Labels::read(settings)?, Naming::new(settings)?);
    let needs_family = labels.is_none() && joined.is_empty();
    let mut request = Request { labels: labels.as_ref(), needs_family, wishes, ..Request::new(settings, options) };

    // Rows without a label are most of EMBER, so they go before they take up memory, unless a join may label them.
    let mut table = Table::default();
    readers::read(&first, &request, &mut |mut rows| {
        if joined.is_empty() {
            let keep = naming.label(&mut rows.samples, &mut rows.intake);
            rows.retain(&keep);
            filter::drop_short(&mut rows, settings);
        }
        table.append(path, rows)
    })?;
    request.labels = None;
    for path in &joined {
        let mut other = Table::default();
        readers::read(std::slice::from_ref(path), &request, &mut |rows| other.append(path, rows))?;
        table.join(path, other)?;
    }
    if !joined.is_empty() {
        let keep = naming.label(&mut table.samples, &mut table.intake);
        table.retain(&keep);
    }
    let mut survey = request.survey.into_inner().expect("no thread fails while it holds the survey");
    survey.names.extend(labels.into_iter().flat_map(|labels| labels.header));
    require_chosen(&survey.names, settings)?;
    set_giveaways_aside(&mut table, &mut survey, settings)?;
    survey.report(&mut table.intake);

    table.intake.failures = table.failures.iter().map(ToString::to_string).collect();
    normalise_dates(&mut table.samples, settings)?;
    if !table.samples.is_empty() {
        let keep = filter::choose(&mut table.samples, settings, &mut table.intake)?;
        table.retain(&keep);
    }
    if table.samples.is_empty() {
        let hint = "; families come from a `family` column, from one subfolder each, or from a `labels` file";
        let hint = if table.intake.left_out.contains_key(NO_FAMILY) { hint } else { "" };
        return Err(Error::file(path, format!("holds no labelled samples{}{hint}", losses(&table.intake))));
    }
    Ok(dataset(table.finish()))
}

/// Drops the columns that give the family away. All labelled rows count, also those that the filters will drop.
fn set_giveaways_aside(table: &mut Table, survey: &mut Survey, settings: &DataSettings) -> Result<()> {
    let Some((columns, values)) = table.own_columns().filter(|_| !table.samples.is_empty()) else { return Ok(()) };
    let mut numbers = HashMap::new();
    let number = |family| {
        let next = numbers.len();
        *numbers.entry(family).or_insert(next)
    };
    let families: Vec<usize> = table.samples.iter().map(|sample| &sample.family).map(number).collect();
    let mut keep = Vec::new();
    for (name, found) in columns.iter().zip(giveaways::find(values, columns.len(), &families)) {
        // Where values became equal, the pattern is ours and not the file's.
        let exempt =
            || survey.merged.contains(name) || settings.keep_columns.iter().any(|it| canonical(it) == canonical(name));
        let found = found.filter(|_| !exempt());
        let advice = "If it is a real feature, list it in `keep_columns`";
        found.inspect(|why| survey.set_aside(name, format!("{why}. {advice}"), true));
        keep.push(found.is_none());
    }
    if !keep.contains(&true) {
        let advice = "list those that are real features in `keep_columns`";
        let why = format!("every column, such as {}, gives the family away; {advice}", quote(&columns[0]));
        return Err(Error::file(&settings.path, why));
    }
    if keep.contains(&false) {
        table.retain_columns(&keep);
    }
    Ok(())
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
