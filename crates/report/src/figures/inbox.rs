//! The gain from judging an inbox together, against what the inbox holds.

use kinless_core::record::InboxMix;
use kinless_eval::Estimate;

use crate::caption::Caption;
use crate::chart::{Axis, Chart, Mark};
use crate::study::{Board, Entry, Headline, label};
use crate::style::{GREY, Pen};
use crate::tables::inbox::{per_family, unknown_share};

/// The most lines in a chart.
const LINES: usize = 7;

/// Against the inbox's share of unknown samples.
pub fn by_share(board: &Board) -> Option<Chart> {
    let axis = |values: &[f64]| Axis::around("Unknown samples in the inbox (%)", values.iter().copied());
    gains(board, "its share of unknown samples", unknown_share, axis, |mix| InboxMix { unknown_share: None, ..mix })
}

/// Against the samples of each new family.
pub fn by_family_size(board: &Board) -> Option<Chart> {
    let axis = |values: &[f64]| {
        Axis::logarithmic("Samples per new family", 0.85..1.2 * values.iter().copied().fold(3.0, f64::max))
    };
    gains(board, "the size of its new families", per_family, axis, |mix| InboxMix { per_family: None, ..mix })
}

/// One line for each method, detector and `other` setting that has several inboxes. If none has, each is a point.
fn gains(
    board: &Board,
    against: &str,
    measure: fn(&Entry) -> Option<f64>,
    axis: fn(&[f64]) -> Axis,
    other: fn(InboxMix) -> InboxMix,
) -> Option<Chart> {
    let mut lines: Vec<(String, Vec<(f64, Estimate)>)> = Vec::new();
    for entry in &board.together {
        let (Some(mix), Some(x), Some(gain)) = (entry.together, measure(entry), Headline::Auroc.gain(entry)) else {
            continue;
        };
        let name = label(&entry.method, &other(mix).mark(&entry.bare_detector));
        match lines.iter_mut().find(|line| line.0 == name) {
            Some(line) => line.1.push((x, gain.estimate)),
            None => lines.push((name, vec![(x, gain.estimate)])),
        }
    }
    if lines.iter().map(|line| line.1.len()).sum::<usize>() < 2 {
        return None;
    }
    if lines.iter().any(|line| line.1.len() > 1) {
        lines.retain(|line| line.1.len() > 1);
    }
    let missing = lines.split_off(lines.len().min(LINES)).len();
    let points = || lines.iter().flat_map(|line| &line.1);
    let ends = |gain: &Estimate| gain.interval.map_or([gain.value; 2], <[f64; 2]>::from);
    let mut chart = Chart::new(
        Caption::new(format!("The gain from judging an inbox together, by {against}"))
            .note("AUROC together minus AUROC alone on the same samples, with 95% intervals."),
        axis(&points().map(|at| at.0).collect::<Vec<_>>()),
        Axis::around("AUROC gain (points)", points().flat_map(|at| ends(&at.1)).chain([0.0])),
    );
    chart.marks.push(Mark::Line {
        points: vec![(chart.x.range.start, 0.0), (chart.x.range.end, 0.0)],
        pen: Pen::solid(GREY, 0.8),
    });
    for (index, (name, mut points)) in lines.into_iter().enumerate() {
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let pen = Pen::solid(Pen::nth(index).colour, 0.9);
        chart
            .marks
            .extend(points.iter().map(|(x, gain)| Mark::Line { points: ends(gain).map(|y| (*x, y)).into(), pen }));
        chart.dotted_line(&name, points.iter().map(|(x, gain)| (*x, gain.value)).collect(), index);
    }
    chart.left_out(missing, "more line", "more lines");
    Some(chart)
}
