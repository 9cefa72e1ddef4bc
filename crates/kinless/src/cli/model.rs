//! What the commands that use a model share: opening it, and describing it.

use std::path::PathBuf;

use kinless_core::{OnDevice, Registry, Result, printable};
use kinless_data::{Decimal, LoadOptions};
use kinless_method::Manifest;
use kinless_models::device::Devices;

use super::output::table;
use crate::{JudgeOptions, PredictOptions, Recogniser, SavedModel};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A model that `train` or `run` saved
    model: PathBuf,
    /// PE files, archives, folders or tables; `-` reads paths from standard input, one on each line
    #[arg(required = true, value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    /// The share of known samples to accept, such as 0.99 [default: the model's own]
    #[arg(long, value_name = "SHARE")]
    accept: Option<f64>,
    /// How many nearest known samples to list (a table shows the first)
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u16).range(0..=1000))]
    nearest: u16,
    /// A table's decimal mark, where its numbers leave doubt
    #[arg(long, value_name = "MARK", value_parser = [".", ","])]
    decimal: Option<String>,
    /// The password of zip archives [default: infected]
    #[arg(long)]
    password: Option<String>,
    /// cpu, cuda, cuda:N or auto
    #[arg(long, default_value = "cpu")]
    device: Devices,
}

impl Arguments {
    pub(super) fn open(&self, registry: &Registry, load: LoadOptions) -> Result<(SavedModel, PredictOptions)> {
        let model = Recogniser::load(&self.model, registry, &OnDevice(self.device.resolve()?.for_worker(0)))?;
        model.threshold(self.accept)?;
        let options = PredictOptions {
            judge: JudgeOptions { accept: self.accept, nearest: self.nearest.into(), ..JudgeOptions::default() },
            decimal: self.decimal.as_ref().map(|mark| if mark == "," { Decimal::Comma } else { Decimal::Point }),
            password: self.password.clone(),
            load: LoadOptions { progress: None, ..load },
        };
        Ok((model.into(), options))
    }
}

/// Its families, what it is made of, and what to expect of it.
pub(super) fn description(manifest: &Manifest) -> String {
    let Manifest { families, rows, .. } = manifest;
    let row = |(at, family): (usize, &String)| {
        [family.clone()].into_iter().chain(rows.get(at).map(usize::to_string)).collect()
    };
    let header = &["family", "rows"][..if rows.is_empty() { 1 } else { 2 }];
    let kind = |choice: &kinless_core::Choice| kinless_method::method::name_of(&choice.0).to_owned();
    let views = manifest.views.iter().map(ToString::to_string).collect::<Vec<_>>().join(" and ");
    let threshold = match (manifest.threshold.global, manifest.accept) {
        (f64::MAX, _) => "it has no threshold, and rejects nothing".into(),
        (cut_off, Some(accept)) => {
            format!("its threshold is {cut_off:.3}, to accept {} of known samples", percent(accept))
        }
        (cut_off, None) => format!("its threshold is {cut_off:.3}"),
    };
    let lines = [
        format!(
            "the method {} (classifier {}, detector {})",
            manifest.method,
            kind(&manifest.classifier),
            kind(&manifest.detector)
        ),
        format!("it knows {} families, and reads {views}", families.len()),
        threshold,
        format!("trained by kinless {}, in model format {}", manifest.kinless, manifest.format),
    ];
    let families = table(header, 1, families.iter().enumerate().map(row));
    let parts = [families, lines.map(|line| printable(&line)).join("\n")].into_iter().chain(expectation(manifest));
    parts.collect::<Vec<_>>().join("\n\n")
}

pub(super) fn expectation(manifest: &Manifest) -> Option<String> {
    let expected = manifest.expectation?;
    let mut lines = vec![
        format!("On samples like these, expect (95% intervals, from {} held-out rows):", expected.held_out),
        format!("  known samples named rightly    {}", expected.accuracy),
        format!("  known samples accepted         {}", expected.accepted),
    ];
    lines.extend(expected.caught.map(|caught| format!("  a new family's samples caught  {caught}")));
    Some(lines.join("\n"))
}

/// Such as `95%` or `99.5%`.
pub(super) fn percent(share: f64) -> String {
    format!("{}%", (share * 1e6).round() / 1e4)
}
