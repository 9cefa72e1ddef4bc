//! What the tables of methods and detectors share.

use kinless_eval::Estimate;

use super::terms;
use crate::caption::Caption;
use crate::study::{Entry, Gap};
use crate::table::{Cell, Gauge, Omit, Table};
use crate::text::{self, MISSING};

pub const OVER_SAMPLES: &str =
    "over the test samples, so they leave out the luck of training and of which families are unknown";

/// A table that opens with each entry's method and detector.
pub fn named<'a>(caption: Caption, entries: impl Iterator<Item = &'a Entry<'a>> + Clone) -> Table {
    Table::new(caption)
        .of_entries(entries.clone().map(|entry| entry.id))
        .words(terms::METHOD, entries.clone().map(|entry| entry.method.as_str()))
        .column(terms::DETECTOR, false, Omit::IfConstant, entries.map(|entry| entry.detector.as_str()))
}

/// A figure with its interval, and with the interval's longer side as its margin.
fn cell(Estimate { value, interval }: Estimate, format: fn(f64) -> String, decimals: usize) -> Cell {
    let Some((low, high)) = interval else { return format(value).into() };
    Cell {
        aside: format!("[{}, {}]", format(low), format(high)),
        margin: format!("{:.decimals$}", (value - low).max(high - value)),
        ..format(value).into()
    }
}

pub fn percent_cell(estimate: Option<Estimate>) -> Cell {
    estimate.map_or(MISSING.into(), |estimate| cell(estimate, |value| text::percent(Some(value)), 1))
}

/// It is bold if it is more than noise.
pub fn gap_cell(gap: Option<Gap>) -> Cell {
    gap.map_or(MISSING.into(), |gap| Cell { bold: gap.real(), ..cell(gap.estimate, text::signed, 2) })
}

/// Draws `estimates` beside their `cells` on a shared scale, which reaches `zero` if that is given.
pub fn add_whiskers(cells: &mut [Cell], estimates: &[Option<Estimate>], zero: Option<f64>) {
    let ends = |estimate: &Estimate| estimate.interval.unwrap_or((estimate.value, estimate.value));
    let reached = estimates.iter().flatten().flat_map(|it| [ends(it).0, ends(it).1]).chain(zero);
    let (least, most) = (reached.clone().fold(f64::INFINITY, f64::min), reached.fold(f64::NEG_INFINITY, f64::max));
    let place = |value: f64| if most > least { (value - least) / (most - least) } else { 0.5 };
    for (cell, estimate) in cells.iter_mut().zip(estimates) {
        cell.gauge = estimate.map(|it| Gauge::Whisker {
            low: place(ends(&it).0),
            value: place(it.value),
            high: place(ends(&it).1),
            zero: zero.map(place),
        });
    }
}

/// How many draws an entry has, and of how many if it lacks some.
pub fn draws(entry: &Entry) -> String {
    if entry.complete() { entry.draws.len().to_string() } else { format!("{} of {}", entry.draws.len(), entry.planned) }
}
