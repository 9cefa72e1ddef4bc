//! `kinless score`.

use std::path::PathBuf;

use kinless_core::{Error, Result};
use kinless_eval::{Metrics, doubts, misreading};

use super::Complete;
use super::output::{Format, csv_line, print, table};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A CSV file with the columns id, role, family, predicted, novelty and verdict
    predictions: PathBuf,
    /// How to print the metrics
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn execute(arguments: &Arguments) -> Result<Complete> {
    let path = &arguments.predictions;
    let predictions = kinless_data::read_predictions(path)?;
    if let Some(why) = misreading(&predictions) {
        return Err(Error::file(path, why));
    }
    doubts(&predictions).iter().for_each(|doubt| tracing::warn!("{}: {doubt}", path.display()));
    let values = Metrics::of(&predictions).values();
    let named = Metrics::COLUMNS.into_iter().zip(values);
    print(match arguments.format {
        Format::Table => {
            let rows =
                named.map(|(name, value)| vec![name.into(), value.map_or("-".into(), |value| format!("{value:.2}"))]);
            table(&["metric", "percent"], 1, rows)
        }
        Format::Csv => {
            let figures = values.map(|value| value.map(|value| value.to_string()).unwrap_or_default());
            format!("{}\n{}", csv_line(Metrics::COLUMNS), csv_line(figures))
        }
        Format::Jsonl => named.collect::<serde_json::Value>().to_string(),
    })
}
