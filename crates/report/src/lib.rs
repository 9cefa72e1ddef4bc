//! The HTML report, and figures and tables for a paper, made from finished runs in memory.
//!
//! A `Study` measures the runs once. Each table and chart is then built by one function, and that one value
//! becomes part of the page or a file of its own, so the page and a paper always show the same thing.

mod caption;
mod chart;
mod export;
mod figures;
mod options;
mod page;
mod paths;
mod project;
mod sheet;
mod study;
mod style;
mod table;
mod tables;
mod text;

use std::path::{Path, PathBuf};

use kinless_core::Result;
use kinless_core::record::Run;

pub use options::Options;
pub use project::{MAP_ROWS, project};

/// The self-contained report of one run, or of several compared.
pub fn html(runs: &[Run]) -> Result<String> {
    Ok(page::render(&study::Study::of(&paths::hidden(runs), &Options::default())?))
}

/// The name and content of each file that `kinless report` writes: the page as `report.html`, tables as Markdown and
/// LaTeX, and figures as SVG and PDF. The names are distinct and hold only ASCII letters, digits, `-` and the extension.
pub fn files(runs: &[Run], options: &Options) -> Result<Vec<(String, Vec<u8>)>> {
    let mut runs = paths::hidden(runs);
    options.check(&runs)?;
    runs.iter_mut().try_for_each(|run| options.rename_families(run))?;
    let study = study::Study::of(&runs, options)?;
    let mut files = vec![("report.html".into(), page::render(&study).into_bytes())];
    files.extend(export::files(&study, options)?);
    Ok(files)
}

/// Writes those [`files`] to `folder` and returns their paths. What an earlier report left there is replaced or deleted.
/// If a file is in the way that no report wrote, or that was edited since, nothing is written.
pub fn write(runs: &[Run], options: &Options, folder: &Path) -> Result<Vec<PathBuf>> {
    let (files, owned) = (files(runs, options)?, kinless_store::Owned::open(folder, "report"));
    owned.replace_all(&files)?;
    for name in owned.names().iter().filter(|&name| files.iter().all(|(new, _)| new != name)) {
        tracing::warn!("{} is from an earlier report; it stays because it was edited", folder.join(name).display());
    }
    Ok(files.iter().map(|(name, _)| folder.join(name)).collect())
}
