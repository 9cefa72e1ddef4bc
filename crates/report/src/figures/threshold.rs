//! What each threshold costs.
//!
//! Scores have another scale in every draw, so a threshold is named by the share of known test samples that it accepts.
//! Each draw finds its own cut-off for that share, and the rates are averaged.

use kinless_core::Threshold;
use kinless_eval::Outcome;

use crate::caption::Caption;
use crate::chart::{Axis, Chart};
use crate::study::{Entry, STEPS, Scored, acceptance};
use crate::style::{BLUE, DASHES, GREEN, INK, Pen, Point, Symbol, VERMILION};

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

/// A name, what it measures and its line.
pub type Rate = (&'static str, fn(Outcome) -> Option<f64>, Pen);

/// The rates that move with the threshold.
pub const RATES: [Rate; 4] = [
    ("Known accepted", Outcome::known_acceptance, Pen { dashes: DASHES[2], ..Pen::solid(BLUE, 1.7) }),
    ("Unknown rejected", Outcome::unknown_rejection, Pen { dashes: DASHES[1], ..Pen::solid(VERMILION, 1.7) }),
    ("Accuracy on accepted", Outcome::accepted_accuracy, Pen { dashes: DASHES[3], ..Pen::solid(GREEN, 1.7) }),
    ("D_Acc", Outcome::d_acc, Pen::solid(INK, 2.2)),
];

/// Marks the calibrated and oracle points at `locate`.
pub fn landmarks(chart: &mut Chart, locate: impl Fn(Stop) -> Option<Point>) {
    for (stop, name, symbol) in
        [(Stop::Calibrated, "Calibrated", Symbol::LargeDot), (Stop::Oracle, "Oracle", Symbol::LargeRing)]
    {
        if let Some(at) = locate(stop) {
            chart.points(name, vec![at], symbol, INK);
        }
    }
}

/// The four rates against the slider's scale.
pub fn trade_off(entry: &Entry) -> Chart {
    let excess = |step: usize| Some(Stop::Step(step).mean(entry, Outcome::known_acceptance)? - acceptance(step));
    let tied = (0..=STEPS).filter_map(excess).any(|excess| excess > 5.0);
    let caption = Caption::new("Rates at each threshold")
        .note("Each draw finds the lowest cut-off that accepts the given share of its known test samples, and the rates are averaged.")
        .note_if(tied, "Equal scores are accepted together, so it may accept many more.")
        .note("Accuracy on accepted samples counts an accepted unknown one as wrong.")
        .note("Calibrated is the threshold that the method chose, from known samples alone.")
        .note_if(Stop::Oracle.place(entry).is_some(), "Oracle is the best one for the test labels, so it is no result.")
        .note_if(
            entry.draws.len() > 1,
            "A point can lie off its curve because it averages draws that each accept another share, where the curve averages them at one share.",
        )
        .note_if(
            entry.scored().any(Scored::per_family),
            "Here each family has a calibrated threshold of its own, which no single cut-off on the curves can match.",
        );
    let mut chart =
        Chart::new(caption, Axis::new("Known samples to accept (%)", 0.0..100.0), Axis::new("Rate (%)", 0.0..100.0));
    for (name, rate, pen) in RATES {
        let points = (0..=STEPS).filter_map(|step| Some((acceptance(step), Stop::Step(step).mean(entry, rate)?)));
        chart.line(name, points.collect(), pen);
    }
    let height = |stop: Stop| stop.mean(entry, Outcome::d_acc).or(stop.mean(entry, Outcome::accepted_accuracy));
    landmarks(&mut chart, |stop| stop.place(entry).zip(height(stop)));
    chart.cursor = Stop::all().map(|stop| Some((stop.place(entry)?, None))).collect();
    chart
}
