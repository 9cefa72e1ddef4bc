//! `kinless explain`.

use std::path::PathBuf;

use kinless_core::{Clue, Registry, Result, SampleFile, Verdict, printable};
use kinless_data::LoadOptions;
use kinless_features::Digests;

use super::output::print;
use super::paths::{self, Paths};
use super::{Complete, findings, model};
use crate::{Finding, JudgeOptions, Samples};

pub(super) fn execute(arguments: &model::Arguments, registry: &Registry, load: LoadOptions) -> Result<Complete> {
    let (model, options) = arguments.open(registry, load)?;
    let judge = JudgeOptions { clues: JudgeOptions::MANY_CLUES, ..options.judge.clone() };
    let (mut explained, mut failed) = (0, 0);
    let mut explain = |paths: &[PathBuf]| {
        model.read(paths, &options, |batch| {
            batch.failures.iter().for_each(|failure| tracing::warn!("{failure}"));
            (explained, failed) = (explained + batch.ids.len(), failed + batch.failures.len());
            for (finding, file) in model.judge_with(&Samples::from(&batch), &judge)?.iter().zip(&batch.files) {
                let lines = ticket(finding, file.as_ref())?;
                print(lines.iter().map(|line| printable(line) + "\n").collect::<String>())?;
            }
            Ok(())
        })
    };
    paths::each(&arguments.paths, |paths| match paths {
        Paths::Given(paths) => explain(paths),
        Paths::Line(path) => explain(&[path]),
    })?;
    Ok(failed == 0 && explained > 0)
}

fn ticket(finding: &Finding, file: Option<&SampleFile>) -> Result<Vec<String>> {
    let Finding { predicted, novelty, threshold, .. } = finding;
    let mut lines = vec![format!("Sample       {}", finding.path.as_ref().unwrap_or(&finding.id))];
    let mut field = |name: &str, value: String| lines.push(format!("{name:13}{value}"));
    if let Some(file) = file {
        let Digests { sha256, tlsh, import_hash } = Digests::of(&file.read()?);
        field("SHA-256", sha256);
        field("TLSH", tlsh.unwrap_or("none".into()));
        field("Import hash", import_hash.unwrap_or("none".into()));
    }
    let confidence = 100.0 * finding.confidence;
    match finding.verdict {
        Verdict::Known => field("Verdict", format!("known: {predicted} (confidence {confidence:.0}%)")),
        Verdict::Unknown => field("Verdict", format!("unknown; the nearest family is {predicted}")),
    }
    let limit =
        if *threshold == f64::MAX { "nothing is rejected".into() } else { format!("up to {threshold:.2} is accepted") };
    field("Novelty", format!("{novelty:.2}; {limit}"));
    if let Some(p_value) = finding.p_value {
        field("P-value", format!("{p_value:.3}, the share of known samples that are at least this novel"));
    }
    if !finding.flags.is_empty() {
        field("Flags", finding.flags.join("; "));
    }

    let mut heading = String::new();
    for clue in &finding.evidence {
        let own = match clue {
            Clue::Shares { .. } | Clue::Inside { .. } | Clue::Spans { .. } => format!("What ties it to {predicted}:"),
            Clue::Lacks { .. } | Clue::Outside { .. } => format!("What sets it apart from {predicted}:"),
            Clue::New { .. } => "What no known sample has:".into(),
            Clue::Score { .. } => "The scores that rejected it, and what each added to the novelty:".into(),
            Clue::NotAProgram | Clue::OutOfRange | Clue::TrainedOn | Clue::Together(_) => {
                "What decided the verdict:".into()
            }
        };
        if own != heading {
            lines.push(own.clone());
            heading = own;
        }
        lines.push(format!("  {clue}"));
    }
    if !finding.differs_in.is_empty()
        && !finding.evidence.iter().any(|it| matches!(it, Clue::Lacks { .. } | Clue::Outside { .. }))
    {
        lines.push(format!("Where it differs most from {predicted}, in multiples of that family's own spread:"));
        lines.push(format!("  {}", findings::differences(finding)));
    }
    lines.extend(finding.nearest.first().map(|_| "The nearest known samples:".into()));
    let near = finding.nearest.iter();
    lines.extend(near.map(|near| format!("  {} ({}), at distance {:.2}", near.name(), near.family, near.distance)));
    Ok(lines)
}
