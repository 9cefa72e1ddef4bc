//! What a run read, left out and split.

use kinless_core::record::Run;
use maud::{Html, html};

use crate::tables::data::{self, Coverage};
use crate::text;

/// The most unreadable files that are listed by name.
const LISTED_FILES: usize = 200;

fn range((least, most): (usize, usize)) -> String {
    if least == most { text::count(most) } else { format!("{} to {}", text::count(least), text::count(most)) }
}

/// The samples and families that the draws use, in one line.
pub fn synopsis(run: &Run) -> String {
    let (Coverage { rows, unused }, families) = (data::coverage(run), run.data.families.len());
    let of = |used: String, partly: bool, whole: String| if partly { format!("{used} of {whole}") } else { whole };
    let samples = of(range(rows), rows.0 < run.data.rows, text::counted(run.data.rows, "sample", "samples"));
    let families =
        of(text::count(families - unused.len()), !unused.is_empty(), text::counted(families, "family", "families"));
    format!("{samples} · {families} · {} · {}", run.data.input, text::counted(run.draws.len(), "draw", "draws"))
}

/// Accounts for the samples that were read but have no role.
fn unused(run: &Run) -> Html {
    let Coverage { rows, unused } = data::coverage(run);
    let in_families: usize = unused.iter().map(|family| family.rows).sum();
    let left = |besides: usize| {
        (run.data.rows.saturating_sub(rows.1 + besides), run.data.rows.saturating_sub(rows.0 + besides))
    };
    html! { @if left(0).1 > 0 { p.verdict {
        "Each draw uses " (range(rows)) " of the " (text::count(run.data.rows)) " samples that were read. "
        @if in_families > 0 {
            "Of the rest, " (text::count(in_families)) " belong to " (text::counted(unused.len(), "family", "families"))
            " that no draw uses"
            @if left(in_families).1 > 0 { ", and " (range(left(in_families))) " to the other families" }
            "."
        } @else {
            "The split gives the other " (range(left(0))) " no role."
        }
    } } }
}

pub fn section(run: &Run) -> Html {
    let (data, intake) = (&run.data, &run.data.intake);
    let facts = [
        ("Samples read", data.rows),
        ("Copies of an earlier one", data.copies),
        ("With conflicting labels", data.conflicting),
        ("Repeated ids merged", intake.merged_ids),
        ("Unreadable files", intake.failures.len()),
    ];
    html! {
        (unused(run))
        dl.tiles {
            @for (name, count) in facts { div { dt { (name) } dd { (text::count(count)) } } }
            @for (reason, count) in &intake.left_out { div { dt { "Left out: " (reason) } dd { (text::count(*count)) } } }
        }
        (data::draws(run))
        details { summary { "Families" } (data::families(run)) }
        @if !intake.failures.is_empty() {
            details {
                summary { "Unreadable files" @if intake.failures.len() > LISTED_FILES { ": the first " (LISTED_FILES) } }
                ul { @for failure in intake.failures.iter().take(LISTED_FILES) { li { (failure) } } }
            }
        }
        details {
            summary { "The experiment, with every default filled in" }
            pre { (run.experiment) }
            p.note { "The folders of its paths are left out. Data checksum: " (data.checksum) }
        }
    }
}
