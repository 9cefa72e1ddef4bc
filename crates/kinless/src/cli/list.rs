//! `kinless list`: the registry, in short or as the reference page.

use kinless_core::{Entry, Registry, Result, settings};
use kinless_data::{DataSettings, READERS, SplitSettings};
use kinless_models::device::Devices;
use serde_json::Value;
use toml::Table;

use super::output::table;
use kinless_experiment::{DATA_PRESETS, InboxSettings, SlurmSettings};
use kinless_method::presets;

const SETTINGS_HEADER: &str = "| Setting | Default | Meaning |\n|---|---|---|";

/// A heading, and each item's name and summary.
type Section = (String, Vec<[String; 2]>);

fn presets_and_readers() -> [Section; 3] {
    let listed =
        |folder| presets::all(folder).iter().map(|preset| [preset.name, preset.summary()].map(String::from)).collect();
    let readers = READERS.iter().map(|reader| {
        let caveat = if reader.own_files_only { " (tested only on files that we made)" } else { "" };
        [reader.name.into(), format!("{}{caveat}", reader.summary)]
    });
    [
        ("Method presets".into(), listed(presets::METHODS)),
        ("Data presets".into(), listed(DATA_PRESETS)),
        ("Readers".into(), readers.collect()),
    ]
}

/// The entries by kind, under a heading such as "Detectors".
fn kinds(registry: &Registry) -> Vec<(String, Vec<&Entry>)> {
    let mut kinds: Vec<(String, Vec<&Entry>)> = Vec::new();
    for entry in registry.entries() {
        let heading = format!("{}{}s", entry.kind[..1].to_uppercase(), &entry.kind[1..]);
        match kinds.iter_mut().find(|(other, _)| *other == heading) {
            Some((_, entries)) => entries.push(entry),
            None => kinds.push((heading, vec![entry])),
        }
    }
    kinds
}

pub(super) fn summary(registry: &Registry) -> String {
    let line = |entry: &&Entry| match entry.citation {
        "" => [entry.name, entry.summary].map(String::from),
        citation => [entry.name.into(), format!("{} ({citation})", entry.summary)],
    };
    let components =
        kinds(registry).into_iter().map(|(heading, entries)| (heading, entries.iter().map(line).collect()));
    let section = |(heading, items): Section| {
        table(&[&heading, ""], 2, items.into_iter().map(|[name, about]| vec![format!("  {name}"), about]))
    };
    presets_and_readers().into_iter().chain(components).map(section).collect::<Vec<_>>().join("\n\n")
}

pub(super) fn reference(registry: &Registry) -> Result<String> {
    let mut page = vec!["# Reference\n\nEvery setting and component. `make reference` generates this page.".to_owned()];
    let defaults = Table::from_iter([
        ("seed".to_owned(), 0.into()),
        ("device".to_owned(), Devices::default().to_string().into()),
        ("data".to_owned(), settings::write(&DataSettings::default())?.into()),
        ("split".to_owned(), settings::write(&SplitSettings::default())?.into()),
        ("inbox".to_owned(), settings::write(&InboxSettings::default())?.into()),
        ("slurm".to_owned(), settings::write(&SlurmSettings::default())?.into()),
    ]);
    let schema = super::schema::of_settings();
    let mut rows = setting_rows("", &schema, Some(&defaults.into()));
    rows.retain(|row| !row.starts_with("| `provenance."));
    rows.extend(setting_rows("method.", &schema["properties"]["method"]["items"], None));
    page.push(format!("\n## Experiment files\n\n{SETTINGS_HEADER}\n{}", rows.join("\n")));
    for (heading, items) in presets_and_readers() {
        page.push(format!("\n## {heading}\n\n| Name | What it is |\n|---|---|"));
        page.extend(items.iter().map(|[name, about]| format!("| `{name}` | {} |", cell(about))));
    }
    for (heading, entries) in kinds(registry) {
        page.push(format!("\n## {heading}"));
        for entry in entries {
            let citation = if entry.citation.is_empty() { String::new() } else { format!(" ({})", entry.citation) };
            page.push(format!("\n### `{}`\n\n{}{citation}.", entry.name, entry.summary));
            let settings = setting_rows("", (entry.schema)().as_value(), Some(&(entry.defaults)()?.into()));
            if !settings.is_empty() {
                page.push(format!("\n{SETTINGS_HEADER}\n{}", settings.join("\n")));
            }
        }
    }
    Ok(page.join("\n"))
}

fn setting_rows(prefix: &str, schema: &Value, defaults: Option<&toml::Value>) -> Vec<String> {
    let row = |(key, property): (&String, &Value)| {
        let default = defaults.and_then(|defaults| defaults.get(key));
        if property.get("properties").is_some() {
            return setting_rows(&format!("{prefix}{key}."), property, default);
        }
        let default = default.map(|value| format!("`{}`", cell(&value.to_string()))).unwrap_or_default();
        vec![format!(
            "| `{prefix}{key}` | {default} | {} |",
            cell(property["description"].as_str().unwrap_or_default())
        )]
    };
    schema["properties"].as_object().into_iter().flatten().flat_map(row).collect()
}

fn cell(text: &str) -> String {
    text.replace('\n', " ").replace('|', "\\|")
}
