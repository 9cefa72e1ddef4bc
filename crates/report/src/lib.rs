//! The HTML report, SVG figures and paper tables, made from finished runs in memory.
//!
//! A `Study` measures the runs once. Each table and figure is then built by one function, and that one value
//! becomes part of the page or a file of its own, so the page and a paper always show the same thing.

mod compare;
mod export;
mod figures;
mod page;
mod plot;
mod project;
mod study;
mod table;
mod tables;
mod tally;
mod text;
mod timeline;

use kinless_core::Result;
use kinless_core::record::Run;

pub use project::{MAP_ROWS, project};

/// The self-contained report of one run, or of several compared.
pub fn html(runs: &[Run]) -> Result<String> {
    page::render(&study::Study::of(runs)?)
}

/// Figures as SVG and tables as Markdown and LaTeX: each file's name and content.
/// The names are distinct and hold only letters, digits, `-` and the extension.
pub fn exports(runs: &[Run]) -> Result<Vec<(String, String)>> {
    export::files(&study::Study::of(runs)?)
}
