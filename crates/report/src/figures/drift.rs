//! Curves over the windows of a split by time.

use std::collections::BTreeMap;

use plotters::style::Color;

use super::HALF;
use crate::plot::{Axis, Figure, Mark, Point, SERIES, Symbol};
use crate::study::{Board, Entry};
use crate::timeline::{self, mean, steps};

/// The most windows that are named on an axis.
const TICKS: usize = 7;

/// Each method's macro F1.
pub fn f1(board: &Board) -> Option<Figure> {
    let lines = board.methods().map(|entry| (entry.method.clone(), entry));
    curves("Macro F1 (%)", &steps(&board.entries), lines, |entry, step| mean(entry, step, |it| it.1.macro_f1))
}

/// How often the leader and each main detector reject the families first seen later.
pub fn rejection(board: &Board) -> Option<Figure> {
    let lines = board.principals().map(|entry| (entry.label(), entry));
    let value = |entry: &&Entry, step| mean(entry, step, |it| it.1.unknown_rejection);
    curves("New samples rejected (%)", &steps(&board.entries), lines, value)
}

/// The recall of the families with the most later errors.
pub fn families(entry: &Entry) -> Option<Figure> {
    let lines = timeline::families(entry).into_iter().map(|(name, history)| (name.to_owned(), history));
    curves("Named rightly (%)", &steps([entry]), lines, |history, step| history.recall(step..=step).1)
}

/// One line for each of the first `lines` that has a `value` at some step.
fn curves<T>(
    title: &str,
    steps: &BTreeMap<usize, String>,
    lines: impl Iterator<Item = (String, T)>,
    value: impl Fn(&T, usize) -> Option<f64>,
) -> Option<Figure> {
    let last = *steps.keys().next_back()?;
    let every = [1, 2, 3, 6].into_iter().chain((12..).step_by(12)).find(|every| last / every < TICKS)?;
    let ticks = steps.iter().filter(|(step, _)| *step % every == 0).map(|(&step, name)| (step as f64, name.clone()));
    let room = 0.04 * last.max(1) as f64;
    let x = Axis { ticks: ticks.collect(), ..Axis::bare("Window", -room..last as f64 + room) };
    let mut figure = Figure::new(HALF, x, Axis::new(title, -2.0..102.0));
    let points =
        |line: &T| -> Vec<Point> { steps.keys().filter_map(|&step| Some((step as f64, value(line, step)?))).collect() };
    let lines = lines.map(|(name, line)| (name, points(&line))).filter(|(_, points)| !points.is_empty());
    let radius = if steps.len() > 24 { 1.5 } else { 3.0 };
    for ((name, points), colour) in lines.zip(SERIES) {
        let dot = |&at: &Point| Mark::Point { at, symbol: Symbol::Dot, colour: colour.mix(1.0), radius };
        figure.marks.extend(points.iter().map(dot));
        figure.line(&name, points, colour, 1.6);
    }
    (!figure.legend.is_empty()).then_some(figure)
}
