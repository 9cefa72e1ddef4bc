//! A trained method's embedding and its losses.

use std::collections::BTreeMap;

use kinless_core::Truth;

use crate::caption::Caption;
use crate::chart::{Axis, Chart, Key, Label, Mark};
use crate::study::Scored;
use crate::style::{BLUE, GREEN, GREY, INK, ORANGE, PURPLE, Point, SKY, Symbol, VERMILION};

/// The most points on one training curve. Longer ones are averaged in runs of epochs.
const CURVE_POINTS: usize = 300;
/// The most unknown families in the map's legend, and the most families whose names may stand on the map.
const KEYS: usize = 12;
const LABELS: usize = 24;

/// The point nearest to the median of `points`, which lies in a cluster even when the family has several.
fn centre(points: &[Point]) -> Point {
    let median = |axis: fn(&Point) -> f64| {
        let mut values: Vec<f64> = points.iter().map(axis).collect();
        *values.select_nth_unstable_by(points.len() / 2, f64::total_cmp).1
    };
    let middle = (median(|at| at.0), median(|at| at.1));
    let distance = |at: &Point| (at.0 - middle.0).hypot(at.1 - middle.1);
    points.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(middle)
}

/// The trial's sample of the embedding, with as many family names as fit. `None` where it has none.
pub fn map(scored: &Scored) -> Option<Chart> {
    let predictions = &scored.predictions;
    let mut families = BTreeMap::<(bool, &str), Vec<Point>>::new();
    for point in scored.trial.map.iter().filter(|point| point.at.iter().all(|value| value.is_finite())) {
        let truth = *predictions.truth.get(point.row)?;
        let (Truth::Known(family) | Truth::Unknown(family)) = truth;
        let key = (matches!(truth, Truth::Unknown(_)), predictions.families[family as usize].as_str());
        families.entry(key).or_default().push((point.at[0].into(), point.at[1].into()));
    }
    families.first_key_value()?;
    let axis =
        |value: fn(&Point) -> f64| Axis::bare("", Axis::around("", families.values().flatten().map(value)).range);
    let caption = Caption::new(format!("A map of the embedding in {}", scored.draw.name))
        .note("Samples that the classifier sees as alike lie together. Only short distances mean much.");
    let mut chart = Chart { height: 380.0, ..Chart::new(caption, axis(|at| at.0), axis(|at| at.1)) };

    let mut families: Vec<_> = families.into_iter().collect();
    families.sort_by_key(|(_, points)| std::cmp::Reverse(points.len()));
    chart.legend.push(Key {
        name: "Known families (pale dots)".into(),
        pen: None,
        symbol: Some((Symbol::Dot, BLUE.tint(0.4))),
    });
    let (mut known, mut unknown) = (0, 0);
    for ((is_unknown, name), points) in families {
        let mut label = Label { at: centre(&points), text: name.into(), colour: GREY };
        if is_unknown {
            // Six colours and five symbols make 30 pairs.
            label.colour = [VERMILION, INK, PURPLE, ORANGE, BLUE, GREEN][unknown % 6];
            let symbol = [Symbol::Cross, Symbol::Plus, Symbol::Triangle, Symbol::Square, Symbol::Diamond][unknown % 5];
            chart.points(&format!("{name} (unknown)"), points, symbol, label.colour);
            unknown += 1;
        } else {
            let colour = [BLUE, GREEN, GREY, SKY][known % 4];
            chart
                .marks
                .insert(0, Mark::Points { points, symbol: Symbol::Dot, colour, opacity: 0.3, name: name.into() });
            known += 1;
        }
        chart.labels.push(label);
    }
    chart.labels.truncate(LABELS);
    let unlisted = unknown.saturating_sub(KEYS);
    chart.legend.truncate(1 + KEYS);
    chart.legend.extend((unlisted > 0).then(|| Key { name: format!("and {unlisted} more"), ..Key::default() }));
    Some(chart)
}

/// Each loss term by epoch. `None` where there is none.
pub fn training(scored: &Scored) -> Option<Chart> {
    let line = |losses: &[f32]| -> Vec<Point> {
        let run = losses.len().div_ceil(CURVE_POINTS).max(1);
        let mean = |(index, losses): (usize, &[f32])| {
            (
                (index * run + losses.len()) as f64,
                losses.iter().copied().map(f64::from).sum::<f64>() / losses.len() as f64,
            )
        };
        losses.chunks(run).enumerate().map(mean).filter(|at| at.1.is_finite()).collect()
    };
    let lines: Vec<_> = scored.trial.diagnostics.curves.iter().map(|(name, losses)| (name, line(losses))).collect();
    let points = || lines.iter().flat_map(|line| &line.1);
    let mut x = Axis::new("Epoch", 0.0..points().map(|at| at.0).reduce(f64::max)?);
    x.ticks = x.ticks.iter().filter(|tick| tick.0.fract() == 0.0).map(|tick| (tick.0, tick.0.to_string())).collect();
    let caption = Caption::new(format!("Training losses in {}", scored.draw.name));
    let mut chart = Chart::new(caption, x, Axis::around("Mean loss", points().map(|at| at.1)));
    for (index, (name, points)) in lines.into_iter().enumerate() {
        if points.len() < 10 { chart.dotted_line(name, points, index) } else { chart.curve(name, points, index, 1.7) }
    }
    Some(chart)
}
