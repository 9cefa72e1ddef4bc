//! ROC and OSCR curves, averaged over draws.

use kinless_eval::{CurvePoint, Outcome};

use super::threshold::{Stop, landmarks};
use crate::caption::Caption;
use crate::chart::{Axis, Chart, Mark};
use crate::study::{Board, Entry, Scored};
use crate::style::{GREY, Pen, Point};
use crate::text;

/// Where a logarithmic axis starts, in percent.
const LEAST: f64 = 0.1;
/// How much a band covers what lies under it.
const BAND: f64 = 0.13;

/// A curve over all cut-offs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Curve {
    Roc,
    Oscr,
}

impl Curve {
    pub const ALL: [Self; 2] = [Self::Roc, Self::Oscr];

    pub fn name(self) -> &'static str {
        ["ROC", "OSCR"][self as usize]
    }

    fn locate(self, point: CurvePoint) -> Point {
        match self {
            Self::Roc => (100.0 - point.known_acceptance, 100.0 - point.unknown_acceptance),
            Self::Oscr => (point.unknown_acceptance, point.correct_acceptance),
        }
    }

    /// From left to right. Each draw's curve has as many points, at the same sum of the two acceptance rates.
    fn mean(self, entry: &Entry) -> Vec<Point> {
        let at = |index: usize| {
            let point = |scored: &Scored| scored.curve.get(index).map(|point| self.locate(*point));
            entry.mean(|scored| Some(point(scored)?.0)).zip(entry.mean(|scored| Some(point(scored)?.1)))
        };
        let mut points: Vec<Point> = (0..).map_while(at).collect();
        if self == Self::Roc {
            points.reverse();
        }
        points
    }

    /// The outline of the band that lies within one standard error of the curve, in both rates. Unlike a 95% interval
    /// from a few draws, it stays between 0 and 100, which a logarithmic axis needs.
    fn band(self, entry: &Entry) -> Vec<Point> {
        let draws: Vec<&Scored> = entry.scored().filter(|scored| !scored.curve.is_empty()).collect();
        let ends = |index: usize, rate: fn(Point) -> f64, of_known: bool| {
            let summary = entry.summary(|scored| Some(rate(self.locate(*scored.curve.get(index)?))))?;
            let total = draws[0].calibrated.total;
            let (spread, count) = match summary.deviation {
                Some(deviation) => (deviation, summary.count),
                None => (
                    (summary.mean * (100.0 - summary.mean)).max(0.0).sqrt(),
                    if of_known { total.known } else { total.unknown },
                ),
            };
            let error = spread / (count as f64).sqrt();
            Some((summary.mean - error, summary.mean + error))
        };
        let both = |index| ends(index, |at| at.0, self == Self::Roc).zip(ends(index, |at| at.1, self == Self::Oscr));
        let boxes: Vec<_> = (0..).map_while(both).collect();
        boxes.iter().map(|(x, y)| (x.0, y.1)).chain(boxes.iter().rev().map(|(x, y)| (x.1, y.0))).collect()
    }

    /// The curves that `board` compares, each with its band. With a `chosen` entry, only that one has a band, and its
    /// calibrated and oracle points. `None` without unknown samples.
    pub fn chart(self, board: &Board, chosen: Option<&Entry>, logarithmic: bool) -> Option<Chart> {
        let lead = chosen.unwrap_or(board.leader());
        let area = lead.mean(|scored| if self == Self::Roc { scored.metrics.auroc } else { scored.metrics.oscr })?;
        // An inbox that was judged together has other samples and knows more, so its curve stands alone.
        let rivals = board.curves().filter(|_| lead.together.is_none());
        let mut lines: Vec<(usize, &Entry)> = rivals.collect();
        if chosen.is_some() && lines.iter().all(|(_, entry)| entry.id != lead.id) {
            lines.push((board.spare_line(), lead));
        }
        let missing = if lead.together.is_some() { 0 } else { board.entries.len() - lines.len() };

        let caption = Caption::new(format!("{} curves", self.name()))
            .note(match lead.draws.len() {
                1 => "Bands are one standard error wide on each side, over the samples of the one draw.",
                _ => "Means over draws, with bands of one standard error on each side.",
            })
            .note_if(chosen.is_some(), format!("The heavy line is the one being shown. Its area is {area:.1}%."))
            .note_if(missing > 0, format!("Not drawn: {} of the leaderboard.", text::counted(missing, "row", "rows")));
        let (x, y) = match self {
            Self::Roc => ("Known rejected (%)", "Unknown rejected (%)"),
            Self::Oscr => ("Unknown accepted (%)", "Known accepted and right (%)"),
        };
        let x = if logarithmic { Axis::logarithmic(x, LEAST..100.0) } else { Axis::new(x, 0.0..100.0) };
        let mut chart = Chart::new(caption, x, Axis::new(y, 0.0..100.0));
        let start = chart.x.range.start;
        for &(index, entry) in lines.iter().filter(|(_, entry)| chosen.is_none() || entry.id == lead.id) {
            chart.marks.push(Mark::Area { points: self.band(entry), colour: Pen::nth(index).colour, opacity: BAND });
        }
        if self == Self::Roc {
            let guessing =
                (0..=30).map(|step| 100.0 * (LEAST / 100.0).powf(f64::from(step) / 30.0)).map(|rate| (rate, rate));
            chart.marks.push(Mark::Line { points: guessing.collect(), pen: Pen::solid(GREY, 0.5) });
        }
        for (index, entry) in lines {
            let width = chosen.map_or(1.7, |chosen| if chosen.id == entry.id { 2.8 } else { 1.4 });
            chart.curve(&board.curve_name(entry), from(start, self.mean(entry)), index, width);
        }
        if let Some(chosen) = chosen {
            let locate = |stop: Stop| {
                Some(self.locate(CurvePoint {
                    known_acceptance: stop.mean(chosen, Outcome::known_acceptance)?,
                    correct_acceptance: stop.mean(chosen, Outcome::correct_acceptance)?,
                    unknown_acceptance: stop.mean(chosen, Outcome::unknown_acceptance)?,
                }))
            };
            landmarks(&mut chart, locate);
            chart.cursor = Stop::all().map(|stop| locate(stop).map(|(x, y)| (x, Some(y)))).collect();
        }
        chart.left_out(missing, "more row", "more rows");
        Some(chart)
    }
}

/// The part of a line, running from left to right, that lies at or beyond `start`.
fn from(start: f64, mut points: Vec<Point>) -> Vec<Point> {
    let before = points.iter().take_while(|at| at.0 < start).count();
    if let Some(&[outside, inside]) = before.checked_sub(1).and_then(|last| points.get(last..=before)) {
        let height = outside.1 + (inside.1 - outside.1) * (start - outside.0) / (inside.0 - outside.0);
        points.splice(..before, [(start, height)]);
    }
    points
}
