//! A chart's axis.

use std::ops::Range;

use crate::sheet::font;
use crate::text;

/// A range with its title and labelled ticks.
#[derive(Debug, Clone)]
pub struct Axis {
    pub title: String,
    pub range: Range<f64>,
    pub ticks: Vec<(f64, String)>,
    pub logarithmic: bool,
}

impl Axis {
    /// An axis without ticks.
    pub fn bare(title: &str, range: Range<f64>) -> Self {
        Self { title: title.into(), range, ticks: Vec::new(), logarithmic: false }
    }

    /// An axis with ticks at round numbers.
    pub fn new(title: &str, range: Range<f64>) -> Self {
        let least = (range.end - range.start) / 6.0;
        let power = 10_f64.powf(least.log10().floor());
        let step =
            [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&it| it >= least).unwrap_or(10.0 * power);
        let decimals = (-1e-6 - step.log10()).ceil().max(0.0) as usize;
        let label = |value: f64| match value.abs() {
            size if size < step / 2.0 => "0".into(),
            size if size >= 1e6 || decimals > 5 => text::significant(value, 2),
            _ => format!("{value:.decimals$}").replace('-', "−"),
        };
        let first = (range.start / step - 1e-9).ceil();
        let values = (0..8).map(|tick| (first + f64::from(tick)) * step).filter(|&it| it <= range.end + 1e-9 * step);
        Self { ticks: values.map(|value| (value, label(value))).collect(), ..Self::bare(title, range) }
    }

    /// An axis that holds the finite `values` with a little room.
    pub fn around(title: &str, values: impl Iterator<Item = f64>) -> Self {
        let ends = values.filter(|value| value.is_finite()).map(|value| (value, value));
        let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let room = if high > low { 0.05 * (high - low) } else { 0.05 * low.abs().max(1.0) };
        Self::new(title, low - room..high + room)
    }

    /// A logarithmic axis over positive values, with ticks at the powers of ten and at three times each.
    pub fn logarithmic(title: &str, range: Range<f64>) -> Self {
        let values = (-3..9).flat_map(|power| [1.0, 3.0].map(|digit| digit * 10_f64.powi(power)));
        let values = values.filter(|value| (0.999 * range.start..1.001 * range.end).contains(value));
        let ticks = values.map(|value| (value, text::significant(value, 1))).collect();
        Self { ticks, logarithmic: true, ..Self::bare(title, range) }
    }

    /// Where `value` lies, from 0 to 1. What lies beyond an end stands on it.
    pub fn share(&self, value: f64) -> f64 {
        let bend = |value: f64| if self.logarithmic { value.max(self.range.start).ln() } else { value };
        let share = (bend(value) - bend(self.range.start)) / (bend(self.range.end) - bend(self.range.start));
        if share.is_nan() { 0.5 } else { share.clamp(0.0, 1.0) }
    }

    /// The ticks whose labels, in lettering of `size`, have room side by side on an axis `length` pixels long.
    pub fn spaced_ticks(&self, size: f64, length: f64) -> Vec<&(f64, String)> {
        let apart = |pair: &[&(f64, String)]| {
            let needed = (font::width(&pair[0].1, size) + font::width(&pair[1].1, size)) / 2.0 + 8.0;
            length * (self.share(pair[1].0) - self.share(pair[0].0)) >= needed
        };
        let mut choices = (1..).map(|every| self.ticks.iter().step_by(every).collect::<Vec<_>>());
        choices.find(|ticks| ticks.windows(2).all(apart)).unwrap_or_default()
    }
}
