//! `kinless predict`.

use std::io::Write;
use std::path::PathBuf;

use kinless_core::{Error, Registry, Result, Unattended};
use kinless_data::{Failure, LoadOptions};
use kinless_store::OutputFile;

use super::findings::{Printer, Record};
use super::output::{Format, STDOUT};
use super::paths::{self, Paths};
use super::{Complete, candidates, model};
use crate::{Finding, InboxFindings, InboxOptions, PredictOptions, Rejections, SavedModel, Way};

#[derive(clap::Args)]
#[group(id = "predicting")]
pub(super) struct Arguments {
    #[command(flatten)]
    model: model::Arguments,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Group the rejected samples into candidate new families
    #[arg(long)]
    group: bool,
    /// Also save the candidates as a label table, to edit and to train on
    #[arg(long, value_name = "FILE.csv")]
    candidates: Option<PathBuf>,
    /// Judge the samples as one batch, in which a new family stands out; `=adadetect` is the baseline
    #[arg(long, value_name = "WAY", num_args = 0..=1, require_equals = true, default_missing_value = "full", value_parser = ["full", "adadetect"])]
    together: Option<String>,
    /// Reject so few that at most this share of the "unknown" verdicts are wrong, such as 0.1
    #[arg(long, value_name = "RATE")]
    fdr: Option<f64>,
}

/// Prints and counts what it is handed.
struct Tally {
    printer: Printer,
    rejections: Rejections,
    failed: usize,
}

pub(super) fn execute(arguments: &Arguments, registry: &Registry, load: LoadOptions) -> Result<Complete> {
    let (model, options) = arguments.model.open(registry, load)?;
    let whole = InboxOptions {
        together: arguments.together.as_ref().map(|way| if way == "full" { Way::Full } else { Way::AdaDetect }),
        fdr: arguments.fdr,
        group: arguments.group || arguments.candidates.is_some(),
    };
    let printer = Printer::new(arguments.format, whole);
    let mut tally = Tally { printer, rejections: Rejections::default(), failed: 0 };
    let outcome = match whole {
        InboxOptions { together: None, fdr: None, group: false } => {
            paths::each(&arguments.model.paths, |paths| tally.answer(&model, paths, &options))
        }
        _ => tally.answer_inbox(&model, arguments, &options, whole),
    };
    // What was found before an error is still worth having.
    outcome.and(tally.printer.flush())?;
    let Rejections { trained_on, judged, rejected } = tally.rejections;
    let counts = format!("{} known, {rejected} unknown, {} failed", trained_on + judged - rejected, tally.failed);
    let accept = model.promise(options.judge.accept).filter(|_| whole.fdr.is_none());
    let promise = accept.and_then(|accept| against_promise(&model, accept, tally.rejections));
    tracing::info!("{counts}{}", promise.unwrap_or_default());
    Ok(tally.failed == 0 && trained_on + judged > 0)
}

impl Tally {
    fn answer(&mut self, model: &SavedModel, paths: Paths, options: &PredictOptions) -> Result<()> {
        let path = match paths {
            Paths::Given(paths) => return model.predict_each(paths, options, |found, failed| self.take(found, failed)),
            Paths::Line(path) => path,
        };
        // One line that the model cannot read must not end the conversation.
        match model.predict_each(&[&path], options, |found, failed| self.take(found, failed)) {
            Err(error) if !matches!(&error, Error::Io { path, .. } if path.as_os_str() == STDOUT) => {
                let (id, reason) = (path.display().to_string(), error.to_string());
                self.take(Vec::new(), vec![Failure { row: 0, id, path: Some(path), reason }])
            }
            outcome => outcome,
        }?;
        self.printer.flush()
    }

    fn answer_inbox(
        &mut self,
        model: &SavedModel,
        arguments: &Arguments,
        options: &PredictOptions,
        whole: InboxOptions,
    ) -> Result<()> {
        let out = arguments.candidates.as_ref().map(|path| OutputFile::claim(path, "predict")).transpose()?;
        let (found, failures) =
            model.predict_inbox(&paths::all(&arguments.model.paths)?, options, whole, &Unattended)?;
        if let Some(out) = out {
            out.write(|file| file.write_all(candidates::label_table(&found).as_bytes()).map_err(Error::failed))?;
        }
        let summary = candidates::summary(&found);
        let InboxFindings { findings, together, .. } = found;
        self.take(findings, failures).and_then(|()| self.printer.flush())?;
        summary.iter().for_each(|candidate| tracing::info!("{candidate}"));
        match whole.together {
            Some(_) if together => tracing::info!("judged together: each verdict depends on the rest of this batch"),
            Some(_) => tracing::info!("judging together cannot help this batch, so each sample keeps its own novelty"),
            None => {}
        }
        Ok(())
    }

    fn take(&mut self, findings: Vec<Finding>, failures: Vec<Failure>) -> Result<()> {
        findings.iter().for_each(|finding| self.rejections.add(finding));
        failures.iter().for_each(|failure| tracing::warn!("{failure}"));
        self.failed += failures.len();
        self.printer.print(Record::in_order(findings, failures))
    }
}

/// The share rejected beside the share promised.
fn against_promise(model: &SavedModel, accept: f64, rejections: Rejections) -> Option<String> {
    let Rejections { trained_on, judged, rejected } = rejections;
    let meaning = match model.more_than_chance(rejections, accept).filter(|_| judged > 0)? {
        true => "That is more than chance: new families have come, or the model has aged",
        false => "Chance can explain that",
    };
    let among = if trained_on > 0 { format!(" of the {judged} not trained on") } else { String::new() };
    let (share, promised) = (100.0 * rejected as f64 / judged as f64, model::percent(1.0 - accept));
    Some(format!("; {share:.1}%{among} rejected, against {promised} promised for known samples. {meaning}"))
}
