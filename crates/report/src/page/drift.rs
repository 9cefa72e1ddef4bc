//! What a split by time adds to the page.

use maud::{Html, html};

use super::parts::any;
use crate::study::{Board, Entry};
use crate::{figures, tables, text};

/// Every entry's course, opening with that of the best in words.
pub fn overview(board: &Board) -> Html {
    let Some(first) = board.entries.iter().find(|entry| entry.is_timed()) else { return Html::default() };
    let before = first.mean(|scored| scored.course.drift.f1_before);
    let after = first.mean(|scored| scored.course.drift.f1_after);
    html! {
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
        div.pair { (any(figures::drift::f1(board))) (any(figures::drift::rejection(board))) }
    }
}

/// One entry's windows, and the families behind its fall.
pub fn details(_: &Board, entry: &Entry) -> Html {
    html! { @if entry.is_timed() {
        h3 { "Over time" }
        (tables::drift::windows(entry))
        (any(figures::drift::families(entry)))
        (tables::drift::families(entry))
    } }
}
