//! Tables with one row per method and detector.

use kinless_eval::{Estimate, Metrics};

use crate::compare::{Gap, Headline};
use crate::study::{Board, Entry, Scored};
use crate::table::{Cell, Gauge, Table};
use crate::text::{self, MISSING};

const OVER_SAMPLES: &str =
    "over the test samples, so they leave out the luck of training and of which families are unknown";

/// A table that opens with each entry's method and detector.
pub fn named<'a>(caption: String, entries: impl Iterator<Item = &'a Entry<'a>> + Clone) -> Table {
    Table::new(caption)
        .of_entries(entries.clone().map(|entry| entry.id))
        .words("Method", entries.clone().map(|entry| entry.method.as_str()))
        .words("Detector", entries.map(|entry| entry.detector))
}

/// The lowest and highest value that `estimates` reach.
pub fn reach(estimates: impl Iterator<Item = Estimate>) -> (f64, f64) {
    let ends = estimates.map(|estimate| estimate.interval.unwrap_or((estimate.value, estimate.value)));
    ends.fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), (low, high)| (least.min(low), most.max(high)))
}

/// Each estimate with its interval. With `whiskers` they are also drawn on a shared scale, around `zero` if given.
fn cells(estimates: &[Option<Estimate>], format: fn(f64) -> String, whiskers: bool, zero: Option<f64>) -> Vec<Cell> {
    let origin = zero.map(|value| Estimate { value, interval: None });
    let (least, most) = reach(estimates.iter().flatten().copied().chain(origin));
    let place = |value: f64| if most > least { (value - least) / (most - least) } else { 0.5 };
    let cell = |Estimate { value, interval }| {
        let (low, high) = interval.unwrap_or((value, value));
        Cell {
            text: format(value),
            aside: interval.map(|_| format!("[{}, {}]", format(low), format(high))).unwrap_or_default(),
            bold: false,
            gauge: whiskers.then(|| Gauge::Whisker {
                low: place(low),
                value: place(value),
                high: place(high),
                zero: zero.map(place),
            }),
        }
    };
    estimates.iter().map(|estimate| estimate.map_or(MISSING.into(), cell)).collect()
}

/// The headline metrics with their intervals, best first.
pub fn leaderboard(board: &Board) -> Table {
    let entries = board.entries.iter();
    let single = entries.clone().filter(|entry| entry.draws.len() == 1).count();
    let basis = match single {
        0 => "Means over draws, with Student's 95% intervals.".into(),
        _ if single == entries.len() => format!("One draw. The 95% intervals are {OVER_SAMPLES}."),
        _ => {
            format!("Means over draws, with Student's 95% intervals. Rows with one draw have intervals {OVER_SAMPLES}.")
        }
    };
    let mut caption = format!("Results in percent, at thresholds calibrated without unknown samples. {basis}");
    if !entries.clone().all(Entry::complete) {
        caption += " Rows that lack a draw come last, since their means cover other draws.";
    }
    let mut table = named(caption, entries.clone());
    for headline in Headline::ALL {
        let estimates: Vec<_> = entries.clone().map(|entry| headline.estimate(entry)).collect();
        let mut cells = cells(&estimates, |value| text::percent(Some(value)), headline == board.headline, None);
        let contenders = entries.clone().filter(|entry| entry.complete());
        let best = text::percent(contenders.filter_map(|entry| headline.mean(entry)).reduce(f64::max));
        for (cell, entry) in cells.iter_mut().zip(entries.clone()) {
            cell.bold = entry.complete() && cell.text == best && best != MISSING;
        }
        table = table.numbers(headline.name(), cells.into_iter());
    }
    let mean = |value: fn(&Scored) -> Option<f64>| entries.clone().map(move |entry| text::percent(entry.mean(value)));
    let draws = |entry: &Entry| match entry.complete() {
        true => entry.draws.len().to_string(),
        false => format!("{} of {}", entry.draws.len(), entry.planned()),
    };
    table
        .numbers("Known accepted", mean(|scored| scored.metrics.known_acceptance))
        .numbers("Unknown rejected", mean(|scored| scored.metrics.unknown_rejection))
        .numbers("Draws", entries.clone().map(draws))
}

