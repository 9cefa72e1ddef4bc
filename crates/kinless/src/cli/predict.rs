//! `kinless predict`.

use std::path::PathBuf;

use kinless_core::{Registry, Result, Verdict};
use kinless_data::{Decimal, LoadOptions, escape_cell};
use kinless_models::device::Devices;

use super::Complete;
use super::output::{Format, csv_line, print, table};
use kinless_method::model::{Finding, PredictOptions, SavedModel};

/// A table is printed in pages of this many rows, so that memory stays flat.
const PAGE: usize = 2000;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A saved model, such as checkpoints/NAME/METHOD-DRAW
    model: PathBuf,
    /// PE files, folders or tables
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// How many nearest known samples to list (a table shows the first)
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u16).range(0..=1000))]
    nearest: u16,
    /// Group the rejected samples into candidate new families
    #[arg(long)]
    group: bool,
    /// A table's decimal mark, where its numbers leave doubt
    #[arg(long, value_name = "MARK", value_parser = [".", ","])]
    decimal: Option<String>,
    /// cpu, cuda, cuda:N or auto
    #[arg(long, default_value = "cpu")]
    device: Devices,
}

pub(super) fn execute(arguments: Arguments, registry: &Registry, load: LoadOptions) -> Result<Complete> {
    let Arguments { format, group, .. } = arguments;
    let model = SavedModel::load_with(
        &arguments.model,
        registry,
        &kinless_core::OnDevice(arguments.device.resolve()?.for_worker(0)),
    )?;
    let decimal = arguments.decimal.map(|mark| if mark == "," { Decimal::Comma } else { Decimal::Point });
    let options = PredictOptions {
        nearest: arguments.nearest.into(),
        group,
        decimal,
        load: LoadOptions { progress: None, ..load },
    };
    let (mut pending, mut samples, mut unknown, mut failed) = (Vec::new(), 0, 0, 0);
    let mut flush = |pending: &mut Vec<Finding>| {
        let text = render(pending, format, group, samples == 0);
        samples += pending.len();
        unknown += pending.drain(..).filter(|finding| finding.verdict == Verdict::Unknown).count();
        if text.is_empty() { Ok(()) } else { print(text).map(drop) }
    };
    let outcome = model.predict_each(&arguments.paths, &options, |findings, failures| {
        failed += failures.len();
        failures.iter().for_each(|failure| tracing::warn!("{failure}"));
        pending.extend(findings);
        if format != Format::Table || pending.len() >= PAGE { flush(&mut pending) } else { Ok(()) }
    });
    // What was found before an error is still worth having.
    outcome.and(flush(&mut pending))?;
    tracing::info!("{} known, {unknown} unknown, {failed} failed", samples - unknown);
    Ok(failed == 0 && samples > 0)
}

fn render(findings: &[Finding], format: Format, group: bool, first: bool) -> String {
    let differences = |finding: &Finding| {
        finding
            .differs_in
            .iter()
            .map(|(group, multiple)| format!("{group} x{multiple:.1}"))
            .collect::<Vec<_>>()
            .join("; ")
    };
    let candidate =
        |finding: &Finding| group.then(|| finding.candidate.map(|number| format!("new-{number}")).unwrap_or_default());
    let lines: Vec<String> = match format {
        _ if findings.is_empty() => Vec::new(),
        Format::Jsonl => {
            findings.iter().map(|finding| serde_json::to_string(finding).expect("findings are plain data")).collect()
        }
        Format::Csv => {
            let header = [
                "id",
                "predicted",
                "novelty",
                "verdict",
                "confidence",
                "threshold",
                "path",
                "nearest",
                "differs_in",
                "flags",
            ];
            let line = |finding: &Finding| {
                let text = |text: &str| escape_cell(text).into_owned();
                let nearest: Vec<String> =
                    finding.nearest.iter().map(|near| format!("{} ({})", near.id, near.family)).collect();
                let cells = [
                    text(&finding.id),
                    text(&finding.predicted),
                    finding.novelty.to_string(),
                    finding.verdict.name().into(),
                    finding.confidence.to_string(),
                    format!("{:?}", finding.threshold),
                    text(finding.path.as_deref().unwrap_or_default()),
                    text(&nearest.join("; ")),
                    text(&differences(finding)),
                    text(&finding.flags.join("; ")),
                ];
                csv_line(cells.into_iter().chain(candidate(finding)))
            };
            let header = first.then(|| csv_line(header.into_iter().chain(group.then_some("candidate"))));
            header.into_iter().chain(findings.iter().map(line)).collect()
        }
        Format::Table => {
            let header =
                ["sample", "verdict", "predicted", "confidence", "novelty", "nearest known", "differs in", "flags"];
            let header: Vec<&str> = header.into_iter().chain(group.then_some("candidate")).collect();
            let row = |finding: &Finding| {
                let cells = [
                    finding.path.clone().unwrap_or(finding.id.clone()),
                    finding.verdict.name().into(),
                    finding.predicted.clone(),
                    format!("{:5.1}%", 100.0 * finding.confidence),
                    format!("{:7.3}", finding.novelty),
                    finding
                        .nearest
                        .first()
                        .map(|near| format!("{:.20} ({})", near.id, near.family))
                        .unwrap_or_default(),
                    differences(finding),
                    finding.flags.join("; "),
                ];
                cells.into_iter().chain(candidate(finding)).collect()
            };
            vec![table(&header, header.len(), findings.iter().map(row))]
        }
    };
    lines.join("\n")
}
