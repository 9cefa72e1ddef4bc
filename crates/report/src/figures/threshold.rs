//! What each threshold costs.
//!
//! Scores have another scale in every draw, so a threshold is named by the share of known test samples that it accepts.
//! Each draw finds its own cut-off for that share, and the rates are averaged.

use kinless_core::Threshold;
use kinless_eval::{CurvePoint, Outcome};
use plotters::style::{Color, RGBColor};

use super::{HALF, WIDE};
use crate::plot::{Axis, BLUE, Figure, GREEN, GREY, INK, Mark, Point, SERIES, Symbol, VERMILION};
use crate::study::{Entry, STEPS, Scored, acceptance};

/// A place where the page's slider can stand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Step(usize),
    Calibrated,
    Oracle,
}

impl Stop {
    /// Every stop. The page's script refers to them by their place in this order.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..=STEPS).map(Self::Step).chain([Self::Calibrated, Self::Oracle])
    }

    /// The mean of `rate` over the entry's draws.
    pub fn mean(self, entry: &Entry, rate: fn(Outcome) -> Option<f64>) -> Option<f64> {
        entry.mean(|scored| match self {
            Self::Step(step) => rate(scored.cuts[step].outcome),
            Self::Calibrated => rate(scored.calibrated),
            Self::Oracle => rate(scored.oracle?.outcome),
        })
    }

    /// Its place on the scale of known acceptance.
    pub fn place(self, entry: &Entry) -> Option<f64> {
        if let Self::Step(step) = self { Some(acceptance(step)) } else { self.mean(entry, Outcome::known_acceptance) }
    }

    /// The cut-off in one draw's own scores, where a single one serves all families.
    pub fn threshold(self, scored: &Scored) -> Option<f64> {
        match self {
            Self::Step(step) => Some(scored.cuts[step].threshold),
            Self::Calibrated => Some(&scored.detection.threshold)
                .filter(|&threshold| !scored.per_family() && *threshold != Threshold::NONE)
                .map(|threshold| threshold.global),
            Self::Oracle => Some(scored.oracle?.threshold),
        }
    }
}

/// A name, what it measures and its colour.
pub type Rate = (&'static str, fn(Outcome) -> Option<f64>, RGBColor);

/// The rates that move with the threshold.
pub const RATES: [Rate; 4] = [
    ("Known accepted", Outcome::known_acceptance, BLUE),
    ("Unknown rejected", Outcome::unknown_rejection, VERMILION),
    ("Accuracy on accepted", Outcome::accepted_accuracy, GREEN),
    ("D_Acc", Outcome::d_acc, INK),
];

/// Marks the calibrated and oracle points at `locate`.
fn landmarks(figure: &mut Figure, locate: impl Fn(Stop) -> Option<Point>) {
    for (stop, name, symbol, radius) in
        [(Stop::Calibrated, "Calibrated", Symbol::Dot, 4.5), (Stop::Oracle, "Oracle", Symbol::Ring, 5.0)]
    {
        if let Some(at) = locate(stop).filter(|at| at.0 >= figure.x.range.start) {
            figure.marks.push(Mark::Point { at, symbol, colour: INK.mix(1.0), radius });
            figure.legend.push((name.into(), symbol, INK));
        }
    }
}

/// The four rates against the slider's scale.
pub fn trade_off(entry: &Entry) -> Figure {
    let lines = RATES.map(|(_, rate, _)| -> Vec<Point> {
        (0..=STEPS).filter_map(|step| Some((acceptance(step), Stop::Step(step).mean(entry, rate)?))).collect()
    });
    let lowest = lines.iter().flatten().map(|point| point.1).fold(50.0, f64::min);
    let x = Axis::new("Threshold, as the least share of known test samples that it accepts (%)", acceptance(0)..100.0);
    let mut figure = Figure::new((WIDE, 290.0), x, Axis::new("Rate (%)", (lowest / 10.0).floor() * 10.0..100.0));
    for ((name, _, colour), points) in RATES.into_iter().zip(lines) {
        figure.line(name, points, colour, if colour == INK { 2.4 } else { 1.6 });
    }
    let height = |stop: Stop| stop.mean(entry, Outcome::d_acc).or(stop.mean(entry, Outcome::accepted_accuracy));
    landmarks(&mut figure, |stop| stop.place(entry).zip(height(stop)));
    figure.cursor = Stop::all().map(|stop| Some((stop.place(entry)?, f64::INFINITY))).collect();
    figure
}

/// A curve over all cut-offs.
#[derive(Debug, Clone, Copy)]
pub enum Curve {
    Roc,
    Oscr,
}

impl Curve {
    fn locate(self, point: CurvePoint) -> Point {
        match self {
            Self::Roc => (100.0 - point.known_acceptance, 100.0 - point.unknown_acceptance),
            Self::Oscr => (point.unknown_acceptance, point.correct_acceptance),
        }
    }

    fn mean(self, entry: &Entry) -> Vec<Point> {
        let at = |index: usize| {
            let point = |scored: &Scored| scored.curve.get(index).map(|point| self.locate(*point));
            entry.mean(|scored| Some(point(scored)?.0)).zip(entry.mean(|scored| Some(point(scored)?.1)))
        };
        (0..).map_while(at).collect()
    }

    /// The mean curves of `first`, with its calibrated and oracle points, and of the leading `others`.
    /// `None` without unknown samples.
    pub fn figure<'a>(self, first: &'a Entry<'a>, others: impl Iterator<Item = &'a Entry<'a>>) -> Option<Figure> {
        first.mean(|scored| scored.metrics.auroc)?;
        let (x, y) = match self {
            Self::Roc => ("Known rejected (%)", "Unknown rejected (%)"),
            Self::Oscr => ("Unknown accepted (%)", "Known accepted and named rightly (%)"),
        };
        let mut figure = Figure::new(HALF, Axis::new(x, 0.0..100.0), Axis::new(y, 0.0..100.0));
        let entries = [first].into_iter().chain(others.filter(|other| other.id != first.id).take(4));
        for (entry, colour) in entries.zip(SERIES) {
            figure.line(&entry.label(), self.mean(entry), colour, if entry.id == first.id { 2.4 } else { 1.2 });
        }
        if let Self::Roc = self {
            figure.marks.push(Mark::Line { points: vec![(0.0, 0.0), (100.0, 100.0)], colour: GREY, width: 0.4 });
        }
        figure.marks.reverse();
        let locate = |stop: Stop| {
            Some(self.locate(CurvePoint {
                known_acceptance: stop.mean(first, Outcome::known_acceptance)?,
                correct_acceptance: stop.mean(first, Outcome::correct_acceptance)?,
                unknown_acceptance: stop.mean(first, Outcome::unknown_acceptance)?,
            }))
        };
        landmarks(&mut figure, locate);
        figure.cursor = Stop::all().map(locate).collect();
        Some(figure)
    }
}
