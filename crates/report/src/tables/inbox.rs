//! What judging an inbox as a whole gains.

use std::collections::HashSet;

use kinless_core::Truth;

use super::rows::{self, OVER_SAMPLES, add_whiskers, gap_cell};
use super::terms;
use crate::caption::Caption;
use crate::study::{Board, Entry, Headline, Scored};
use crate::table::{Cell, Omit, Table};
use crate::text;

/// The percentage of an entry's inbox that is unknown.
pub fn unknown_share(entry: &Entry) -> Option<f64> {
    entry.mean(|scored| scored.metrics.aupr_unknown_chance)
}

/// The mean number of samples that a new family has in an entry's inbox.
pub fn per_family(entry: &Entry) -> Option<f64> {
    entry.mean(|scored| {
        let unknown = |truth: &Truth| if let Truth::Unknown(family) = *truth { Some(family) } else { None };
        let families: HashSet<_> = scored.predictions.truth.iter().filter_map(unknown).collect();
        (!families.is_empty()).then(|| scored.calibrated.total.unknown as f64 / families.len() as f64)
    })
}

/// Each result that was judged together, beside its method's main detector on the same samples.
pub fn gains(board: &Board) -> Table {
    let entries = board.together.iter();
    let caption = Caption::new("Inboxes judged together")
        .note(
            "These results draw on the other samples of the inbox, so they cannot be compared with single-row results.",
        )
        .note("A gain is over the method’s main detector judging each of the same samples alone, paired over draws.")
        .note("It is bold where its 95% interval leaves out zero.")
        .note_if(
            entries.clone().any(|entry| entry.draws.len() == 1),
            format!("With one draw, intervals are {OVER_SAMPLES}."),
        );
    let mean = |value: fn(&Scored) -> Option<f64>| entries.clone().map(move |entry| text::percent(entry.mean(value)));
    let size = |entry: &Entry| per_family(entry).map_or(text::MISSING.into(), |size| text::significant(size, 2));
    let mut table = rows::named(caption, entries.clone())
        .numbers(
            ("Unknown (%)", "The inbox’s share of unknown samples."),
            entries.clone().map(unknown_share).map(text::percent),
        )
        .numbers(
            ("Per new family", "The mean number of samples that a new family has in the inbox."),
            entries.clone().map(size),
        );
    for headline in [Headline::Auroc, Headline::DAcc] {
        let gains: Vec<_> = entries.clone().map(|entry| headline.gain(entry)).collect();
        let mut cells: Vec<Cell> = gains.iter().copied().map(gap_cell).collect();
        if headline == Headline::Auroc {
            add_whiskers(&mut cells, &gains.iter().map(|gain| Some((*gain)?.estimate)).collect::<Vec<_>>(), Some(0.0));
        }
        let (name, meaning) = terms::headline(headline);
        table = table
            .numbers(
                (&format!("{name} together"), meaning),
                entries.clone().map(|entry| text::percent(headline.mean(entry))),
            )
            .numbers(
                (&format!("{name} gain"), &format!("{name} together minus {name} alone, in points.")),
                cells.into_iter(),
            );
    }
    table.numbers(terms::KNOWN_ACCEPTED, mean(|scored| scored.metrics.known_acceptance)).column(
        terms::DRAWS,
        true,
        Omit::IfConstant,
        entries.clone().map(rows::draws),
    )
}
