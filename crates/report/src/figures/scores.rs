//! Histograms of one draw's novelty scores.

use kinless_core::Truth;

use super::threshold::Stop;
use crate::caption::Caption;
use crate::chart::{Axis, Chart, Mark};
use crate::study::Scored;
use crate::style::{GREY, Pen};
use crate::text;

/// The share of each group, at either end, that may lie beyond the axis. It is counted in the end bins.
const TAIL: f64 = 0.005;

fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted[(share * (sorted.len() - 1) as f64).round() as usize]
}

/// A map from scores to 0..1 that keeps their order.
#[derive(Debug, Clone, Copy)]
struct Scale {
    low: f64,
    high: f64,
    /// The centre and unit of an inverse hyperbolic sine: linear near the centre and logarithmic far from it.
    squeeze: Option<(f64, f64)>,
}

impl Scale {
    fn bend(self, score: f64) -> f64 {
        self.squeeze.map_or(score, |(centre, unit)| ((score - centre) / unit).asinh())
    }

    fn place(self, score: f64) -> f64 {
        let place = (self.bend(score) - self.bend(self.low)) / (self.bend(self.high) - self.bend(self.low));
        if place.is_nan() { 0.5 } else { place.clamp(0.0, 1.0) }
    }

    fn score(self, place: f64) -> f64 {
        let bent = (1.0 - place) * self.bend(self.low) + place * self.bend(self.high);
        self.squeeze.map_or(bent, |(centre, unit)| centre + unit * bent.sinh())
    }

    /// The percentage of `scores` in each bin.
    fn shares(self, scores: &[f64], bins: usize) -> Vec<f64> {
        let mut shares = vec![0.0; bins];
        for &score in scores {
            shares[((self.place(score) * bins as f64) as usize).min(bins - 1)] += 100.0 / scores.len() as f64;
        }
        shares
    }

    /// Linear, unless heavy tails would crowd a group into one bin and squeezing them helps. Each group is sorted.
    fn fit(groups: &[Vec<f64>], bins: usize) -> Option<Self> {
        let low = groups.iter().map(|group| quantile(group, TAIL)).reduce(f64::min)?;
        let high = groups.iter().map(|group| quantile(group, 1.0 - TAIL)).reduce(f64::max)?;
        let linear = Self { low, high, squeeze: None };
        let squeezed = |from: f64, to: f64| {
            let centre = quantile(&groups[0], from);
            let above = groups[0].iter().find(|&&score| score > centre && score >= quantile(&groups[0], to))?;
            Some(Self { squeeze: Some((centre, above - centre)), ..linear })
        };
        let fullest = |scale: &Self| groups.iter().flat_map(|group| scale.shares(group, bins)).fold(0.0, f64::max);
        // A tail may hang from the middle, as with distances, or stretch over many powers of ten above a floor.
        let rivals = [squeezed(0.5, 0.75), squeezed(TAIL, 0.1)].into_iter().flatten();
        let rival = rivals.min_by(|a, b| fullest(a).total_cmp(&fullest(b)));
        Some(rival.filter(|rival| fullest(&linear) > 25.0_f64.max(1.5 * fullest(rival))).unwrap_or(linear))
    }

    fn axis(self) -> Axis {
        let title = if self.squeeze.is_some() { "Novelty score, tails compressed" } else { "Novelty score" };
        let scores: Vec<f64> = match self.squeeze {
            _ if self.high <= self.low => vec![self.low],
            None if (1e-9..1e15).contains(&(self.high - self.low)) => {
                Axis::new("", self.low..self.high).ticks.into_iter().map(|tick| tick.0).collect()
            }
            _ => (0..5).map(|tick| self.score((f64::from(tick) + 0.5) / 5.0)).collect(),
        };
        let labels = |digits| scores.iter().map(|&score| text::significant(score, digits)).collect::<Vec<_>>();
        let distinct = (3..12).map(labels).find(|labels| labels.windows(2).all(|pair| pair[0] != pair[1]));
        let ticks = scores.iter().map(|&score| self.place(score)).zip(distinct.unwrap_or_else(|| labels(12)));
        Axis { ticks: ticks.collect(), ..Axis::bare(title, 0.0..1.0) }
    }
}

/// Known and unknown scores, each as shares of its own group. `None` without samples.
pub fn histogram(scored: &Scored) -> Option<Chart> {
    let predictions = &scored.predictions;
    let group = |(name, line, unknown)| {
        let rows = predictions.truth.iter().zip(&predictions.novelty);
        let mut scores: Vec<f64> =
            rows.filter(|row| matches!(row.0, Truth::Unknown(_)) == unknown).map(|row| *row.1).collect();
        scores.sort_unstable_by(f64::total_cmp);
        (!scores.is_empty()).then_some(((name, line), scores))
    };
    let (styles, groups): (Vec<_>, Vec<_>) =
        [("Known", 0, false), ("Unknown", 1, true)].into_iter().filter_map(group).unzip();
    let bins = (2 * predictions.novelty.len().isqrt()).clamp(20, 60);
    let scale = Scale::fit(&groups, bins)?;
    let shares: Vec<_> = groups.iter().map(|group| scale.shares(group, bins)).collect();

    let y =
        Axis::new("Share of group (%)", 0.0..1.05 * shares.iter().flatten().fold(0.0, |most, share| share.max(most)));
    let caption = Caption::new(format!("Novelty scores in {}", scored.draw.name))
        .note("Scores have their own scale in each draw. Samples to the right of a threshold are rejected.")
        .note("The end bins hold what lies beyond them.");
    let mut chart = Chart { height: 160.0, ..Chart::new(caption, scale.axis(), y) };
    for (((name, index), shares), group) in styles.into_iter().zip(shares).zip(&groups) {
        let (edge, pen) = (|bin: usize| bin as f64 / bins as f64, Pen { width: 1.4, ..Pen::nth(index) });
        let tops = shares.iter().enumerate().flat_map(|(bin, &share)| [(edge(bin), share), (edge(bin + 1), share)]);
        let points = tops.clone().chain([(1.0, 0.0), (0.0, 0.0)]).collect();
        chart.marks.push(Mark::Area { points, colour: pen.colour, opacity: 0.2 });
        chart.line(&format!("{name} ({})", text::count(group.len())), tops.collect(), pen);
    }
    if let Some(x) = Stop::Calibrated.threshold(scored).map(|threshold| scale.place(threshold)) {
        chart.line("Calibrated threshold", vec![(x, 0.0), (x, chart.y.range.end)], Pen::solid(GREY, 1.0));
    }
    chart.cursor = Stop::all().map(|stop| Some((scale.place(stop.threshold(scored)?), None))).collect();
    Some(chart)
}
