//! Figures of a whole leaderboard or dataset.

use std::collections::BTreeMap;

use kinless_core::record::DrawSummary;
use kinless_eval::Summary;

use crate::caption::Caption;
use crate::chart::{Axis, Chart, Mark};
use crate::study::{Board, Entry, Study, label};
use crate::style::{BLUE, DASHES, GREY, Pen, Point, Symbol};
use crate::tables::ranking::{REJECTING_ALL, near_rejecting_all};

/// The most lines in the chart of openness.
const LINES: usize = 7;

/// Each entry's headline figure and its interval.
pub fn leaderboard(board: &Board) -> Option<Chart> {
    let ranked =
        board.entries.iter().filter_map(|entry| Some((board.curve_name(entry), board.headline.estimate(entry)?)));
    let (names, estimates): (Vec<_>, Vec<_>) = ranked.rev().unzip();
    let (name, rows, reference) =
        (board.headline.name(), names.len() as f64, near_rejecting_all(board).then_some(REJECTING_ALL));
    let ends = estimates.iter().map(|it| it.interval.unwrap_or((it.value, it.value)));
    let x = Axis::around(&format!("{name} (%)"), ends.clone().flat_map(|(low, high)| [low, high]).chain(reference));
    let y = Axis { ticks: (0..).map(f64::from).zip(names).collect(), ..Axis::bare("", -0.5..rows - 0.5) };
    let mut chart = Chart::new(Caption::new(format!("{name} with 95% intervals")), x, y);
    chart.height = 22.0 * rows;
    if let Some(x) = reference {
        chart.line(
            "Rejecting everything",
            vec![(x, -0.5), (x, rows)],
            Pen { dashes: DASHES[1], ..Pen::solid(GREY, 1.0) },
        );
    }
    for (y, (low, high)) in (0..).map(f64::from).zip(ends) {
        chart.marks.push(Mark::Line { points: vec![(low, y), (high, y)], pen: Pen::solid(BLUE, 1.6) });
    }
    let points = estimates.iter().zip(0..).map(|(estimate, row)| (estimate.value, f64::from(row))).collect();
    chart.marks.push(Mark::Points { points, symbol: Symbol::LargeDot, colour: BLUE, opacity: 1.0, name: name.into() });
    (rows > 0.0).then_some(chart)
}

/// `1 - sqrt(2 K / (2 K + U))` in percent, for K known and U unknown families.
fn openness_of(draw: &DrawSummary) -> f64 {
    let twice_known = 2.0 * draw.known.len() as f64;
    100.0 * (1.0 - (twice_known / (twice_known + draw.unknown.len() as f64)).sqrt())
}

/// D_Acc against openness, where a dataset's draws differ in their number of unknown families.
/// A method and detector of the same name is one line, so separate runs can each give a point.
pub fn openness(study: &Study, dataset: usize) -> Option<Chart> {
    let name =
        |entry: &Entry| label(&format!("{}{}", entry.bare_method, entry.draws[0].draw.condition), &entry.detector);
    // By line and openness, each result once however many boards have it. The bits of positive floats sort as they do.
    let mut results = BTreeMap::<String, BTreeMap<u64, BTreeMap<(&str, usize, usize), f64>>>::new();
    let mut sizes = std::collections::BTreeSet::new();
    // In a split by time, drift would pass for the effect of openness.
    for entry in study.boards_of(dataset).flat_map(|board| &board.entries).filter(|entry| !entry.is_timed()) {
        for (scored, d_acc) in entry.scored().filter_map(|scored| Some((scored, scored.metrics.d_acc?))) {
            let level = results.entry(name(entry)).or_default().entry(openness_of(scored.draw).to_bits()).or_default();
            level.insert((scored.key.0, scored.key.1, entry.run), d_acc);
            sizes.insert(scored.draw.unknown.len());
        }
    }
    if sizes.len() < 2 {
        return None;
    }
    let mean = |(level, values): (u64, BTreeMap<_, f64>)| {
        Some((f64::from_bits(level), Summary::of(&values.into_values().collect::<Vec<_>>())?.mean))
    };
    let leading = study.boards_of(dataset).flat_map(Board::curves).map(|(_, entry)| name(entry));
    let lines = leading.filter_map(|name| results.remove_entry(&name)).take(LINES);
    let lines: Vec<(String, Vec<Point>)> =
        lines.map(|(name, levels)| (name, levels.into_iter().filter_map(mean).collect())).collect();
    let points = || lines.iter().flat_map(|line| &line.1);
    let mut chart = Chart::new(
        Caption::new("Mean D_Acc at each openness")
            .note("Openness is one minus the square root of 2K / (2K + U), for K known and U unknown families."),
        Axis::around("Openness (%)", points().map(|at| at.0)),
        Axis::around("D_Acc (%)", points().map(|at| at.1)),
    );
    for (index, (name, points)) in lines.into_iter().enumerate() {
        chart.dotted_line(&name, points, index);
    }
    chart.left_out(results.len(), "more row", "more rows");
    Some(chart)
}
