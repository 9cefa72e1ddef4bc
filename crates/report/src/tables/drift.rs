//! Tables of a split by time.

use kinless_eval::{Metrics, Outcome};

use super::ranking::named;
use crate::study::{Board, Entry};
use crate::table::{Cell, Gauge, Table};
use crate::text::{self, MISSING};
use crate::timeline::{self, Course};

/// With more later windows than this, the table of families leaves out their columns.
const WINDOW_COLUMNS: usize = 8;

/// Each entry's fall after the cut-off.
pub fn overview(board: &Board) -> Table {
    let entries = board.entries.iter().filter(|entry| entry.is_timed());
    let caption = "Macro F1 on the test rows of the training period and on all later ones, the drop between them in \
                   points, and the area under the later windows' curve. The two rates cover later rows. Means over draws.";
    let mean = |value: fn(&Course) -> Option<f64>| {
        entries.clone().map(move |entry| text::percent(entry.mean(|scored| value(&scored.course))))
    };
    named(caption.into(), entries.clone())
        .numbers("F1 before", mean(|course| course.drift.f1_before))
        .numbers("F1 after", mean(|course| course.drift.f1_after))
        .numbers("Drop", mean(|course| course.drift.f1_drop))
        .numbers("Area", mean(|course| course.drift.f1_area))
        .numbers("Known accepted", mean(|course| course.later.known_acceptance()))
        .numbers("New rejected", mean(|course| course.later.unknown_rejection()))
}

/// One entry, window by window.
pub fn windows(entry: &Entry) -> Table {
    let steps = timeline::steps([entry]);
    let means = |value: fn(&(Outcome, Metrics)) -> Option<f64>| {
        steps.keys().map(move |&step| timeline::mean(entry, step, value))
    };
    let count = |mean: Option<f64>| mean.map_or(MISSING.into(), |mean| text::count(mean.round() as usize));
    Table::new("Each window, as means over draws. New samples belong to families first seen after the cut-off.")
        .words("Window", steps.values())
        .numbers("Known samples", means(|(outcome, _)| Some(outcome.total.known as f64)).map(count))
        .numbers("New samples", means(|(outcome, _)| Some(outcome.total.unknown as f64)).map(count))
        .numbers("Accuracy", means(|(_, metrics)| metrics.accuracy).map(text::percent))
        .numbers("Macro F1", means(|(_, metrics)| metrics.macro_f1).map(text::percent))
        .numbers("Known accepted", means(|(_, metrics)| metrics.known_acceptance).map(text::percent))
        .numbers("New rejected", means(|(_, metrics)| metrics.unknown_rejection).map(text::percent))
        .numbers("AUROC", means(|(_, metrics)| metrics.auroc).map(text::percent))
}

/// The known families that drive the fall.
pub fn families(entry: &Entry) -> Table {
    let families = timeline::families(entry);
    let histories = || families.iter().map(|(_, history)| history);
    let errors = histories().map(|history| history.errors()).sum::<usize>().max(1) as f64;
    let bar = |share: f64| Cell { gauge: Some(Gauge::Bar(share)), ..text::percent(Some(100.0 * share)).into() };
    let mut table = Table::new(
        "Known families by their share of the errors after the cut-off. The columns of periods give the percentage \
         named rightly, before any rejection and pooled over draws.",
    )
    .words("Family", families.iter().map(|(name, _)| *name))
    .numbers("Later samples", histories().map(|it| text::count(it.recall(1..).0.div_ceil(entry.draws.len()))))
    .numbers("Of the errors (%)", histories().map(|it| bar(it.errors() as f64 / errors)))
    .numbers("Before", histories().map(|it| text::percent(it.recall(..1).1)))
    .numbers("After", histories().map(|it| text::percent(it.recall(1..).1)));
    let later = timeline::steps([entry]).split_off(&1);
    for (&step, name) in later.iter().filter(|_| (2..=WINDOW_COLUMNS).contains(&later.len())) {
        table = table.numbers(name, histories().map(|it| text::percent(it.recall(step..=step).1)));
    }
    let most = histories().map(|it| it.taken_for.iter().rev().max_by_key(|(_, count)| **count));
    table.words("Taken most for", most.map(|most| most.map_or(MISSING, |(name, _)| *name)))
}
