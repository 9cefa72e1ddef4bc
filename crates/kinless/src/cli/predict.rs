//! `kinless predict`.

use kinless_core::{Error, Registry, Result};
use kinless_data::{Failure, LoadOptions};

use super::findings::{Printer, Record};
use super::output::{Format, STDOUT};
use super::paths::{self, Paths};
use super::{Complete, model};
use crate::{Finding, PredictOptions, Rejections, SavedModel};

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
}

/// Prints and counts what it is handed.
struct Tally {
    printer: Printer,
    rejections: Rejections,
    failed: usize,
}

pub(super) fn execute(arguments: &Arguments, registry: &Registry, load: LoadOptions) -> Result<Complete> {
    let (model, options) = arguments.model.open(registry, load)?;
    let options = PredictOptions { group: arguments.group, ..options };
    let printer = Printer::new(arguments.format, arguments.group);
    let mut tally = Tally { printer, rejections: Rejections::default(), failed: 0 };
    let mut answer = |paths: Paths| match paths {
        Paths::Given(paths) => model.predict_each(paths, &options, |found, failures| tally.take(found, failures)),
        Paths::Line(path) => {
            match model.predict_each(&[&path], &options, |found, failures| tally.take(found, failures)) {
                Err(error) if !matches!(&error, Error::Io { path, .. } if path.as_os_str() == STDOUT) => {
                    let (id, reason) = (path.display().to_string(), error.to_string());
                    tally.take(Vec::new(), vec![Failure { row: 0, id, path: Some(path), reason }])
                }
                outcome => outcome,
            }?;
            tally.printer.flush()
        }
    };
    let outcome = match arguments.group {
        true => answer(Paths::Given(&paths::all(&arguments.model.paths)?)),
        false => paths::each(&arguments.model.paths, answer),
    };
    // What was found before an error is still worth having.
    outcome.and(tally.printer.flush())?;
    let Rejections { trained_on, judged, rejected } = tally.rejections;
    let counts = format!("{} known, {rejected} unknown, {} failed", trained_on + judged - rejected, tally.failed);
    tracing::info!("{counts}{}", against_promise(&model, options.judge.accept, tally.rejections).unwrap_or_default());
    Ok(tally.failed == 0 && trained_on + judged > 0)
}

impl Tally {
    fn take(&mut self, findings: Vec<Finding>, failures: Vec<Failure>) -> Result<()> {
        findings.iter().for_each(|finding| self.rejections.add(finding));
        failures.iter().for_each(|failure| tracing::warn!("{failure}"));
        self.failed += failures.len();
        self.printer.print(Record::in_order(findings, failures))
    }
}

/// The share rejected beside the share promised.
fn against_promise(model: &SavedModel, accept: Option<f64>, rejections: Rejections) -> Option<String> {
    let Rejections { trained_on, judged, rejected } = rejections;
    let manifest = model.manifest();
    let accept = accept.or(manifest.accept).or(manifest.expectation.map(|it| (it.accepted.value / 100.0).min(0.999)));
    let accept = accept.filter(|_| judged > 0)?;
    let meaning = match model.more_than_chance(rejections, accept)? {
        true => "That is more than chance: new families have come, or the model has aged",
        false => "Chance can explain that",
    };
    let among = if trained_on > 0 { format!(" of the {judged} not trained on") } else { String::new() };
    let (share, promised) = (100.0 * rejected as f64 / judged as f64, model::percent(1.0 - accept));
    Some(format!("; {share:.1}%{among} rejected, against {promised} promised for known samples. {meaning}"))
}
