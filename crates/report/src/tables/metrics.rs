//! The metrics beyond the leaderboard's, and what each method cost.

use kinless_eval::Metrics;

use super::rows::named;
use super::terms;
use crate::caption::Caption;
use crate::study::{Board, Entry, Headline, Scored};
use crate::table::{Cell, Table, Term};
use crate::text::{self, MISSING};

type Measure = (Term<'static>, fn(&Metrics) -> Option<f64>);

fn spreads(board: &Board, title: &str, measures: &[Measure]) -> Table {
    let several = board.entries.iter().any(|entry| entry.draws.len() > 1);
    let caption = Caption::new(title).note(if several {
        "In percent: mean ± standard deviation over draws."
    } else {
        "In percent."
    });
    measures.iter().fold(named(caption, board.entries.iter()), |table, (term, value)| {
        let cell = |entry: &Entry| {
            let summary = entry.summary(|scored| value(&scored.metrics));
            let deviation = summary.and_then(|summary| summary.deviation);
            Cell {
                margin: deviation.map(|deviation| format!("{deviation:.1}")).unwrap_or_default(),
                ..text::percent(summary.map(|summary| summary.mean)).into()
            }
        };
        table.numbers(*term, board.entries.iter().map(cell))
    })
}

/// The further metrics that need unknown samples, if there are any.
pub fn open_set(board: &Board) -> Option<Table> {
    let measures: [Measure; 8] = [
        (terms::KNOWN_ACCEPTED, |metrics| metrics.known_acceptance),
        (terms::UNKNOWN_REJECTED, |metrics| metrics.unknown_rejection),
        (("Binary D_Acc", "As D_Acc, but a known sample only has to be accepted."), |metrics| metrics.d_acc_binary),
        (
            (
                "Oracle D_Acc",
                "D_Acc at the best threshold for the test labels. It shows what calibration loses, and is no result.",
            ),
            |metrics| metrics.oracle_d_acc,
        ),
        (
            (
                "OSCR",
                "The area under the curve of known samples accepted and named rightly, against unknown samples accepted.",
            ),
            |metrics| metrics.oscr,
        ),
        (("FPR95", "Unknown samples accepted when 95% of known ones are. Lower is better."), |metrics| metrics.fpr95),
        (("AUPR unknown", "Average precision in finding the unknown samples."), |metrics| metrics.aupr_unknown),
        (("AUPR known", "Average precision in finding the known samples."), |metrics| metrics.aupr_known),
    ];
    // The rows of a board score the same samples, so they have one chance level.
    let chance = |value: fn(&Scored) -> Option<f64>| text::percent(board.leader().mean(value));
    (board.headline == Headline::DAcc).then(|| {
        spreads(board, "Further open-set metrics", &measures).with_reference(&[
            (terms::METHOD.0, "Guessing"),
            ("FPR95", "95.0"),
            ("AUPR unknown", &chance(|scored| scored.metrics.aupr_unknown_chance)),
            ("AUPR known", &chance(|scored| scored.metrics.aupr_known_chance)),
        ])
    })
}

/// The metrics of known test samples.
pub fn closed_set(board: &Board) -> Table {
    let measures: [Measure; 6] = [
        (terms::ACCURACY, |metrics| metrics.accuracy),
        (
            ("Macro precision", "Of the samples named as a family, those that belong to it: the mean over families."),
            |metrics| metrics.macro_precision,
        ),
        (("Macro recall", "Of a family’s samples, those named rightly: the mean over families."), |metrics| {
            metrics.macro_recall
        }),
        (terms::MACRO_F1, |metrics| metrics.macro_f1),
        (("Harmonic macro F1", "The harmonic mean of macro precision and macro recall."), |metrics| {
            metrics.macro_f1_harmonic
        }),
        (("Weighted F1", "The mean of the families’ F1, weighted by their samples."), |metrics| metrics.weighted_f1),
    ];
    let table = spreads(board, "Closed-set metrics of known test samples", &measures);
    let abstained = || board.entries.iter().map(|entry| entry.mean(|scored| Some(scored.trial.abstained)));
    if abstained().all(|share| share.is_none_or(|share| share == 0.0)) {
        return table;
    }
    table.numbers(
        ("Abstained", "Known and unknown samples for which the classifier named no family."),
        abstained().map(text::percent),
    )
}

/// Time and size, in the experiment's order. A method's own costs stand beside its first detector.
pub fn costs(board: &Board) -> Table {
    let mut entries: Vec<&Entry> = board.all().filter(|entry| !entry.draws[0].trial.imported).collect();
    entries.sort_by_key(|entry| (entry.main, entry.id));
    let size = |value: Option<f64>| value.map_or(MISSING.into(), |value| text::significant(value.max(0.001), 3));
    let own = |value: fn(&Scored) -> Option<f64>, format: fn(Option<f64>) -> String| {
        entries.iter().map(move |entry| if entry.id == entry.main { format(entry.mean(value)) } else { String::new() })
    };
    let caption = Caption::new("Costs")
        .note("Means over draws. A method is trained once for all its detectors.")
        .note_if(entries.len() < board.all().count(), "The costs of other tools are not known.");
    named(caption, entries.iter().copied())
        .numbers(("Train (s)", "Fitting the classifier."), own(|scored| Some(scored.trial.cost.train_s), size))
        .numbers(
            ("Detect (s)", "Fitting the detector and scoring every sample."),
            entries.iter().map(|entry| size(entry.mean(|scored| Some(scored.detection.detect_s)))),
        )
        .numbers(
            ("Predict (µs)", "The classifier’s time for one sample."),
            own(|scored| Some(scored.trial.cost.predict_us), size),
        )
        .numbers(("Model (MB)", "The saved file."), own(|scored| scored.trial.cost.model_mb, size))
        .numbers(("Memory (MB)", "The whole process’s peak."), own(|scored| scored.trial.cost.peak_mb, size))
        .numbers(("GPU (MB)", "Its peak on the GPU."), own(|scored| scored.trial.cost.gpu_peak_mb, size))
        .numbers(
            ("Twins (%)", "Test samples that the method cannot tell from some training sample."),
            own(|scored| scored.trial.twins, text::percent),
        )
}
