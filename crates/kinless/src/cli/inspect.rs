//! `kinless inspect`.

use kinless_core::record::FamilySummary;
use kinless_core::{Registry, Result, printable};
use kinless_data::LoadOptions;

use super::output::{print, table};
use super::{Complete, data, model};
use crate::Manifest;

pub(super) fn execute(arguments: &data::Arguments, registry: &Registry, load: &LoadOptions) -> Result<Complete> {
    if let Some(manifest) = Manifest::of_file(&arguments.data)? {
        return print(model::description(&manifest));
    }
    let experiment = arguments.experiment(&[], registry)?;
    let dataset = kinless_data::load(experiment.data(), load)?;
    let summary = kinless_data::summarise(&dataset);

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
    lines.extend(kinless_data::list_columns(&dataset).map(|line| printable(&line)));
    lines.extend(summary.intake.remarks().map(|remark| printable(&remark)));
    lines.push(format!("checksum {}", summary.checksum));
    print(lines.join("\n"))?;
    Ok(summary.intake.failures.is_empty())
}