/// Every other entry minus `reference`, paired.
pub fn gaps(board: &Board, reference: &Entry) -> Table {
    let others = board.entries.iter().filter(|entry| entry.id != reference.id);
    let gaps = |headline: Headline| -> Vec<_> { others.clone().map(|entry| headline.gap(entry, reference)).collect() };
    let leading = gaps(board.headline);
    let mut caption = format!(
        "Each row minus {}, in points, paired over the draws that both have. A gap is bold when its 95% interval \
         leaves out zero. Intervals are not corrected for the number of rows.",
        reference.label()
    );
    if leading.iter().flatten().any(|gap| gap.draws == 1) {
        caption += &format!(" With one shared draw they are {OVER_SAMPLES}.");
    }
    let reading = |gap: &Option<Gap>| match gap.map(|gap| (gap.estimate.excludes_zero(), gap.estimate.value > 0.0)) {
        None => "no shared draw",
        Some((None, _)) => "no interval",
        Some((Some(false), _)) => "within noise",
        Some((Some(true), true)) => "ahead",
        Some((Some(true), false)) => "behind",
    };
    let mut table = named(caption, others.clone());
    for headline in Headline::ALL {
        let leads = headline == board.headline;
        let gaps = if leads { leading.clone() } else { gaps(headline) };
        let estimates: Vec<_> = gaps.iter().map(|gap| gap.map(|gap| gap.estimate)).collect();
        let cells = cells(&estimates, text::signed, leads, Some(0.0)).into_iter().zip(&gaps);
        let cells = cells.map(|(cell, gap)| Cell { bold: gap.is_some_and(|gap| gap.real()), ..cell });
        table = table.numbers(&format!("Δ {}", headline.name()), cells);
        if leads {
            table = table.words("Reading", gaps.iter().map(reading));
        }
    }
    table.numbers("Draws", leading.iter().map(|gap| gap.map_or(0, |gap| gap.draws).to_string()))
}

type Measure = (&'static str, fn(&Metrics) -> Option<f64>);

fn spreads(board: &Board, caption: &str, measures: &[Measure]) -> Table {
    let caption = format!("{caption} In percent: mean ± standard deviation over draws.");
    measures.iter().fold(named(caption, board.entries.iter()), |table, (heading, value)| {
        let cell = |entry: &Entry| {
            let summary = entry.summary(|scored| value(&scored.metrics));
            let deviation = summary.and_then(|summary| summary.deviation);
            Cell {
                aside: deviation.map(|deviation| format!("± {deviation:.1}")).unwrap_or_default(),
                ..text::percent(summary.map(|summary| summary.mean)).into()
            }
        };
        table.numbers(heading, board.entries.iter().map(cell))
    })
}

/// The further metrics that need unknown samples, if there are any.
pub fn open_set(board: &Board) -> Option<Table> {
    let measures: [Measure; 8] = [
        ("D_Acc binary", |metrics| metrics.d_acc_binary),
        ("Oracle D_Acc", |metrics| metrics.oracle_d_acc),
        ("OSCR", |metrics| metrics.oscr),
        ("FPR95", |metrics| metrics.fpr95),
        ("AUPR unknown", |metrics| metrics.aupr_unknown),
        ("its chance", |metrics| metrics.aupr_unknown_chance),
        ("AUPR known", |metrics| metrics.aupr_known),
        ("its chance", |metrics| metrics.aupr_known_chance),
    ];
    let caption = "Further open-set metrics. The oracle's cut-off is chosen on the test labels. Lower FPR95 is better.";
    (board.headline == Headline::DAcc).then(|| spreads(board, caption, &measures))
}

/// The metrics of known test samples.
pub fn closed_set(board: &Board) -> Table {
    let measures: [Measure; 6] = [
        ("Accuracy", |metrics| metrics.accuracy),
        ("Macro precision", |metrics| metrics.macro_precision),
        ("Macro recall", |metrics| metrics.macro_recall),
        ("Macro F1", |metrics| metrics.macro_f1),
        ("Harmonic macro F1", |metrics| metrics.macro_f1_harmonic),
        ("Weighted F1", |metrics| metrics.weighted_f1),
    ];
    let table = spreads(board, "Closed-set metrics on known test samples, before any rejection.", &measures);
    let abstained = || board.entries.iter().map(|entry| entry.mean(|scored| Some(scored.trial.abstained)));
    if abstained().all(|share| share.is_none_or(|share| share == 0.0)) {
        return table;
    }
    table.numbers("Abstained, of all scored", abstained().map(text::percent))
}

/// Time and size, in the experiment's order. A method's own costs stand beside its main detector.
pub fn costs(board: &Board) -> Table {
    let mut entries: Vec<&Entry> = board.entries.iter().collect();
    entries.sort_by_key(|entry| (entry.main, entry.id));
    let size = |value: Option<f64>| value.map_or(MISSING.into(), |value| text::significant(value.max(0.001), 3));
    let own = |value: fn(&Scored) -> Option<f64>, format: fn(Option<f64>) -> String| {
        entries.iter().map(move |entry| if entry.id == entry.main { format(entry.mean(value)) } else { String::new() })
    };
    let caption = "Costs, as means over draws. A method is trained once for all its detectors. Detecting covers \
                   fitting the detector and scoring every row. Peak memory is the whole process's. Twins are test \
                   rows that equal a training row as the method sees them.";
    named(caption.into(), entries.iter().copied())
        .numbers("Train (s)", own(|scored| Some(scored.trial.cost.train_s), size))
        .numbers("Detect (s)", entries.iter().map(|entry| size(entry.mean(|scored| Some(scored.detection.detect_s)))))
        .numbers("Predict (µs a sample)", own(|scored| Some(scored.trial.cost.predict_us), size))
        .numbers("Model (MB)", own(|scored| scored.trial.cost.model_mb, size))
        .numbers("Peak memory (MB)", own(|scored| scored.trial.cost.peak_mb, size))
        .numbers("Twins (%)", own(|scored| scored.trial.twins, text::percent))
}
