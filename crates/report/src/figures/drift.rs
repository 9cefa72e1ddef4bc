//! Curves over the windows of a split by time.

use std::collections::BTreeMap;

use crate::caption::Caption;
use crate::chart::{Axis, Chart};
use crate::study::timeline::{self, mean, steps};
use crate::study::{Board, Entry};
use crate::style::Point;

/// The most windows that are named on an axis.
const TICKS: usize = 7;
/// The most families that get a line.
const FAMILIES: usize = 6;

/// Each method's macro F1.
pub fn f1(board: &Board) -> Option<Chart> {
    let mut methods = std::collections::HashSet::new();
    let lines = board.curves().filter(|(_, entry)| methods.insert(entry.main));
    let lines = lines.map(|(index, entry)| (index, entry.method.clone(), entry));
    let caption = Caption::new("Macro F1 of the known families in each window of time")
        .note("Before any rejection; means over draws.");
    let value = |entry: &&Entry, step| mean(entry, step, |it| it.1.macro_f1);
    let mut chart = curves(caption, "Macro F1 (%)", &steps(&board.entries), lines, value)?;
    chart.left_out(board.methods().count() - methods.len(), "more method", "more methods");
    Some(chart)
}

/// How often the families first seen later are rejected.
pub fn rejection(board: &Board) -> Option<Chart> {
    let lines = board.curves().map(|(index, entry)| (index, board.curve_name(entry), entry));
    let caption = Caption::new("Rejection of the families first seen after the cut-off")
        .note("At the calibrated threshold; means over draws.");
    let value = |entry: &&Entry, step| mean(entry, step, |it| it.1.unknown_rejection);
    let mut chart = curves(caption, "New samples rejected (%)", &steps(&board.entries), lines, value)?;
    chart.left_out(board.entries.len() - board.curves().count(), "more row", "more rows");
    Some(chart)
}

/// The recall of the families with the most later errors.
pub fn families(entry: &Entry) -> Option<Chart> {
    let lines = timeline::families(entry).into_iter().take(FAMILIES).enumerate();
    let lines = lines.map(|(index, (name, history))| (index, name.to_owned(), history));
    let caption = Caption::new("The known families with the most errors after the cut-off");
    curves(caption, "Named rightly (%)", &steps([entry]), lines, |history, step| history.recall(step..=step).1)
}

/// Each of the numbered and named `lines` that has a `value` at some step.
fn curves<T>(
    caption: Caption,
    title: &str,
    steps: &BTreeMap<usize, String>,
    lines: impl Iterator<Item = (usize, String, T)>,
    value: impl Fn(&T, usize) -> Option<f64>,
) -> Option<Chart> {
    let last = *steps.keys().next_back()?;
    let every = [1, 2, 3, 6].into_iter().chain((12..).step_by(12)).find(|every| last / every < TICKS)?;
    let ticks = steps.iter().filter(|(step, _)| *step % every == 0).map(|(&step, name)| (step as f64, name.clone()));
    let room = 0.04 * last.max(1) as f64;
    let x = Axis { ticks: ticks.collect(), ..Axis::bare("Window", -room..last as f64 + room) };
    let mut chart = Chart::new(caption, x, Axis::new(title, -2.0..102.0));
    for (index, name, line) in lines {
        let points: Vec<Point> = steps.keys().filter_map(|&step| Some((step as f64, value(&line, step)?))).collect();
        chart.dotted_line(&name, points, index);
    }
    (!chart.legend.is_empty()).then_some(chart)
}
