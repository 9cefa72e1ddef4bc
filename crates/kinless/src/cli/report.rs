//! `kinless report`.

use std::path::PathBuf;

use kinless_core::Result;
use kinless_report::Options;

use super::Complete;
use super::output::print;
use crate::read_run;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folders of runs
    #[arg(required = true, value_name = "DIR")]
    runs: Vec<PathBuf>,
    /// Where to write the page, figures and tables [default: DIR/report for one run, runs/comparison for several]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Show only this result: METHOD, DETECTOR or METHOD/DETECTOR, with or without RUN: in front; may be repeated
    #[arg(long, value_name = "RESULT")]
    row: Vec<String>,
    /// Draw this result in the figures that compare several; may be repeated [default: the six leading rows]
    #[arg(long, value_name = "RESULT")]
    curve: Vec<String>,
    /// Measure gaps from this result [default: the best row]
    #[arg(long, value_name = "RESULT")]
    baseline: Option<String>,
    /// Show a method, detector, family, dataset or run under another name; may be repeated
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"])]
    name: Vec<String>,
}

pub(super) fn execute(arguments: &Arguments) -> Result<Complete> {
    let mut runs = arguments.runs.iter().map(read_run).collect::<Result<Vec<_>>>()?;
    // Runs of one experiment file go by their folders' names.
    let names: Vec<String> = runs.iter().map(|run| run.name.clone()).collect();
    for (run, folder) in runs.iter_mut().zip(&arguments.runs) {
        if names.iter().filter(|name| **name == run.name).count() > 1 {
            run.name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy().into();
        }
        run.failures.iter().for_each(|failure| tracing::warn!("{}: {failure}", folder.display()));
    }
    let out = arguments.out.clone().unwrap_or_else(|| match arguments.runs.as_slice() {
        [only] => only.join("report"),
        _ => "runs/comparison".into(),
    });
    let options = Options {
        rows: arguments.row.clone(),
        curves: arguments.curve.clone(),
        baseline: arguments.baseline.clone(),
        names: arguments.name.as_chunks().0.iter().map(|[old, new]| (old.clone(), new.clone())).collect(),
    };
    let written = kinless_report::write(&runs, &options, &out)?;
    print(written.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join("\n"))
}
