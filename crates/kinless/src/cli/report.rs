//! `kinless report`.

use std::path::PathBuf;

use kinless_core::Result;

use super::Complete;
use super::output::print;
use crate::read_run;
use kinless_store::write_file;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folders of runs
    #[arg(required = true, value_name = "DIR")]
    runs: Vec<PathBuf>,
    /// Where to write the page, figures and tables [default: DIR/report for one run, runs/comparison for several]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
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
    let mut files = vec![("report.html".to_owned(), kinless_report::html(&runs)?)];
    files.extend(kinless_report::exports(&runs)?);
    files.iter().try_for_each(|(name, content)| write_file(&out.join(name), content.as_bytes()))?;
    print(files.iter().map(|(name, _)| out.join(name).display().to_string()).collect::<Vec<_>>().join("\n"))
}
