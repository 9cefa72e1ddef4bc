//! What a split by time adds to the page.

use kinless_core::Result;
use maud::{Markup, html};

use super::parts::figure;
use crate::study::{Board, Entry};
use crate::{figures, tables, text};

/// Every entry's course, opening with that of the best in words.
pub fn overview(board: &Board) -> Result<Markup> {
    let Some(first) = board.entries.iter().find(|entry| entry.is_timed()) else { return Ok(Markup::default()) };
    let before = first.mean(|scored| scored.course.drift.f1_before);
    let after = first.mean(|scored| scored.course.drift.f1_after);
    Ok(html! {
        p.verdict {
            b { (first.label()) } " has a macro F1 of "
            @if before.is_some() { b { (text::percent(before)) "%" } " in the training period and " }
            b { (text::percent(after)) "%" } " after it."
            @if let rejected @ Some(_) = first.mean(|scored| scored.course.later.unknown_rejection()) {
                " It rejects " b { (text::percent(rejected)) "%" } " of the samples of families first seen later."
            }
            " The other sections pool all periods."
        }
        (tables::drift::overview(board))
        div.pair {
            (figure(figures::drift::f1(board), "Known families in each window, before any rejection.")?)
            (figure(figures::drift::rejection(board), "Families first seen later, at the calibrated threshold.")?)
        }
    })
}

/// One entry's windows, and the families behind its fall.
pub fn details(_: &Board, entry: &Entry) -> Result<Markup> {
    Ok(html! { @if entry.is_timed() {
        h3 { "Over time" }
        (tables::drift::windows(entry))
        (figure(figures::drift::families(entry), "The known families with the most errors after the cut-off.")?)
        (tables::drift::families(entry))
    } })
}
