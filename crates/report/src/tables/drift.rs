//! Tables of a split by time.

use kinless_eval::{Metrics, Outcome};

use super::failures::bar;
use super::rows::named;
use super::terms;
use crate::caption::Caption;
use crate::study::timeline::{self, Course};
use crate::study::{Board, Entry, Headline};
use crate::table::{Table, Term};
use crate::text::{self, MISSING};

/// With more later windows than this, the table of families leaves out their columns.
const WINDOW_COLUMNS: usize = 8;

const NEW_REJECTED: Term = ("New rejected", "Samples of families first seen after the cut-off that are rejected.");

/// Each entry's fall after the cut-off.
pub fn overview(board: &Board) -> Table {
    let entries = board.entries.iter().filter(|entry| entry.is_timed());
    let mean = |value: fn(&Course) -> Option<f64>| {
        entries.clone().map(move |entry| text::percent(entry.mean(|scored| value(&scored.course))))
    };
    let before =
        ("F1 before", "Macro F1, the mean of the known families’ F1, on the test samples of the training period.");
    named(Caption::new("Before and after the cut-off date").note("In percent, as means over draws."), entries.clone())
        .numbers(before, mean(|course| course.drift.f1_before))
        .numbers(("F1 after", "The same on all later samples."), mean(|course| course.drift.f1_after))
        .numbers(("Drop", "The difference, in points."), mean(|course| course.drift.f1_drop))
        .numbers(
            ("Area", "The mean height of the curve of F1 over the later windows."),
            mean(|course| course.drift.f1_area),
        )
        .numbers(
            ("Known accepted", "Later samples of known families that are not rejected."),
            mean(|course| course.later.known_acceptance()),
        )
        .numbers(NEW_REJECTED, mean(|course| course.later.unknown_rejection()))
}

/// One entry, window by window.
pub fn windows(entry: &Entry) -> Table {
    let steps = timeline::steps([entry]);
    let means = |value: fn(&(Outcome, Metrics)) -> Option<f64>| {
        steps.keys().map(move |&step| timeline::mean(entry, step, value))
    };
    let count = |mean: Option<f64>| mean.map_or(MISSING.into(), |mean| text::count(mean.round() as usize));
    Table::new(Caption::new("Results in each window of time").note("Means over draws."))
        .words(("Window", "The training period, then each later month or year."), steps.values())
        .numbers(
            ("Known samples", "Those of families that were learnt."),
            means(|(outcome, _)| Some(outcome.total.known as f64)).map(count),
        )
        .numbers(
            ("New samples", "Those of families first seen after the cut-off."),
            means(|(outcome, _)| Some(outcome.total.unknown as f64)).map(count),
        )
        .numbers(terms::ACCURACY, means(|(_, metrics)| metrics.accuracy).map(text::percent))
        .numbers(terms::MACRO_F1, means(|(_, metrics)| metrics.macro_f1).map(text::percent))
        .numbers(terms::KNOWN_ACCEPTED, means(|(_, metrics)| metrics.known_acceptance).map(text::percent))
        .numbers(NEW_REJECTED, means(|(_, metrics)| metrics.unknown_rejection).map(text::percent))
        .numbers(terms::headline(Headline::Auroc), means(|(_, metrics)| metrics.auroc).map(text::percent))
}

/// The known families that drive the fall.
pub fn families(entry: &Entry) -> Table {
    let families = timeline::families(entry);
    let histories = || families.iter().map(|(_, history)| history);
    let errors = histories().map(|history| history.errors()).sum::<usize>().max(1) as f64;
    let period = "Its samples of that period that are named rightly, in percent.";
    let later_samples = histories().map(|it| text::count(it.recall(1..).0.div_ceil(entry.draws.len())));
    let caption = Caption::new("Known families by their errors after the cut-off")
        .note("Before any rejection, pooled over draws.");
    let mut table = Table::new(caption)
        .words(("Family", "A family that was learnt."), families.iter().map(|(name, _)| *name))
        .numbers(("Later samples", "Its samples after the cut-off."), later_samples)
        .numbers(
            ("Of the errors (%)", "Its share of all later errors."),
            histories().map(|it| bar(100.0 * it.errors() as f64 / errors)),
        )
        .numbers(("Before", period), histories().map(|it| text::percent(it.recall(..1).1)))
        .numbers(("After", period), histories().map(|it| text::percent(it.recall(1..).1)));
    let later = timeline::steps([entry]).split_off(&1);
    for (&step, name) in later.iter().filter(|_| (2..=WINDOW_COLUMNS).contains(&later.len())) {
        table = table.numbers((name, period), histories().map(|it| text::percent(it.recall(step..=step).1)));
    }
    let most = histories().map(|it| it.taken_for.iter().rev().max_by_key(|(_, count)| **count));
    table.words(
        ("Mistaken for", "The name that most of its later errors get."),
        most.map(|most| most.map_or(MISSING, |(name, _)| *name)),
    )
}
