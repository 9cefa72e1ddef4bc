//! Figures of a whole leaderboard.

use std::collections::BTreeMap;

use kinless_core::record::DrawSummary;
use kinless_eval::Summary;
use plotters::style::Color;

use super::HALF;
use crate::plot::{Axis, BLUE, Figure, Mark, Point, SERIES, Symbol, TYPE, text_width};
use crate::study::{Board, Scored};
use crate::tables::ranking::reach;
use crate::text;

/// Each entry's headline figure and its interval.
pub fn leaderboard(board: &Board) -> Option<Figure> {
    let ranked = board
        .entries
        .iter()
        .filter_map(|entry| Some((text::shorten(&entry.label(), 48), board.headline.estimate(entry)?)));
    let (names, estimates): (Vec<_>, Vec<_>) = ranked.rev().unzip();
    let gutter = 12.0 + names.iter().map(|name| text_width(name, TYPE - 1.0)).reduce(f64::max)?;
    let (low, high) = reach(estimates.iter().copied());
    let x = Axis::around(&format!("{} (%), with 95% intervals", board.headline.name()), [low, high].into_iter());
    let rows = names.len() as f64;
    let y = Axis { ticks: (0..).map(f64::from).zip(names).collect(), ..Axis::bare("", -0.5..rows - 0.5) };
    let mut figure = Figure::new((gutter + 360.0, 54.0 + 20.0 * rows), x, y);
    figure.gutters.0 = gutter;
    for (y, estimate) in (0..).map(f64::from).zip(estimates) {
        figure.marks.extend(estimate.interval.map(|(low, high)| Mark::Line {
            points: vec![(low, y), (high, y)],
            colour: BLUE,
            width: 1.6,
        }));
        figure.marks.push(Mark::Point {
            at: (estimate.value, y),
            symbol: Symbol::Dot,
            colour: BLUE.mix(1.0),
            radius: 3.5,
        });
    }
    Some(figure)
}

/// `1 - sqrt(2 K / (2 K + U))` in percent, for K known and U unknown families.
fn openness_of(draw: &DrawSummary) -> f64 {
    let twice_known = 2.0 * draw.known.len() as f64;
    100.0 * (1.0 - (twice_known / (twice_known + draw.unknown.len() as f64)).sqrt())
}

/// D_Acc against openness for the leading methods, where draws differ in their number of unknown families.
/// A method and detector of the same name is one line, so separate runs can each give a point.
pub fn openness(board: &Board) -> Option<Figure> {
    let open = || board.entries.iter().flat_map(|entry| &entry.draws).filter(|scored| scored.metrics.d_acc.is_some());
    let first = open().next()?.draw.unknown.len();
    open().find(|scored| scored.draw.unknown.len() != first)?;

    let name = |scored: &Scored| format!("{} · {}", scored.trial.method, scored.detection.detector);
    let mut lines: Vec<(String, Vec<Point>)> = Vec::new();
    for label in board.principals().map(|entry| name(&entry.draws[0])) {
        if lines.len() < SERIES.len() && lines.iter().all(|line| line.0 != label) {
            // The bits of positive floats sort as the floats do.
            let mut levels = BTreeMap::<u64, Vec<f64>>::new();
            for scored in open().filter(|scored| name(scored) == label) {
                levels.entry(openness_of(scored.draw).to_bits()).or_default().extend(scored.metrics.d_acc);
            }
            let means =
                levels.iter().filter_map(|(level, values)| Some((f64::from_bits(*level), Summary::of(values)?.mean)));
            lines.push((label, means.collect()));
        }
    }
    let points = || lines.iter().flat_map(|line| &line.1);
    let (x, y) =
        (Axis::around("Openness (%)", points().map(|at| at.0)), Axis::around("D_Acc (%)", points().map(|at| at.1)));
    let mut figure = Figure::new(HALF, x, y);
    for ((label, points), colour) in lines.into_iter().zip(SERIES) {
        figure.marks.extend(points.iter().map(|&at| Mark::Point {
            at,
            symbol: Symbol::Dot,
            colour: colour.mix(1.0),
            radius: 3.0,
        }));
        figure.line(&label, points, colour, 1.6);
    }
    Some(figure)
}
