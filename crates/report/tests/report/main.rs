//! The report and its exports, on generated runs.

mod browser;
mod drift;
mod exports;
mod generated;
mod map;
mod page;

use kinless_core::record::Run;

/// The content of the one exported file whose name starts with `start` and ends with `end`.
#[track_caller]
fn export(runs: &[Run], start: &str, end: &str) -> String {
    let files = kinless_report::exports(runs).unwrap();
    let found = files.into_iter().find(|(name, _)| name.starts_with(start) && name.ends_with(end));
    found.unwrap_or_else(|| panic!("no {start}*{end}")).1
}
