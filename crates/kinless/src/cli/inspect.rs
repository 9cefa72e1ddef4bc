//! `kinless inspect`.

use std::path::PathBuf;

use kinless_core::record::FamilySummary;
use kinless_core::{Error, Registry, Result, printable};
use kinless_data::LoadOptions;

use super::Complete;
use super::output::{print, table};
use crate::Experiment;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A table, a folder, or an experiment file whose [data] to read
    data: PathBuf,
    /// The description of a published dataset, such as big2015 or bodmas; `kinless list` has them all
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// Change how it is read, such as data.family_column=Class; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

pub(super) fn execute(
    Arguments { data, preset, set }: &Arguments,
    registry: &Registry,
    load: &LoadOptions,
) -> Result<Complete> {
    let preset = preset.iter().map(|name| format!("data.preset={}", toml::Value::from(name.as_str())));
    let set = &preset.chain(set.iter().cloned()).collect::<Vec<_>>();
    let experiment = if data.extension().is_some_and(|extension| extension == "toml") {
        Experiment::read(data, set, registry)?
    } else {
        let path = data.to_str().ok_or_else(|| Error::settings(format!("{} is not a UTF-8 path", data.display())))?;
        Experiment::parse(&format!("data.path = {}", toml::Value::from(path)), "inspect", set, registry)?
    };
    let summary = kinless_data::summarise(&kinless_data::load(experiment.data(), load)?);

    let dated = summary.families.iter().any(|family| family.seen.is_some());
    let header = ["family", "rows", "distinct", "conflicting", "first seen", "last seen"];
    let row = |family: &FamilySummary| {
        let counts = [family.rows, family.distinct, family.conflicting].map(|count| count.to_string());
        let dates = family.seen.into_iter().flat_map(|(first, last)| [first.to_string(), last.to_string()]);
        [family.name.clone()].into_iter().chain(counts).chain(dates).collect()
    };
    let mut lines = vec![
        table(&header[..if dated { 6 } else { 4 }], 1, summary.families.iter().map(row)),
        format!("\n{} rows of {}, in {} families", summary.rows, summary.input, summary.families.len()),
        format!("{} rows are copies of another row", summary.copies),
        format!("{} rows have a conflicting label: the same input stands under another family", summary.conflicting),
    ];
    lines.extend(summary.intake.remarks().map(|remark| printable(&remark)));
    lines.push(format!("checksum {}", summary.checksum));
    print(lines.join("\n"))?;
    Ok(summary.intake.failures.is_empty())
}
