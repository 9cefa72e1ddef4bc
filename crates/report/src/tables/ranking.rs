//! The leaderboard, and the gaps between its rows.

use super::rows::{self, OVER_SAMPLES, add_whiskers, gap_cell, named, percent_cell};
use super::terms;
use crate::caption::Caption;
use crate::study::{Board, Entry, Gap, Headline, Scored};
use crate::table::{Cell, Omit, Table};
use crate::text;

/// The D_Acc of rejecting every sample, whatever the data.
pub const REJECTING_ALL: f64 = 50.0;
pub const BOLD: &str = "Bold marks a lead over all other rows that is more than noise.";

/// Whether some row is close enough to [`REJECTING_ALL`] for a scale to show it.
pub fn near_rejecting_all(board: &Board) -> bool {
    board.entries.iter().any(|entry| Headline::DAcc.mean(entry).is_some_and(|mean| mean < 70.0))
}

/// Each entry's figure with its interval, in bold where it clearly leads.
pub fn headline_cell(headline: Headline, entry: &Entry, board: &Board) -> Cell {
    Cell { bold: headline.clearly_leads(entry, board), ..percent_cell(headline.estimate(entry)) }
}

/// The headline metrics with their intervals, best first.
pub fn leaderboard(board: &Board) -> Table {
    let entries = board.entries.iter();
    let single = entries.clone().filter(|entry| entry.draws.len() == 1).count();
    let caption = Caption::new("Results in percent")
        .note_if(board.headline == Headline::DAcc, "Thresholds were calibrated without unknown samples.")
        .note_if(single < entries.len(), "Means over draws, with Student’s 95% intervals.")
        .note_if(single == entries.len(), format!("One draw. The 95% intervals are {OVER_SAMPLES}."))
        .note_if((1..entries.len()).contains(&single), format!("Rows with one draw have intervals {OVER_SAMPLES}."))
        .note_if(entries.len() > 1, BOLD)
        .note_if(
            !entries.clone().all(Entry::complete),
            "Rows that lack a draw come last, since their means cover other draws.",
        );
    let mut table = named(caption, entries.clone());
    for headline in Headline::ALL {
        let mut cells: Vec<Cell> = entries.clone().map(|entry| headline_cell(headline, entry, board)).collect();
        if headline == board.headline {
            let estimates: Vec<_> = entries.clone().map(|entry| headline.estimate(entry)).collect();
            add_whiskers(&mut cells, &estimates, near_rejecting_all(board).then_some(REJECTING_ALL));
        }
        table = table.numbers(terms::headline(headline), cells.into_iter());
    }
    let mean = |value: fn(&Scored) -> Option<f64>| entries.clone().map(move |entry| text::percent(entry.mean(value)));
    let table = table
        .column(terms::KNOWN_ACCEPTED, true, Omit::ToFit, mean(|scored| scored.metrics.known_acceptance))
        .column(terms::UNKNOWN_REJECTED, true, Omit::ToFit, mean(|scored| scored.metrics.unknown_rejection))
        .column(terms::DRAWS, true, Omit::IfConstant, entries.clone().map(rows::draws));
    if board.headline != Headline::DAcc {
        return table;
    }
    table.with_reference(&[
        (terms::METHOD.0, "Reject all"),
        (Headline::DAcc.name(), &text::percent(Some(REJECTING_ALL))),
        (terms::KNOWN_ACCEPTED.0, "0.0"),
        (terms::UNKNOWN_REJECTED.0, "100.0"),
    ])
}

fn reading(gap: &Option<Gap>) -> &'static str {
    match gap.map(|gap| (gap.estimate.excludes_zero(), gap.ahead())) {
        None => "no shared draw",
        Some((None, _)) => "no interval",
        Some((Some(false), _)) => "within noise",
        Some((Some(true), true)) => "ahead",
        Some((Some(true), false)) => "behind",
    }
}

/// Every other entry minus `reference`, paired.
pub fn gaps(board: &Board, reference: &Entry) -> Table {
    let others = board.entries.iter().filter(|entry| entry.id != reference.id);
    let all =
        Headline::ALL.map(|headline| others.clone().map(|entry| headline.gap(entry, reference)).collect::<Vec<_>>());
    let leading = &all[board.headline as usize];
    let caption = Caption::new(format!("Each row minus {}", reference.label()))
        .note("Gaps are in points, paired over draws, and bold where their 95% interval leaves out zero.")
        .note("The intervals are not corrected for the number of rows.")
        .note_if(leading.iter().flatten().any(|gap| gap.draws == 1), format!("With one draw they are {OVER_SAMPLES}."));
    let mut table = named(caption, others);
    for (headline, gaps) in Headline::ALL.into_iter().zip(&all) {
        let mut cells: Vec<Cell> = gaps.iter().copied().map(gap_cell).collect();
        if headline == board.headline {
            add_whiskers(&mut cells, &gaps.iter().map(|gap| Some((*gap)?.estimate)).collect::<Vec<_>>(), Some(0.0));
        }
        let (name, meaning) = terms::headline(headline);
        table = table.numbers((&format!("Δ {name}"), &format!("The gap in {name}. {meaning}")), cells.into_iter());
        if headline == board.headline {
            let meaning =
                format!("Whether the interval of Δ {name} lies above zero, below it, or holds it (within noise).");
            table = table.column(("Reading", &meaning), false, Omit::ToFit, gaps.iter().map(reading));
        }
    }
    table.column(
        terms::DRAWS,
        true,
        Omit::IfConstant,
        leading.iter().map(|gap| gap.map_or(0, |gap| gap.draws).to_string()),
    )
}
